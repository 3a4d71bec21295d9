//! Messages of one datum each, for transports that keep messages apart and intact.

use super::resized;
use crate::container::Datum;
use crate::wire::{read, write};
use crate::{Error, ErrorKind, Record};

const SINGLE_OBJECT: [u8; 2] = [0xC3, 0x01];
const CONFLUENT: [u8; 1] = [0];

/// How a message names its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Form {
    /// It does not.
    Bare,
    /// Avro's single-object encoding: `C3 01` and the fingerprint, little-endian.
    SingleObject,
    /// Confluent's form for Kafka: a zero and the registry's id in 4 bytes, big-endian.
    Confluent,
    /// One byte, for small radio payloads. A [`Catalog`](super::Catalog) keeps the ids apart.
    Id,
}

impl Form {
    /// Splits a message into its header and its datum.
    pub fn split(self, message: &[u8]) -> Result<(Header, &[u8]), Error> {
        let mut datum = message;
        let header = self.read(&mut datum).map_err(|kind| Error::new(kind, 0))?;
        Ok((header, datum))
    }

    fn read(self, input: &mut &[u8]) -> Result<Header, ErrorKind> {
        Ok(match self {
            Self::Bare => Header::Bare,
            Self::SingleObject if *read::array(input)? == SINGLE_OBJECT => {
                Header::SingleObject(u64::from_le_bytes(*read::array(input)?))
            }
            Self::Confluent if *read::array(input)? == CONFLUENT => {
                Header::Confluent(u32::from_be_bytes(*read::array(input)?))
            }
            Self::Id => Header::Id(u8::from_le_bytes(*read::array(input)?)),
            _ => return Err(ErrorKind::Mismatch),
        })
    }
}

/// What stands before the datum in a message of each [`Form`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Header {
    /// Nothing.
    Bare,
    /// The schema's fingerprint. It does not tell milliseconds from microseconds.
    SingleObject(u64),
    /// The id that the schema registry gave.
    Confluent(u32),
    /// The id that both ends agreed on.
    Id(u8),
}

impl Header {
    /// The single-object header of a generated type.
    pub const fn single_object<'r, T: Record<'r>>() -> Self {
        Self::SingleObject(T::FINGERPRINT)
    }

    /// The header's form.
    pub const fn form(&self) -> Form {
        match self {
            Self::Bare => Form::Bare,
            Self::SingleObject(_) => Form::SingleObject,
            Self::Confluent(_) => Form::Confluent,
            Self::Id(_) => Form::Id,
        }
    }

    /// How many bytes the header takes.
    pub const fn size(&self) -> usize {
        match self {
            Self::Bare => 0,
            Self::SingleObject(_) => 10,
            Self::Confluent(_) => 5,
            Self::Id(_) => 1,
        }
    }

    /// Encodes the header and `datum` into the front of `buf`, and returns that part.
    #[inline]
    pub fn encode<'b, D: Datum + ?Sized>(
        &self,
        datum: &D,
        buf: &'b mut [u8],
    ) -> Result<&'b [u8], Error> {
        let whole = |len: usize| len.saturating_add(self.size());
        let room = buf.get_mut(self.size()..).unwrap_or_default();
        let len = whole(datum.encode_into(room).map_err(|error| resized(error, whole))?);
        self.write(&mut *buf).ok().and(buf.get(..len)).ok_or(Error::too_small(len))
    }

    /// Decodes a message that has just this header.
    pub fn decode<'r, T: Record<'r>>(&self, message: &'r [u8]) -> Result<T, Error> {
        match self.form().split(message)? {
            (header, datum) if header == *self => T::decode(datum),
            _ => Err(Error::new(ErrorKind::Mismatch, 0)),
        }
    }

    #[inline]
    fn write(&self, mut out: &mut [u8]) -> Result<(), ErrorKind> {
        let (magic, name): (&[u8], &[u8]) = match *self {
            Self::Bare => (&[], &[]),
            Self::SingleObject(fingerprint) => (&SINGLE_OBJECT, &fingerprint.to_le_bytes()),
            Self::Confluent(id) => (&CONFLUENT, &id.to_be_bytes()),
            Self::Id(id) => (&[], &[id]),
        };
        write::fixed(&mut out, magic)?;
        write::fixed(&mut out, name)
    }
}
