//! Events in, bytes out.

use super::{DefaultStack, Event, Frame, Nesting};
use crate::schema::Kind;
use crate::schema::row::{Role, Row};
use crate::wire::{MAX_LEN, write};
use crate::{Error, ErrorKind, Schema};

/// Checks [`Event`]s against a schema and turns them into bytes, which wait in a small buffer.
///
/// ```
/// use avrolet::Schema;
/// use avrolet::stream::{Encoder, Event, Pushed};
///
/// let mut storage = [0; 64];
/// let (schema, _) = Schema::parse(r#"{"type": "array", "items": "int"}"#, &mut storage)?;
/// let mut encoder = Encoder::new(schema);
/// let mut sent = Vec::new();
/// for mut event in [Event::ArrayStart, Event::Int(1), Event::Int(2), Event::ArrayEnd, Event::End] {
///     while encoder.push(&mut event)? == Pushed::Full {
///         sent.extend_from_slice(encoder.take());
///     }
/// }
/// sent.extend_from_slice(encoder.take());
/// assert_eq!(sent, [4, 2, 4, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder<'t, B = [u8; 64], S = DefaultStack> {
    machine: Machine<'t>,
    buffer: B,
    stack: S,
}

/// Whether [`Encoder::push`] took all of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use = "an event that was not taken has to be pushed again"]
pub enum Pushed {
    /// All of the event is encoded.
    Taken,
    /// The buffer is full. Pull its bytes, then push the event again: it holds what is left.
    Full,
}

/// A buffer of this size has room for any event, or for a piece of it.
const MIN_BUFFER: usize = 16;

impl<'t> Encoder<'t> {
    /// An encoder with a 64-byte buffer and [`DEFAULT_DEPTH`](super::DEFAULT_DEPTH) levels.
    pub const fn new(schema: Schema<'t>) -> Self {
        Self::with_memory(schema, [0; 64], super::stack())
    }
}

impl<'t, B: AsMut<[u8]>, S: AsMut<[Frame]>> Encoder<'t, B, S> {
    /// An encoder with a `buffer` of 16 bytes or more, and a [`stack`](super::stack) whose
    /// length is the nesting limit.
    pub const fn with_memory(schema: Schema<'t>, buffer: B, stack: S) -> Self {
        Self { machine: Machine::new(schema.rows, schema.id), buffer, stack }
    }

    /// Encodes `event`, or as much of it as fits. An error leaves the encoder as it was.
    ///
    /// The first piece of a string or bytes fixes its length. Items that no [`Event::Items`]
    /// announces go out in blocks of up to 63, and a block ends when its start is pulled.
    #[inline]
    pub fn push(&mut self, event: &mut Event<'_>) -> Result<Pushed, Error> {
        self.machine.push(self.buffer.as_mut(), self.stack.as_mut(), event)
    }

    /// Moves waiting bytes into `out`, which may have any size, and returns how many.
    pub fn pull(&mut self, out: &mut [u8]) -> usize {
        let len = out.iter_mut().zip(self.waiting()).map(|(to, from)| *to = *from).count();
        self.consume(len);
        len
    }

    /// Takes all waiting bytes without copying them.
    #[inline]
    pub fn take(&mut self) -> &[u8] {
        self.machine.close_blocks(self.stack.as_mut());
        let waiting = self.machine.start..self.machine.end;
        self.consume(waiting.len());
        self.buffer.as_mut().get(waiting).unwrap_or_default()
    }

    /// Shows the waiting bytes, which stay until [`consume`](Self::consume).
    pub fn waiting(&mut self) -> &[u8] {
        self.machine.close_blocks(self.stack.as_mut());
        self.buffer.as_mut().get(self.machine.start..self.machine.end).unwrap_or_default()
    }

    /// Drops the first `len` of the bytes that [`waiting`](Self::waiting) showed.
    #[inline]
    pub fn consume(&mut self, len: usize) {
        let machine = &mut self.machine;
        machine.close_blocks(self.stack.as_mut());
        machine.start = machine.start.saturating_add(len);
        if machine.start >= machine.end {
            machine.origin = machine.origin.wrapping_sub(machine.end);
            (machine.start, machine.end) = (0, 0);
        }
    }

    /// Forgets the current datum and all waiting bytes.
    pub fn reset(&mut self) {
        self.machine.at.reset(self.stack.as_mut());
        self.machine = Machine::new(self.machine.rows, self.machine.at.slot);
    }
}

/// What the next event has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// A value of type `node`.
    Value,
    /// An item, a count or the end of an array.
    ArrayItem,
    /// A key, a count or the end of a map.
    MapItem,
    MoreKey,
    MoreString,
    MoreBytes,
    RecordEnd,
    End,
}

/// In `Nesting::left`, this marks a block that is still growing. The other bits are the index of
/// its count in the buffer.
const GROWING: u32 = 1 << 31;
/// The count 63, which is the largest that takes one byte.
const FULL_COUNT: u8 = 126;

#[derive(Clone, Debug)]
struct Machine<'t> {
    rows: &'t [[u8; 8]],
    at: Nesting,
    node: u16,
    phase: Phase,
    any_growing: bool,
    /// Bytes that are left of a string, key, bytes or fixed.
    remaining: u32,
    /// The part of the buffer that waits to be pulled.
    start: usize,
    end: usize,
    /// Where in the buffer the datum began. It wraps below 0 as the buffer is emptied.
    origin: usize,
}

impl<'t> Machine<'t> {
    const fn new(rows: &'t [[u8; 8]], root: u16) -> Self {
        let (at, phase) = (Nesting::new(root), Phase::Value);
        Self {
            rows,
            at,
            node: root,
            phase,
            any_growing: false,
            remaining: 0,
            start: 0,
            end: 0,
            origin: 0,
        }
    }

    /// A count that has been seen from outside cannot grow any more.
    #[inline]
    fn close_blocks(&mut self, stack: &mut [Frame]) {
        if core::mem::take(&mut self.any_growing) {
            let close = |at: Nesting| Nesting { left: counted(at.left), ..at };
            self.at = close(self.at);
            for frame in stack.iter_mut().take(self.at.depth.into()) {
                *frame = close(Nesting::from_frame(frame, 0)).frame();
            }
        }
    }

    #[inline(never)]
    fn push(
        &mut self,
        buffer: &mut [u8],
        stack: &mut [Frame],
        event: &mut Event<'_>,
    ) -> Result<Pushed, Error> {
        let (size, left) = (buffer.len(), self.at.left);
        let mut out = buffer.get_mut(self.end..).unwrap_or_default();
        // The index of the count that this event adds one to.
        let mut grown = None;
        let result = match (self.phase, &*event) {
            (Phase::Value, _) => self.value(&mut out, stack, event),
            (Phase::RecordEnd, Event::RecordEnd) => self.leave(stack),
            (Phase::End, Event::End) => {
                (self.node, self.phase, self.origin) = (self.at.slot, Phase::Value, self.end);
                Ok(Pushed::Taken)
            }
            (Phase::ArrayItem, Event::ArrayEnd) | (Phase::MapItem, Event::MapEnd)
                if counted(left) == 0 =>
            {
                write::len(&mut out, 0).and_then(|()| self.leave(stack))
            }
            (Phase::ArrayItem | Phase::MapItem, &Event::Items(count)) if counted(left) == 0 => {
                self.start_block(&mut out, count)
            }
            (Phase::ArrayItem | Phase::MapItem, _) => {
                let mut started = Ok(());
                if counted(left) > 0 {
                    self.at.left = left - 1;
                } else {
                    let open = (left & !GROWING) as usize;
                    let has_room = left != 0 && buffer.get(open).is_some_and(|&it| it < FULL_COUNT);
                    out = buffer.get_mut(self.end..).unwrap_or_default();
                    if !has_room {
                        started = write::len(&mut out, 0);
                    }
                    let index = if has_room { open } else { self.end };
                    let fits = index <= MAX_LEN;
                    self.at.left = if fits { GROWING | index as u32 } else { 0 };
                    (grown, self.any_growing) = (Some(index), true);
                }
                started.and_then(|()| self.item(&mut out, stack, event))
            }
            (Phase::MoreKey, Event::Key(_))
            | (Phase::MoreString, Event::String(_))
            | (Phase::MoreBytes, Event::Bytes(_)) => match length(event) {
                Ok(len) if len == self.remaining => self.piece(&mut out, event),
                _ => Err(ErrorKind::Mismatch),
            },
            _ => Err(ErrorKind::Mismatch),
        };
        match result {
            Ok(pushed) => {
                self.end = size - out.len();
                if let Some(count) = grown.and_then(|index| buffer.get_mut(index)) {
                    *count = count.wrapping_add(2);
                }
                if pushed == Pushed::Full { self.full() } else { Ok(pushed) }
            }
            Err(kind) => {
                self.at.left = left;
                self.refuse(kind)
            }
        }
    }

    #[cold]
    fn refuse(&self, kind: ErrorKind) -> Result<Pushed, Error> {
        match kind {
            ErrorKind::BufferTooSmall => self.full(),
            _ => Err(Error::new(kind, self.end.wrapping_sub(self.origin)).at(self.node)),
        }
    }

    #[cold]
    fn full(&self) -> Result<Pushed, Error> {
        if self.end == 0 { Err(Error::too_small(MIN_BUFFER)) } else { Ok(Pushed::Full) }
    }

    fn start_block(&mut self, out: &mut &mut [u8], count: u32) -> Result<Pushed, ErrorKind> {
        if count as usize > MAX_LEN {
            return Err(ErrorKind::Length);
        }
        if count > 0 {
            write::len(out, count as usize)?;
            self.at.left = count;
        }
        Ok(Pushed::Taken)
    }

    #[inline(always)]
    fn item(
        &mut self,
        out: &mut &mut [u8],
        stack: &mut [Frame],
        event: &mut Event<'_>,
    ) -> Result<Pushed, ErrorKind> {
        match (self.phase, &*event) {
            (Phase::ArrayItem, _) => self.value(out, stack, event),
            (_, Event::Key(_)) => self.first_piece(out, event, Phase::MoreKey),
            _ => Err(ErrorKind::Mismatch),
        }
    }

    /// On failure the machine is unchanged.
    #[inline(always)]
    fn value(
        &mut self,
        out: &mut &mut [u8],
        stack: &mut [Frame],
        event: &mut Event<'_>,
    ) -> Result<Pushed, ErrorKind> {
        let row = Row::get(self.rows, self.node)?;
        let is = |kind: Kind| row.code == kind as u8;
        match *event {
            Event::Null if is(Kind::Null) => {}
            Event::Boolean(value) if is(Kind::Boolean) => write::boolean(out, value)?,
            Event::Int(value) if is(Kind::Int) => write::int(out, value)?,
            Event::Long(value) if is(Kind::Long) => write::long(out, value)?,
            Event::Float(value) if is(Kind::Float) => write::float(out, value)?,
            Event::Double(value) if is(Kind::Double) => write::double(out, value)?,
            Event::Enum(index) if is(Kind::Enum) => {
                write::int(out, row.check_index(self.rows, index.into())?.into())?;
            }
            Event::Branch(index) if is(Kind::Union) => {
                write::int(out, row.check_index(self.rows, index.into())?.into())?;
                (self.node, self.phase) = (row.member(index), Phase::Value);
                return Ok(Pushed::Taken);
            }
            Event::String(_) if is(Kind::String) => {
                return self.first_piece(out, event, Phase::MoreString);
            }
            Event::Bytes(_) if is(Kind::Bytes) => {
                return self.first_piece(out, event, Phase::MoreBytes);
            }
            Event::Bytes(_)
                if is(Kind::Fixed) && length(event)? as usize == row.fixed_size(self.rows)? =>
            {
                (self.remaining, self.phase) = (length(event)?, Phase::MoreBytes);
                return self.piece(out, event);
            }
            Event::RecordStart if is(Kind::Record) => {
                let is_empty = row.member_count(self.rows)? == 0;
                return self.enter(
                    stack,
                    row,
                    if is_empty { Phase::RecordEnd } else { Phase::Value },
                );
            }
            Event::ArrayStart if is(Kind::Array) => {
                return self.enter(stack, row, Phase::ArrayItem);
            }
            Event::MapStart if is(Kind::Map) => return self.enter(stack, row, Phase::MapItem),
            _ => return Err(ErrorKind::Mismatch),
        }
        self.advance()
    }

    #[inline(always)]
    fn first_piece(
        &mut self,
        out: &mut &mut [u8],
        event: &mut Event<'_>,
        phase: Phase,
    ) -> Result<Pushed, ErrorKind> {
        let len = length(event)?;
        write::len(out, len as usize)?;
        (self.remaining, self.phase) = (len, phase);
        self.piece(out, event)
    }

    /// Copies what fits of a chunk whose length has been checked.
    #[inline(always)]
    fn piece(&mut self, out: &mut &mut [u8], event: &mut Event<'_>) -> Result<Pushed, ErrorKind> {
        let (len, is_all) = copy_piece(out, event);
        self.remaining = self.remaining.wrapping_sub(len as u32);
        match self.phase {
            _ if !is_all => Ok(Pushed::Full),
            _ if self.remaining > 0 => Ok(Pushed::Taken),
            Phase::MoreKey => {
                self.phase = Phase::Value;
                Ok(Pushed::Taken)
            }
            _ => self.advance(),
        }
    }

    #[inline(always)]
    fn enter(&mut self, stack: &mut [Frame], row: Row, phase: Phase) -> Result<Pushed, ErrorKind> {
        self.at.enter(stack, row.member(0))?;
        (self.node, self.phase) = (self.at.slot, phase);
        Ok(Pushed::Taken)
    }

    #[inline(always)]
    fn leave(&mut self, stack: &[Frame]) -> Result<Pushed, ErrorKind> {
        self.at.leave(stack);
        self.advance()
    }

    /// Moves on from a complete value.
    #[inline(always)]
    fn advance(&mut self) -> Result<Pushed, ErrorKind> {
        self.phase = match Row::get(self.rows, self.at.slot)?.role() {
            _ if self.at.depth == 0 => Phase::End,
            Role::Member => {
                self.at.slot = self.at.slot.wrapping_add(1);
                Phase::Value
            }
            Role::LastMember => Phase::RecordEnd,
            Role::ArrayItem => Phase::ArrayItem,
            Role::MapValue => Phase::MapItem,
        };
        self.node = self.at.slot;
        Ok(Pushed::Taken)
    }
}

/// How many announced items are still to come.
#[inline(always)]
fn counted(left: u32) -> u32 {
    if left & GROWING == 0 { left } else { 0 }
}

/// The length of a value from this piece on.
#[inline]
fn length(event: &Event<'_>) -> Result<u32, ErrorKind> {
    let chunk = event.chunk().ok_or(ErrorKind::Mismatch)?;
    let len = chunk.data.len().saturating_add(chunk.remaining as usize);
    if len <= MAX_LEN { Ok(len as u32) } else { Err(ErrorKind::Length) }
}

/// Copies what fits of a chunk, and returns how many bytes that was and whether it was all. If
/// not, `event` keeps the others.
#[inline]
fn copy_piece(out: &mut &mut [u8], event: &mut Event<'_>) -> (usize, bool) {
    let data = event.chunk().map_or(&[][..], |chunk| chunk.data);
    let mut len = data.len().min(out.len());
    let is_text = !matches!(event, Event::Bytes(_));
    while is_text && len > 0 && data.get(len).is_some_and(|byte| byte & 0xc0 == 0x80) {
        len -= 1;
    }
    let is_all = len == data.len();
    // This fits, as measured above.
    let _ = write::fixed(out, data.get(..len).unwrap_or_default());
    if !is_all {
        event.drop_front(len);
    }
    (len, is_all)
}
