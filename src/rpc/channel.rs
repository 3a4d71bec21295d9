//! Moving one message at a time through a framing.

use super::mailbox::{Inbox, Outbox};

/// What a machine needs from its port. Report the result to the machine's `advance`.
///
/// Until then, asking again gives the same, so an operation that fails or is dropped loses nothing.
#[derive(Debug)]
pub enum Io<'a> {
    /// Write some of these bytes, and report how many.
    Write(&'a [u8]),
    /// Flush what was written, and report 0.
    Flush,
    /// Read into the front of this, and report how many bytes came.
    Read(&'a mut [u8]),
}

/// How messages cross a line: [`Stream`](super::Stream) or [`Frames`](super::Frames).
pub trait Framing: Sealed {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Client,
    Server,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Write,
    Read,
    Sent,
    Received,
}

pub trait Sealed {
    /// Whether one handshake holds for the whole connection.
    fn is_stateful(&self) -> bool;

    /// Starts on a new connection.
    fn reset(&mut self);

    /// Starts to send the outbox. Until then, and after [`Progress::Sent`], it receives.
    fn send(&mut self, role: Role);

    /// Forgets the exchange that is under way, if that cannot confuse a later one.
    fn abandon(&mut self) -> bool;

    /// Does all that needs no I/O. It reports each `Sent` and `Received` once.
    fn poll(&mut self, role: Role, outbox: &Outbox<'_>, inbox: &mut Inbox<'_>) -> Progress;

    /// After [`Progress::Write`]. It is not empty.
    fn output<'a>(&'a self, outbox: &'a Outbox<'_>) -> &'a [u8];

    fn wrote(&mut self, count: usize);

    /// After [`Progress::Read`]. It is not empty.
    fn room<'a>(&'a mut self, inbox: &'a mut Inbox<'_>) -> &'a mut [u8];

    fn filled(&mut self, count: usize, inbox: &mut Inbox<'_>);
}

/// The last [`Io`] that was asked for, with its size.
#[derive(Clone, Copy)]
enum Asked {
    Nothing,
    Write(usize),
    Flush,
    Read(usize),
}

pub struct Channel<'a, F> {
    pub framing: F,
    pub outbox: Outbox<'a>,
    pub inbox: Inbox<'a>,
    asked: Asked,
    pub unflushed: bool,
}

impl<'a, F: Framing> Channel<'a, F> {
    pub fn new(framing: F, outgoing: &'a mut [u8], incoming: &'a mut [u8]) -> Self {
        let (outbox, inbox) = (Outbox::new(outgoing), Inbox::new(incoming));
        Self { framing, outbox, inbox, asked: Asked::Nothing, unflushed: false }
    }

    pub fn reset(&mut self) {
        self.framing.reset();
        (self.asked, self.unflushed) = (Asked::Nothing, false);
    }

    pub fn abandon(&mut self) -> bool {
        self.asked = Asked::Nothing;
        self.framing.abandon()
    }

    pub fn poll(&mut self, role: Role) -> Progress {
        self.framing.poll(role, &self.outbox, &mut self.inbox)
    }

    pub fn write(&mut self) -> Io<'_> {
        let bytes = self.framing.output(&self.outbox);
        self.asked = Asked::Write(bytes.len());
        Io::Write(bytes)
    }

    pub fn flush(&mut self) -> Io<'_> {
        self.asked = Asked::Flush;
        Io::Flush
    }

    pub fn read(&mut self) -> Io<'_> {
        if self.unflushed {
            return self.flush();
        }
        let room = self.framing.room(&mut self.inbox);
        self.asked = Asked::Read(room.len());
        Io::Read(room)
    }

    pub fn advance(&mut self, count: usize) {
        match core::mem::replace(&mut self.asked, Asked::Nothing) {
            Asked::Nothing => {}
            Asked::Write(len) => {
                self.unflushed = true;
                self.framing.wrote(count.min(len));
            }
            Asked::Flush => self.unflushed = false,
            Asked::Read(len) => self.framing.filled(count.min(len), &mut self.inbox),
        }
    }
}
