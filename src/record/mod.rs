//! The [`Record`] trait that generated types implement, and serde adapters.

use crate::{Error, ErrorKind, Schema};

/// A Rust type with an Avro schema. `avrolet-build` generates the implementations.
///
/// `'a` is the lifetime of the data that a decoded value may borrow from.
pub trait Record<'a>: Sized {
    /// The schema's table.
    const SCHEMA: Schema<'static>;
    /// The schema as self-contained JSON, for file headers and announcements.
    const SCHEMA_TEXT: &'static str;
    /// The CRC-64-AVRO fingerprint. It ignores logical types.
    const FINGERPRINT: u64;
    /// A fingerprint that covers logical types too.
    const DIGEST: u64;

    /// The exact number of bytes that [`encode`](Self::encode) writes.
    fn encoded_size(&self) -> usize;

    /// Encodes into the front of `buf`, and returns that part.
    fn encode<'b>(&self, buf: &'b mut [u8]) -> Result<&'b [u8], Error>;

    /// Decodes the datum at the front of `bytes`, and returns what follows it too.
    fn decode_prefix(bytes: &'a [u8]) -> Result<(Self, &'a [u8]), Error>;

    /// Decodes a datum that fills `bytes`.
    fn decode(bytes: &'a [u8]) -> Result<Self, Error> {
        match Self::decode_prefix(bytes)? {
            (record, []) => Ok(record),
            (_, rest) => Err(Error::new(ErrorKind::TrailingBytes, bytes.len() - rest.len())),
        }
    }
}
