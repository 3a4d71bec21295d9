//! What one side knows of the other's protocol.

use super::{Definition, Error, Hash};
use crate::Schema;
use crate::schema::{Message, Protocol};

/// Which peers a side understands: [`SameVersion`] or [`AnyVersion`](super::AnyVersion).
pub trait Peer<'a>: Sealed<'a> {}

/// Picks the request, the response or the errors of a message.
pub type Part = for<'m> fn(&Message<'m>) -> Schema<'m>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    /// The peer's bytes are ours.
    Same,
    /// The one that the [`Peer`] has learnt.
    Other,
}

pub trait Sealed<'a> {
    fn set_ours(&mut self, ours: Protocol<'a>);

    fn recognize(&self, hash: &Hash) -> Option<Version>;

    /// Replaces the other version. After an error there is none.
    fn learn(&mut self, hash: &Hash, text: &[u8]) -> Result<(), Error>;

    fn other(&self) -> Option<Protocol<'_>>;

    /// Turns a value of the other version into one of ours.
    fn translate<'b>(
        &'b mut self,
        name: &str,
        part: Part,
        value: &'b [u8],
    ) -> Result<&'b [u8], Error>;
}

/// Understands only peers whose protocol has our hash. It needs no memory and links no parser.
///
/// Others get [`Error::OtherVersion`]. Each Avro library prints a protocol in its own way before it
/// takes the hash, so a peer in another language needs [`also`](Self::also).
#[derive(Clone, Copy, Debug, Default)]
pub struct SameVersion<'a>(&'a [Hash]);

impl<'a> SameVersion<'a> {
    /// For peers that were generated from the same protocol by the same generator.
    pub const fn new() -> Self {
        Self(&[])
    }

    /// Also for peers with one of these hashes, such as what Java's `Protocol.getMD5()` gives for
    /// the same file. Their values are read as ours, with no check that the protocols are equal.
    pub const fn also(hashes: &'a [Hash]) -> Self {
        Self(hashes)
    }
}

impl<'a> Peer<'a> for SameVersion<'a> {}

impl<'a> Sealed<'a> for SameVersion<'a> {
    #[inline(always)]
    fn set_ours(&mut self, _: Protocol<'a>) {}

    fn recognize(&self, hash: &Hash) -> Option<Version> {
        self.0.contains(hash).then_some(Version::Same)
    }

    #[inline(always)]
    fn learn(&mut self, _: &Hash, _: &[u8]) -> Result<(), Error> {
        Err(Error::OtherVersion)
    }

    #[inline(always)]
    fn other(&self) -> Option<Protocol<'_>> {
        None
    }

    #[inline(always)]
    fn translate<'b>(&'b mut self, _: &str, _: Part, _: &'b [u8]) -> Result<&'b [u8], Error> {
        Err(Error::OtherVersion)
    }
}

/// Our protocol, and the peer's as of the last handshake.
pub struct Versions<'a, P> {
    pub text: &'a str,
    pub hash: &'a Hash,
    one_way: &'a [&'a str],
    peer: P,
    pub current: Result<Version, Error>,
}

impl<'a, P: Peer<'a>> Versions<'a, P> {
    /// It is inlined so that a table which `peer` drops is not linked.
    #[inline(always)]
    pub fn new(ours: Definition<'a>, mut peer: P) -> Self {
        peer.set_ours(ours.table);
        let Definition { text, hash, one_way, .. } = ours;
        Self { text, hash, one_way, peer, current: Ok(Version::Same) }
    }

    /// Makes the version with `hash` the current one, unless it is new and has no text.
    pub fn adopt(&mut self, hash: &Hash, text: Option<&[u8]>) -> bool {
        let known = if hash == self.hash { Some(Version::Same) } else { self.peer.recognize(hash) };
        self.current = match (known, text) {
            (Some(version), _) => Ok(version),
            (None, Some(text)) => self.peer.learn(hash, text).map(|()| Version::Other),
            (None, None) => return false,
        };
        true
    }

    fn other(&self) -> Option<Protocol<'_>> {
        self.peer.other().filter(|_| matches!(self.current, Ok(Version::Other)))
    }

    pub fn is_one_way_here(&self, name: &str) -> bool {
        self.one_way.contains(&name)
    }

    /// It is `None` if the peer's protocol lacks the message.
    pub fn is_one_way_there(&self, name: &str) -> Option<bool> {
        match self.other() {
            Some(other) => other.message(name).map(|message| message.is_one_way()),
            None => Some(self.is_one_way_here(name)),
        }
    }

    pub fn has_one_way_there(&self) -> bool {
        match self.other() {
            Some(other) => other.messages().any(|message| message.is_one_way()),
            None => !self.one_way.is_empty(),
        }
    }

    pub fn translate<'b>(
        &'b mut self,
        name: &str,
        part: Part,
        value: &'b [u8],
    ) -> Result<&'b [u8], Error> {
        match self.current? {
            Version::Same => Ok(value),
            Version::Other => self.peer.translate(name, part, value),
        }
    }
}
