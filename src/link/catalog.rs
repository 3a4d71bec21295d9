//! The schemas that one end of a link has, each under an id.

use core::fmt;

use super::{Channel, Form, Header, Message};
use crate::container::Datum;
use crate::schema::{Cause, ParseError};
use crate::{Error, ErrorKind, Record, Schema};

/// Makes a [`Catalog`](crate::link::Catalog) of generated types.
///
/// ```
/// # use sensors::{Env, Imu};
/// const CATALOG: avrolet::link::Catalog = avrolet::catalog![1 => Imu, 2 => Env];
/// ```
///
/// Two schemas under one id fail the build, and so does an id above 239:
///
/// ```compile_fail,E0080
/// # use sensors::{Env, Imu};
/// let catalog = avrolet::catalog![1 => Imu, 1 => Env];
/// ```
#[macro_export]
macro_rules! catalog {
    ($($id:expr => $record:ty),* $(,)?) => {{
        const AVROLET_CATALOG: $crate::link::Catalog<'static> =
            match $crate::link::Catalog::new(&[$($crate::link::Topic::of::<$record>($id)),*]) {
                ::core::result::Result::Ok(catalog) => catalog,
                ::core::result::Result::Err(clash) => ::core::panic!("{}", clash.reason()),
            };
        AVROLET_CATALOG
    }};
}

/// A schema under an id.
#[derive(Clone, Copy, Debug)]
pub struct Topic<'c> {
    pub(super) id: u8,
    pub(super) text: &'c [u8],
    pub(super) schema: Schema<'c>,
    pub(super) digest: u64,
}

impl<'c> Topic<'c> {
    /// The topic of a generated type.
    pub const fn of<'r, T: Record<'r>>(id: u8) -> Self {
        Self::new(id, T::SCHEMA_TEXT.as_bytes(), T::SCHEMA, T::DIGEST)
    }

    /// The topic of a schema's self-contained text, its table and its [digest](Schema::digest).
    pub const fn new(id: u8, text: &'c [u8], schema: Schema<'c>, digest: u64) -> Self {
        Self { id, text, schema, digest }
    }

    /// Parses a schema into the front of `storage`, and returns the rest of that too.
    pub fn parse(
        id: u8,
        text: &'c str,
        storage: &'c mut [u8],
    ) -> Result<(Self, &'c mut [u8]), ParseError> {
        let text = crate::schema::json::strip_bom(text.as_bytes());
        let (schema, unused) = Schema::parse(text, storage)?;
        let digest = schema.digest(unused).map_err(|_| {
            let needed = (schema.table_size() + schema.canonical_scratch()) as u32;
            ParseError::new(Cause::Storage { needed }, 0, text, 0)
        })?;
        Ok((Self::new(id, text, schema, digest), unused))
    }

    /// The schema's table.
    pub const fn schema(&self) -> Schema<'c> {
        self.schema
    }

    pub(super) const fn channel(&self) -> Channel {
        Channel::new(self.id, self.digest)
    }

    #[inline]
    pub(super) const fn message<'r>(&self, id: u8, datum: &'r [u8]) -> Message<'r>
    where
        'c: 'r,
    {
        Message { id, schema: self.schema, digest: self.digest, datum }
    }
}

/// Why some topics make no catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Clash {
    /// Two topics have this id.
    Taken(u8),
    /// This id is above [`Channel::MAX_ID`].
    Reserved(u8),
}

impl Clash {
    /// The reason, without the id.
    pub const fn reason(&self) -> &'static str {
        match self {
            Self::Taken(_) => "two schemas have the same id",
            Self::Reserved(_) => "ids above 239 are reserved",
        }
    }
}

impl fmt::Display for Clash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Taken(id) | Self::Reserved(id)) = self;
        write!(f, "{}: {id}", self.reason())
    }
}

impl core::error::Error for Clash {}

/// Topics with distinct ids. [`catalog!`](crate::catalog) makes one and checks it at build time.
#[derive(Clone, Copy, Debug)]
pub struct Catalog<'c>(pub(super) &'c [Topic<'c>]);

impl<'c> Catalog<'c> {
    /// Checks the ids.
    pub const fn new(topics: &'c [Topic<'c>]) -> Result<Self, Clash> {
        let mut rest = topics;
        while let [Topic { id, .. }, later @ ..] = rest {
            if *id > Channel::MAX_ID {
                return Err(Clash::Reserved(*id));
            }
            let mut others = later;
            while let [other, after @ ..] = others {
                if other.id == *id {
                    return Err(Clash::Taken(*id));
                }
                others = after;
            }
            rest = later;
        }
        Ok(Self(topics))
    }

    /// Encodes a message of [`Form::Id`]: the record's id, and then its datum.
    pub fn encode<'r, 'b, T: Record<'r>>(
        &self,
        record: &T,
        buf: &'b mut [u8],
    ) -> Result<&'b [u8], Error> {
        Header::Id(self.channel::<T>(None)?.id).encode(record, buf)
    }

    /// Finds the schema of a message of [`Form::Id`]. Nothing but the id tells it, so a schema
    /// that changes needs a new id.
    pub fn decode<'r>(&self, message: &'r [u8]) -> Result<Message<'r>, Error>
    where
        'c: 'r,
    {
        let (header, datum) = Form::Id.split(message)?;
        let topic = self.0.iter().find(|topic| Header::Id(topic.id) == header).ok_or(NO_TOPIC)?;
        Ok(topic.message(topic.id, datum))
    }

    /// The channel of the first topic that has `id`, if given, and the type's digest, if it has one.
    #[inline]
    pub(super) fn channel<D: Datum + ?Sized>(&self, id: Option<u8>) -> Result<Channel, Error> {
        let suits = |topic: &&Topic<'_>| {
            id.is_none_or(|id| id == topic.id) && D::DIGEST.is_none_or(|it| it == topic.digest)
        };
        self.0.iter().find(suits).map(Topic::channel).ok_or(NO_TOPIC)
    }
}

const NO_TOPIC: Error = Error::new(ErrorKind::Mismatch, 0);
