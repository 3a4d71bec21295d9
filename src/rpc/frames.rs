//! Messages in checked frames, for a line that loses and damages bytes.
//!
//! A frame's payload is a [`Header`] and a piece of a message. A reply counts only if it has the
//! session and the number of the last request. The server hands out the sessions, so a client that
//! has rebooted needs no random number to tell its replies from those of its former life.

use super::channel::{Framing, Progress, Role, Sealed};
use super::mailbox::{Inbox, Outbox};
use crate::link::Channel;
use crate::link::frame::{Deframer, Framer, Stats, buffer_size};
use crate::wire::raw;

const HEADER: usize = 9;
const PAYLOAD: usize = 128;
type Buffer = [u8; buffer_size(PAYLOAD)];

/// A client asks for a session.
const HELLO: u8 = 0;
const WELCOME: u8 = 1;
const REQUEST: u8 = 2;
const RESPONSE: u8 = 3;
/// In the kind of a message's last piece.
const LAST: u8 = 0x80;

#[derive(Clone, Copy, Debug)]
struct Header {
    kind: u8,
    session: u16,
    number: u32,
    /// Counts the pieces of a message.
    index: u16,
}

impl Header {
    fn to_bytes(self) -> [u8; HEADER] {
        let ([s0, s1], [i0, i1]) = (self.session.to_le_bytes(), self.index.to_le_bytes());
        let [n0, n1, n2, n3] = self.number.to_le_bytes();
        [self.kind, s0, s1, n0, n1, n2, n3, i0, i1]
    }

    fn from_bytes([kind, s0, s1, n0, n1, n2, n3, i0, i1]: [u8; HEADER]) -> Self {
        let (session, index) = (u16::from_le_bytes([s0, s1]), u16::from_le_bytes([i0, i1]));
        Self { kind, session, number: u32::from_le_bytes([n0, n1, n2, n3]), index }
    }
}

#[derive(Clone, Copy, Debug)]
enum State {
    Listening,
    AwaitingWelcome,
    /// The next piece to send starts here.
    Sending {
        offset: usize,
        index: u16,
    },
    Sent,
    Expecting {
        index: u16,
    },
}

/// Framing for a noisy line between one client and one server, either of which may reboot.
///
/// A damaged request or response is dropped, so the call times out. Nothing is sent again, a
/// request that arrives twice runs once, and a late response is dropped. Each call has a handshake
/// of 38 bytes, and each one-way message gets an empty response.
#[derive(Debug)]
pub struct Frames {
    state: State,
    /// Those of the last request. No session is 0.
    session: u16,
    number: u32,
    last_welcome: u16,
    /// A zero before each message ends whatever noise came while the line was idle.
    zero_due: bool,
    unread: (u8, u8),
    input: [u8; 32],
    framer: Framer<Buffer>,
    deframer: Deframer<Buffer>,
}

impl Frames {
    /// For a client or a server.
    pub const fn new() -> Self {
        Self {
            state: State::Listening,
            session: 0,
            number: 0,
            last_welcome: 0,
            zero_due: false,
            unread: (0, 0),
            input: [0; _],
            framer: Framer::new([0; _]),
            deframer: Deframer::new([0; _]),
        }
    }

    /// How many frames were received, lost and damaged.
    pub fn stats(&self) -> Stats {
        self.deframer.stats()
    }

    /// Stages a frame with what fits of `message` from `offset` on, and gives the offset after it.
    fn stage(&mut self, mut header: Header, message: Option<&Outbox<'_>>, offset: usize) -> usize {
        let mut end = offset;
        let _ = self.framer.stage(Channel::RPC, |room| {
            let room = room.get_mut(..PAYLOAD).and_then(<[u8]>::split_first_chunk_mut);
            let (front, room) = room.ok_or(crate::Error::too_small(PAYLOAD))?;
            if let Some(message) = message {
                end += message.copy_to(offset, room);
                header.kind |= if end == message.len() { LAST } else { 0 };
            }
            *front = header.to_bytes();
            Ok(HEADER + (end - offset))
        });
        end
    }

    /// Acts on the frame that just ended, and says whether it completes a message.
    fn receive(&mut self, role: Role, inbox: &mut Inbox<'_>) -> bool {
        let payload = self.deframer.open(Channel::RPC).unwrap_or_default();
        let Some((&header, piece)) = payload.split_first_chunk() else { return false };
        let header = Header::from_bytes(header);
        let age = self.number.wrapping_sub(header.number).cast_signed();
        match (role, header.kind & !LAST, self.state) {
            (Role::Server, HELLO, _) => {
                let next = |session: u16| session.checked_add(1).unwrap_or(1);
                self.last_welcome = next(self.last_welcome);
                // A client may have got this session from us before we rebooted.
                if self.last_welcome == self.session {
                    self.last_welcome = next(self.session);
                }
                self.zero_due = true;
                self.stage(Header { kind: WELCOME, session: self.last_welcome, ..header }, None, 0);
                return false;
            }
            (Role::Client, WELCOME, State::AwaitingWelcome) if age == 0 => {
                (self.session, self.zero_due) = (header.session, true);
                self.state = State::Sending { offset: 0, index: 0 };
                return false;
            }
            (Role::Server, REQUEST, _) if header.session != self.session || age < 0 => {
                (self.session, self.number) = (header.session, header.number);
                self.state = State::Expecting { index: 0 };
            }
            (Role::Server, REQUEST, _) | (Role::Client, RESPONSE, _)
                if header.session == self.session && age == 0 => {}
            _ => return false,
        }
        match self.state {
            State::Expecting { index } if index == header.index => {}
            _ => return false,
        }
        if header.index == 0 {
            inbox.clear();
        }
        raw::copy(inbox.room(), piece);
        inbox.grow(piece.len());
        let complete = header.kind & LAST != 0;
        self.state = match header.index.checked_add(1) {
            _ if complete => State::Listening,
            index => State::Expecting { index: index.unwrap_or(1) },
        };
        complete
    }
}

impl Default for Frames {
    fn default() -> Self {
        Self::new()
    }
}

impl Framing for Frames {}

impl Sealed for Frames {
    fn is_stateful(&self) -> bool {
        false
    }

    fn reset(&mut self) {
        self.abandon();
    }

    fn send(&mut self, role: Role) {
        (self.state, self.zero_due) = (State::Sending { offset: 0, index: 0 }, true);
        if role == Role::Client {
            self.number = self.number.wrapping_add(1);
            if self.session == 0 {
                self.state = State::AwaitingWelcome;
                self.stage(
                    Header { kind: HELLO, session: 0, number: self.number, index: 0 },
                    None,
                    0,
                );
            }
        }
    }

    fn abandon(&mut self) -> bool {
        self.framer.advance(usize::MAX);
        self.state = State::Listening;
        true
    }

    fn poll(&mut self, role: Role, outbox: &Outbox<'_>, inbox: &mut Inbox<'_>) -> Progress {
        while self.framer.unsent().is_empty() {
            match self.state {
                State::Sending { offset, index } => {
                    let kind = if role == Role::Client { REQUEST } else { RESPONSE };
                    let header = Header { kind, session: self.session, number: self.number, index };
                    self.state = match self.stage(header, Some(outbox), offset) {
                        offset if offset == outbox.len() => State::Sent,
                        offset => {
                            State::Sending { offset, index: index.checked_add(1).unwrap_or(1) }
                        }
                    };
                }
                State::Sent => {
                    self.state = match role {
                        Role::Client => State::Expecting { index: 0 },
                        Role::Server => State::Listening,
                    };
                    return Progress::Sent;
                }
                _ => {
                    let (start, end) = self.unread;
                    let mut unread = self.input.get(start.into()..end.into()).unwrap_or_default();
                    let ended = self.deframer.feed(&mut unread);
                    self.unread.0 = end.wrapping_sub(unread.len() as u8);
                    if !ended {
                        return Progress::Read;
                    }
                    if self.receive(role, inbox) {
                        return Progress::Received;
                    }
                }
            }
        }
        Progress::Write
    }

    fn output<'a>(&'a self, _: &'a Outbox<'_>) -> &'a [u8] {
        if self.zero_due { &[0] } else { self.framer.unsent() }
    }

    fn wrote(&mut self, count: usize) {
        if self.zero_due {
            self.zero_due = count == 0;
        } else {
            self.framer.advance(count);
        }
    }

    fn room<'a>(&'a mut self, _: &'a mut Inbox<'_>) -> &'a mut [u8] {
        &mut self.input
    }

    fn filled(&mut self, count: usize, _: &mut Inbox<'_>) {
        self.unread = (0, count as u8);
    }
}
