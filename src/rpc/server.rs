//! The server's machine.

use super::call::{Answer, Call};
use super::channel::{Channel, Framing, Io, Progress, Role};
use super::handshake::{self, Match, Request};
use super::mailbox::{Slot, read_meta};
use super::peer::{Peer, Versions};
use super::{Definition, Error};
use crate::wire::read;

/// What a [`Server`] needs next.
pub enum Step<'a> {
    /// Do this, and report it to [`Server::advance`].
    Io(Io<'a>),
    /// Answer this.
    Call(Call<'a>),
    /// Nothing: one request is dealt with. The next step starts on another.
    Done(Served),
}

/// What became of one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Served {
    /// A call ran, and gave a response or an error of its own.
    Call,
    /// It was a ping, or the client was asked for its protocol.
    Handshake,
    /// The client was sent this as a system error, unless the message was one-way.
    Error(Error),
    /// On a stateful stream, the metadata alone overflowed the buffer and hid whether the message
    /// was one-way. An answer could be taken for the next call's, so close the connection.
    OutOfStep,
}

#[derive(Clone, Copy)]
enum Phase {
    Receiving,
    Running,
    Sending(Served),
    Done(Served),
}

/// Answers the calls of one client at a time. It does no I/O: see [`step`](Self::step).
pub struct Server<'a, F, P> {
    channel: Channel<'a, F>,
    versions: Versions<'a, P>,
    phase: Phase,
    connected: bool,
    client_waits: bool,
    answer: Answer,
}

impl<'a, F: Framing, P: Peer<'a>> Server<'a, F, P> {
    /// `request` holds one request, with the client's protocol text if that is another version.
    /// `response` holds one response and a byte more; our own text and system errors need no room.
    #[inline(always)]
    pub fn new(
        protocol: Definition<'a>,
        framing: F,
        peer: P,
        request: &'a mut [u8],
        response: &'a mut [u8],
    ) -> Self {
        Self {
            channel: Channel::new(framing, response, request),
            versions: Versions::new(protocol, peer),
            phase: Phase::Receiving,
            connected: false,
            client_waits: true,
            answer: Answer::Value,
        }
    }

    /// Starts on a new connection. It still knows the last client's protocol.
    pub fn reset(&mut self) {
        self.channel.reset();
        (self.phase, self.connected) = (Phase::Receiving, false);
    }

    /// Says what is to be done next. It gives each call once.
    pub fn step(&mut self) -> Step<'_> {
        loop {
            match self.phase {
                Phase::Running => self.reply(),
                Phase::Done(_) if self.channel.unflushed => return Step::Io(self.channel.flush()),
                Phase::Done(served) => {
                    self.phase = Phase::Receiving;
                    return Step::Done(served);
                }
                phase => match (self.channel.poll(Role::Server), phase) {
                    (Progress::Write, _) => return Step::Io(self.channel.write()),
                    (Progress::Read, _) => return Step::Io(self.channel.read()),
                    (_, Phase::Sending(served)) => self.phase = Phase::Done(served),
                    _ => match self.accept() {
                        Ok(Some(len)) => return Step::Call(self.call(len)),
                        Ok(None) => {}
                        Err(error) => {
                            (self.answer, self.phase) = (Answer::Refused(error), Phase::Running);
                        }
                    },
                },
            }
        }
    }

    /// Reports how many bytes the last [`Step::Io`] moved.
    pub fn advance(&mut self, count: usize) {
        self.channel.advance(count);
    }

    /// The framing, which may have counts to tell.
    pub fn framing(&self) -> &F {
        &self.channel.framing
    }

    /// Checks a request. For a call that is to run, gives its length without the handshake.
    fn accept(&mut self) -> Result<Option<usize>, Error> {
        let Channel { inbox, outbox, framing, .. } = &mut self.channel;
        let versions = &mut self.versions;
        let too_large = inbox.overflow().map(|needed| Error::RequestTooLarge { needed });
        let (mut input, was_connected) = (inbox.bytes(), self.connected);
        outbox.clear();
        outbox.body().clear();
        self.client_waits = true;
        if !was_connected {
            let request = Request::read(&mut input);
            let matched = match &request {
                Some(it) if !versions.adopt(it.client_hash, it.protocol) => Match::None,
                Some(it) if it.server_hash == versions.hash => Match::Both,
                Some(_) => Match::Client,
                // After `NONE` a client would send its text again and again, so it is told that
                // the handshake is over, and then gets the error for each call.
                None => {
                    versions.current = Err(too_large.ok_or(Error::Handshake)?);
                    Match::Client
                }
            };
            handshake::write_response(outbox, matched, versions.hash, versions.text);
            if matched == Match::None {
                return Ok(self.send(Served::Handshake));
            }
            self.connected = framing.is_stateful();
            if request.is_none() {
                versions.current?;
            }
        }
        let len = input.len();
        let name = match (read_name(&mut input), too_large) {
            (Ok(""), _) => return Ok(self.send(Served::Handshake)),
            (Ok(name), _) => name,
            (Err(_), Some(_)) if was_connected && versions.has_one_way_there() => {
                self.phase = Phase::Done(Served::OutOfStep);
                return Ok(None);
            }
            (Err(error), _) => return Err(too_large.unwrap_or(error)),
        };
        let one_way = versions.is_one_way_there(name);
        self.client_waits = !(was_connected && one_way == Some(true));
        versions.current?;
        too_large.map_or(Ok(()), Err)?;
        match one_way.ok_or(Error::UnknownMessage)? {
            one_way if was_connected && one_way != versions.is_one_way_here(name) => {
                Err(Error::OneWay)
            }
            _ => Ok(Some(len)),
        }
    }

    fn call(&mut self, len: usize) -> Call<'_> {
        let meta = self.channel.inbox.last(len);
        let mut parameters = meta;
        let name = read_name(&mut parameters).unwrap_or_default();
        (self.phase, self.answer) = (Phase::Running, Answer::Refused(Error::Unanswered));
        Call {
            name,
            meta,
            parameters: self.versions.translate(name, |message| message.request(), parameters),
            body: self.channel.outbox.body(),
            answer: &mut self.answer,
        }
    }

    fn reply(&mut self) {
        self.channel.outbox.push_buffer();
        let mut served = Served::Call;
        match self.answer {
            Answer::Value => {}
            Answer::Failed(text) => self.push_system_error(None, text),
            Answer::Refused(error) => {
                self.push_system_error(error.needed(), error.text());
                served = Served::Error(error);
            }
        }
        self.send(served);
    }

    fn push_system_error(&mut self, mut number: Option<u32>, text: &'static str) {
        let mut digits = [0; 10];
        let mut start = digits.len();
        for digit in digits.iter_mut().rev() {
            let Some(left) = number else { break };
            (*digit, start) = (b'0' + (left % 10) as u8, start - 1);
            number = Some(left / 10).filter(|&left| left > 0);
        }
        let (outbox, digits) = (&mut self.channel.outbox, digits.get(start..).unwrap_or_default());
        // The error flag, and the first branch of the errors.
        outbox.push(Slot::AfterBuffer, &[1, 0]);
        outbox.push_len(Slot::AfterBuffer, digits.len() + text.len());
        outbox.push(Slot::AfterBuffer, digits);
        outbox.tail = text.as_bytes();
    }

    /// Sends the outbox if the client waits for it. No call is left to run.
    fn send(&mut self, served: Served) -> Option<usize> {
        self.phase = Phase::Done(served);
        if self.client_waits {
            self.channel.framing.send(Role::Server);
            self.phase = Phase::Sending(served);
        }
        None
    }
}

/// Takes the metadata and the name off the front of a request.
fn read_name<'a>(input: &mut &'a [u8]) -> Result<&'a str, Error> {
    read_meta(input)?;
    read::string(input).map_err(|kind| Error::Data(crate::Error::new(kind, 0)))
}
