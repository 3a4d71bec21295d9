//! The client's machine.

use super::channel::{Channel, Framing, Io, Progress, Role};
use super::handshake::{self, Match, Response};
use super::mailbox::{Encode, Fields, read_meta};
use super::peer::{Peer, Version, Versions};
use super::{Definition, Error, Hash, Meta, Reply};
use crate::record::codec::Plain;
use crate::wire::read;

/// A request with no metadata and the empty name.
const PING: &[u8] = &[0, 0];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Idle,
    /// A ping goes first, and errors are dropped until its answer comes.
    Draining,
    Calling,
    /// The server answered `NONE`, so the request goes again with our text.
    Introducing,
}

/// Makes one call at a time. It does no I/O.
///
/// A call is [`start`](Self::start), then [`step`](Self::step) and [`advance`](Self::advance) until
/// there is no step, then [`reply`](Self::reply). It sends a request again only after the server
/// has said that it did not run.
pub struct Client<'a, F, P> {
    channel: Channel<'a, F>,
    versions: Versions<'a, P>,
    server_hash: Hash,
    phase: Phase,
    connected: bool,
    one_way: bool,
    abandoned: bool,
    /// Java answers a one-way call that it cannot read, and that must not pass for a response.
    stray_errors: bool,
    /// The length of the response without its handshake.
    outcome: Result<usize, Error>,
}

fn too_large(needed: u32) -> Error {
    Error::RequestTooLarge { needed }
}

impl<'a, F: Framing, P: Peer<'a>> Client<'a, F, P> {
    /// `request` holds one request with its message's name; our own text needs no room. `response`
    /// holds one response, with the server's protocol text if that is another version.
    #[inline(always)]
    pub fn new(
        protocol: Definition<'a>,
        framing: F,
        peer: P,
        request: &'a mut [u8],
        response: &'a mut [u8],
    ) -> Self {
        Self {
            channel: Channel::new(framing, request, response),
            server_hash: *protocol.hash,
            versions: Versions::new(protocol, peer),
            phase: Phase::Idle,
            connected: false,
            one_way: false,
            abandoned: false,
            stray_errors: false,
            outcome: Err(Error::Unanswered),
        }
    }

    /// Starts on a new connection. It still knows the last server's protocol.
    pub fn reset(&mut self) {
        self.channel.reset();
        (self.phase, self.connected, self.stray_errors) = (Phase::Idle, false, false);
    }

    /// Gives up the call that is under way. On a [`Stream`](super::Stream), steps may be left that
    /// finish its request and drop its response.
    pub fn abandon(&mut self) {
        if self.phase != Phase::Idle {
            (self.abandoned, self.outcome) = (true, Err(Error::Unanswered));
            if self.channel.abandon() {
                self.phase = Phase::Idle;
            }
        }
    }

    /// Sets the metadata of all later requests, which takes room in the request buffer.
    pub fn set_meta(&mut self, meta: &[(&str, &[u8])]) -> Result<(), Error> {
        self.ensure_idle()?;
        self.channel.outbox.body().set_meta(Meta::new(meta), too_large)
    }

    /// Starts a call of the message `name`. The empty name is a ping.
    pub fn start(&mut self, name: &str, parameters: &dyn Encode) -> Result<(), Error> {
        self.ensure_idle()?;
        (self.abandoned, self.outcome) = (false, Err(Error::Unanswered));
        self.one_way = self.versions.is_one_way_here(name);
        if self.connected && !name.is_empty() {
            self.versions.current?;
            if self.versions.is_one_way_there(name).ok_or(Error::UnknownMessage)? != self.one_way {
                return Err(Error::OneWay);
            }
        }
        let name = Fields::new(|out| out.value::<Plain, _>(&name));
        self.channel.outbox.body().set_value(&[&name, parameters], too_large)?;
        self.send(if self.stray_errors && !self.one_way {
            Phase::Draining
        } else {
            Phase::Calling
        });
        Ok(())
    }

    /// Says what is to be done next, or that the call is over.
    pub fn step(&mut self) -> Option<Io<'_>> {
        while self.phase != Phase::Idle {
            match self.channel.poll(Role::Client) {
                Progress::Write => return Some(self.channel.write()),
                Progress::Read => return Some(self.channel.read()),
                Progress::Sent if self.connected && self.one_way => {
                    self.stray_errors = self.versions.current == Ok(Version::Other);
                    self.finish(Ok(0));
                }
                Progress::Sent => {}
                Progress::Received if self.phase == Phase::Draining => self.drain(),
                Progress::Received => match self.read_handshake().transpose() {
                    Some(outcome) => self.finish(outcome),
                    None => self.send(Phase::Introducing),
                },
            }
        }
        self.channel.unflushed.then(|| self.channel.flush())
    }

    /// Reports how many bytes the last [`step`](Self::step) moved.
    pub fn advance(&mut self, count: usize) {
        self.channel.advance(count);
    }

    /// The answer to the call that is over, whose message was `name`.
    pub fn reply(&mut self, name: &str) -> Result<Reply<'_>, Error> {
        self.ensure_idle()?;
        let mut input = self.channel.inbox.last(self.outcome?);
        if input.is_empty() && (self.one_way || name.is_empty()) {
            return Ok(Reply::Response(&[]));
        }
        let malformed = |kind| Error::Data(crate::Error::new(kind, 0));
        if !read_flag(&mut input)? {
            if self.one_way || name.is_empty() {
                return Ok(Reply::Response(&[]));
            }
            return self.versions.translate(name, |it| it.response(), input).map(Reply::Response);
        }
        let error = input;
        match read::index(&mut input).map_err(malformed)? {
            0 => read::string(&mut input).map(Reply::System).map_err(malformed),
            _ => self.versions.translate(name, |it| it.errors(), error).map(Reply::Declared),
        }
    }

    /// The framing, which may have counts to tell.
    pub fn framing(&self) -> &F {
        &self.channel.framing
    }

    /// The metadata of the last response.
    pub fn meta(&self) -> Meta<'_> {
        read_meta(&mut self.channel.inbox.last(self.outcome.unwrap_or(0))).unwrap_or_default()
    }

    fn ensure_idle(&self) -> Result<(), Error> {
        if self.phase == Phase::Idle { Ok(()) } else { Err(Error::Busy) }
    }

    fn finish(&mut self, outcome: Result<usize, Error>) {
        self.phase = Phase::Idle;
        if !self.abandoned {
            self.outcome = outcome;
        }
    }

    fn send(&mut self, phase: Phase) {
        if self.abandoned {
            self.phase = Phase::Idle;
            return;
        }
        let outbox = &mut self.channel.outbox;
        outbox.clear();
        if !self.connected {
            let text = (phase == Phase::Introducing).then_some(self.versions.text);
            handshake::write_request(outbox, self.versions.hash, text, &self.server_hash);
        }
        match phase {
            Phase::Draining => outbox.tail = PING,
            _ => outbox.push_buffer(),
        }
        self.channel.framing.send(Role::Client);
        self.phase = phase;
    }

    fn drain(&mut self) {
        let mut input = self.channel.inbox.bytes();
        if input.is_empty() || read_flag(&mut input) == Ok(false) {
            self.stray_errors = false;
            self.send(Phase::Calling);
        }
    }

    /// Gives the length of what follows the handshake, or `None` if the server wants our text.
    fn read_handshake(&mut self) -> Result<Option<usize>, Error> {
        let (inbox, versions) = (&self.channel.inbox, &mut self.versions);
        let too_large = inbox.overflow().map(|needed| Error::ResponseTooLarge { needed });
        let mut input = inbox.bytes();
        if !self.connected {
            let matched = Match::read(&mut input).ok_or(too_large.unwrap_or(Error::Handshake))?;
            let response = Response::read(&mut input);
            match &response {
                Some(Response { protocol, server_hash }) => {
                    self.server_hash = *server_hash.unwrap_or(&self.server_hash);
                    if !versions.adopt(&self.server_hash, *protocol) {
                        versions.current = Err(Error::Handshake);
                    }
                }
                None => versions.current = Err(too_large.ok_or(Error::Handshake)?),
            }
            if versions.current.is_err() {
                self.server_hash = *versions.hash;
            }
            self.connected = matched != Match::None && self.channel.framing.is_stateful();
            if matched == Match::None || response.is_none() {
                versions.current?;
                return if self.phase == Phase::Calling { Ok(None) } else { Err(Error::Handshake) };
            }
        }
        too_large.map_or(Ok(Some(input.len())), Err)
    }
}

/// Takes the metadata and the error flag off the front of a response.
fn read_flag(input: &mut &[u8]) -> Result<bool, Error> {
    read_meta(input)?;
    read::boolean(input).map_err(|kind| Error::Data(crate::Error::new(kind, 0)))
}
