//! The [`Record`] trait that generated types implement, and serde adapters.

mod array;
pub mod codec;
mod containers;
#[cfg(feature = "serde")]
mod derives;
mod logical;
mod map;
mod reader;
mod scalars;
#[cfg(feature = "serde")]
pub mod serde;
mod writer;

pub use array::{Array, Iter};
pub use logical::{
    Date, Decimal, Duration, Fixed, LocalTimestampMicros, LocalTimestampMillis,
    LocalTimestampNanos, TimeMicros, TimeMillis, TimestampMicros, TimestampMillis, TimestampNanos,
    Uuid,
};
pub use map::Map;

use crate::{Error, ErrorKind, Schema};

/// Brings in the types that `avrolet_build::compile` generated, in one module for each namespace.
///
/// Give it a file's name if the build script set one.
#[macro_export]
macro_rules! include_schemas {
    () => {
        $crate::include_schemas!("avrolet_schemas.rs");
    };
    ($file:literal) => {
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/", $file));
    };
}

/// A Rust type with an Avro schema. `avrolet-build` generates the implementations.
///
/// `'a` is the lifetime of the data that a decoded value may borrow from.
#[diagnostic::on_unimplemented(
    note = "a recursive type has only a table: read and write it through `avrolet::stream`"
)]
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
            (_, rest) => {
                Err(Error::new(ErrorKind::TrailingBytes, bytes.len().wrapping_sub(rest.len())))
            }
        }
    }

    /// Decodes a datum that fills `bytes` over `self`, which may be a `static`. A generated type
    /// does it with no copy on the stack. After an error, `self` holds parts of both values.
    fn decode_into(&mut self, bytes: &'a [u8]) -> Result<(), Error> {
        *self = Self::decode(bytes)?;
        Ok(())
    }
}
