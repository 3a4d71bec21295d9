//! Payloads to frames.

use cobs::{EncoderState, PushResult};

use super::{CHECK, HEADER, OVERHEAD, buffer_size};
use crate::container::{Datum, Encoded};
use crate::link::{Channel, resized, sequence};
use crate::{Error, ErrorKind};

/// Makes one frame at a time in its buffer, and keeps track of how much of it has been sent.
#[derive(Debug)]
pub struct Framer<B> {
    state: State,
    buffer: B,
}

#[derive(Debug)]
struct State {
    number: u8,
    /// Whether the line may hold the start of another frame, or a boot loader's output.
    dirty: bool,
    sent: usize,
    end: usize,
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> Framer<B> {
    /// A framer that works in `buffer`: see [`buffer_size`].
    pub const fn new(buffer: B) -> Self {
        Self { state: State { number: 0, dirty: true, sent: 0, end: 0 }, buffer }
    }

    /// The longest payload.
    pub fn capacity(&self) -> usize {
        let len = self.buffer.as_ref().len();
        (len - margin(len)).saturating_sub(OVERHEAD)
    }

    /// Makes the next frame, and leaves it to the caller to send all of it.
    pub fn frame(&mut self, channel: Channel, payload: &[u8]) -> Result<&[u8], Error> {
        self.stage(channel, |room| Encoded::trusted(payload).encode_into(room))?;
        Ok(self.take())
    }

    /// Makes the next frame, to be sent from [`unsent`](Self::unsent). `fill` writes the payload
    /// in place and returns its length. What was unsent of the frame before is dropped.
    #[inline]
    pub fn stage(
        &mut self,
        channel: Channel,
        fill: impl FnOnce(&mut [u8]) -> Result<usize, Error>,
    ) -> Result<(), Error> {
        let buffer = self.buffer.as_mut();
        let filled = fill(self.state.room(buffer));
        self.state.seal(channel, buffer, filled)
    }

    /// What is still to be sent of the latest frame.
    #[inline]
    pub fn unsent(&self) -> &[u8] {
        self.buffer.as_ref().get(self.state.sent..self.state.end).unwrap_or_default()
    }

    /// Marks `len` bytes of [`unsent`](Self::unsent) as sent.
    #[inline]
    pub fn advance(&mut self, len: usize) {
        self.state.sent = self.state.sent.saturating_add(len).min(self.state.end);
    }

    /// Gives all that is [`unsent`](Self::unsent), and marks it as sent.
    #[inline]
    pub fn take(&mut self) -> &[u8] {
        let sent = core::mem::replace(&mut self.state.sent, self.state.end);
        self.buffer.as_ref().get(sent..self.state.end).unwrap_or_default()
    }
}

/// Room for the code that COBS adds after each 254 bytes, without a division.
const fn margin(buffer_len: usize) -> usize {
    buffer_len >> 7
}

impl State {
    #[inline]
    fn room<'b>(&mut self, buffer: &'b mut [u8]) -> &'b mut [u8] {
        self.dirty |= self.sent != self.end;
        (self.sent, self.end) = (0, 0);
        let (start, end) =
            (margin(buffer.len()) + 2 + HEADER, buffer.len().wrapping_sub(CHECK + 1));
        buffer.get_mut(start..end).unwrap_or_default()
    }

    fn seal(
        &mut self,
        channel: Channel,
        buffer: &mut [u8],
        filled: Result<usize, Error>,
    ) -> Result<(), Error> {
        let too_small = |payload| Error::too_small(buffer_size(payload));
        let len = filled.map_err(|error| resized(error, buffer_size))?;
        let start = margin(buffer.len()) + 2;
        let [zero, rest @ ..] = buffer else { return Err(too_small(len)) };
        let end = len.saturating_add(start - 1 + HEADER + CHECK + 1);
        let frame = rest.get_mut(..end).ok_or_else(|| too_small(len))?;
        let Some([body @ .., c0, c1, c2, c3, _]) = frame.get_mut(start - 1..) else {
            return Err(Error::new(ErrorKind::Length, 0));
        };
        if let Some(header) = body.first_chunk_mut() {
            *header = [channel.id, self.number];
        }
        [*c0, *c1, *c2, *c3] = channel.check(body);
        *zero = 0;
        self.end = 1 + stuff(frame, start - 1);
        self.sent = usize::from(!core::mem::take(&mut self.dirty));
        self.number = sequence::next(self.number);
        Ok(())
    }
}

/// Stuffs what lies from `start` to the last byte but one, moving it to the front of `frame`, and
/// closes it with a zero. The output never overtakes the input. Returns the length.
fn stuff(frame: &mut [u8], start: usize) -> usize {
    let cells = core::cell::Cell::from_mut(frame).as_slice_of_cells();
    let put = |at: usize, byte| cells.get(at).map_or((), |cell| cell.set(byte));
    let (mut cobs, mut at) = (EncoderState::default(), 1);
    for byte in cells.get(start..cells.len().wrapping_sub(1)).unwrap_or_default() {
        match cobs.push(byte.get()) {
            PushResult::AddSingle(byte) => put(at, byte),
            PushResult::ModifyFromStartAndSkip((code_at, code)) => put(code_at, code),
            PushResult::ModifyFromStartAndPushAndSkip((code_at, code, byte)) => {
                put(code_at, code);
                put(at, byte);
                at += 1;
            }
        }
        at += 1;
    }
    let (code_at, code) = cobs.finalize();
    put(code_at, code);
    put(at, 0);
    at + 1
}
