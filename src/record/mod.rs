//! Rust values as Avro records.
//!
//! A type implements [`Record`] through `#[derive(Record)]`, or is generated from a schema file by
//! `avrolet-build`. Both give the same code. The other types here are what its fields can hold
//! beside Rust's own: [`Array`] and [`Map`], which borrow, and Avro's logical types.
//!
//! ```
//! use avrolet::{ErrorKind, Record};
//!
//! #[derive(Record, Debug, PartialEq)]
//! struct Reading {
//!     millivolts: u16,
//!     charging: bool,
//! }
//!
//! let reading = Reading { millivolts: 3300, charging: true };
//! let mut buf = [0; Reading::MAX_SIZE];
//! let bytes = reading.encode(&mut buf)?;
//! assert_eq!(Reading::decode(bytes)?, reading);
//! assert_eq!(Reading::decode(&bytes[..2]).unwrap_err().kind(), ErrorKind::Truncated);
//! # Ok::<(), avrolet::Error>(())
//! ```
//!
//! A *datum* is the encoding of one value. It holds no names or types, so only the schema that wrote
//! it can read it. Files and links carry that schema, and take any [`Datum`].
//!
//! Encoding fails for a buffer that is too small, and for a number that its Avro type cannot hold.
//! Decoding fails for damaged data, and for a value that the Rust type cannot hold.

mod array;
mod branch;
#[doc(hidden)]
pub mod codec;
mod containers;
mod datum;
#[cfg(feature = "serde")]
mod derives;
#[doc(hidden)]
pub mod describe;
mod emit;
mod logical;
mod map;
mod passes;
mod quick;
mod reader;
mod scalars;
#[cfg(feature = "serde")]
pub mod serde;
mod version;
mod writer;

pub use array::{Array, Iter};
#[doc(hidden)]
pub use branch::Branch;
#[cfg(feature = "serde")]
pub use datum::Serialized;
pub use datum::{Datum, Encoded};
#[doc(hidden)]
pub use logical::Fixed;
pub use logical::{
    Date, Decimal, Duration, FullU64, LocalTimestampMicros, LocalTimestampMillis,
    LocalTimestampNanos, TimeMicros, TimeMillis, TimestampMicros, TimestampMillis, TimestampNanos,
    Uuid,
};
pub use map::Map;

pub use version::Version;

use crate::resolve::Plan;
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

/// A Rust type with an Avro schema. Derive it, or let `avrolet-build` generate the type.
///
/// `'a` is the lifetime of the data that a decoded value may borrow from.
#[diagnostic::on_unimplemented(
    note = "for a type of your own, add `#[derive(avrolet::Record)]`, with the feature `derive`",
    note = "a generic type has no schema of its own: put it in a struct or enum that is not generic",
    note = "a recursive type has only a table: read and write it through `avrolet::stream`"
)]
pub trait Record<'a>: Sized {
    /// The schema's table.
    const SCHEMA: Schema<'static>;
    /// The schema as self-contained JSON, for file headers and announcements.
    const SCHEMA_TEXT: &'static str;
    /// The CRC-64-AVRO fingerprint. It ignores logical types.
    const FINGERPRINT: u64;
    /// A fingerprint that covers logical types too. Files and links compare this one, so that they
    /// do not take microseconds for milliseconds.
    const DIGEST: u64;
    /// For a union, the digest of the type in each branch, in order. A file of the union takes a
    /// value of any type that has one of these digests.
    #[doc(hidden)]
    const BRANCH_DIGESTS: &'static [u64] = &[];
    /// For a union, each branch as a schema of its own, in order. A link sends them one by one.
    #[doc(hidden)]
    const BRANCHES: &'static [Branch] = &[];
    /// The schemas that it can read: its own, then the older ones that the build script lists.
    const VERSIONS: &'static [Version] =
        &[Version { digest: Self::DIGEST, fingerprint: Some(Self::FINGERPRINT), plan: None }];

    /// The exact number of bytes that [`encode`](Self::encode) writes, or the error of a value
    /// that cannot be encoded. It takes longer than encoding, whose error for a small buffer has
    /// the same number.
    fn encoded_size(&self) -> Result<usize, Error>;

    /// Encodes into the front of `buf`, and returns that part.
    fn encode<'b>(&self, buf: &'b mut [u8]) -> Result<&'b [u8], Error>;

    /// Runs only the first pass of [`encode`](Self::encode), and returns the datum's length. A quick
    /// pass is inlined into the caller. After `None`, only `encode` can say whether there is an error.
    #[doc(hidden)]
    #[inline]
    fn encode_quickly(&self, _buf: &mut [u8]) -> Option<usize> {
        None
    }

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

    /// Decodes a datum that fills `bytes` over `self`, which may be a `static`. Unlike taking a
    /// large value out of a `Result`, it moves nothing. After an error, `self` is a valid value
    /// with meaningless contents.
    fn decode_into(&mut self, bytes: &'a [u8]) -> Result<(), Error> {
        *self = Self::decode(bytes)?;
        Ok(())
    }

    /// For a union, which of its [`BRANCHES`](Self::BRANCHES) this value is.
    #[doc(hidden)]
    fn branch_index(&self) -> Option<usize> {
        None
    }

    /// Decodes a union from the datum of one of its [`BRANCHES`](Self::BRANCHES), which has no
    /// index in front. If there is no branch `index`, that is [`ErrorKind::Mismatch`].
    #[doc(hidden)]
    fn decode_branch(_index: usize, _datum: &'a [u8]) -> Result<Self, Error> {
        Err(Error::new(ErrorKind::Mismatch, 0))
    }

    /// Decodes a datum of the plan's writer. The plan's reader must be [`SCHEMA`](Self::SCHEMA).
    ///
    /// The fields that differ between the two are first rewritten into `buffer`: see
    /// [`Plan::rewrite`].
    #[inline]
    fn decode_resolved(
        plan: &Plan<'a>,
        datum: &'a [u8],
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        version::decode_rewritten(plan, datum, buffer)
    }

    /// Decodes a datum of one of the [`VERSIONS`](Self::VERSIONS). An older one needs `buffer`, as
    /// in [`decode_resolved`](Self::decode_resolved).
    #[inline]
    fn decode_version(
        version: &Version,
        datum: &'a [u8],
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        match &version.plan {
            Some(plan) => Self::decode_resolved(plan, datum, buffer),
            None if version.digest == Self::DIGEST => Self::decode(datum),
            None => Err(Error::new(ErrorKind::Table, 0)),
        }
    }

    /// Finds the one of the [`VERSIONS`](Self::VERSIONS) that has this digest.
    fn version_by_digest(digest: u64) -> Option<&'static Version> {
        Self::VERSIONS.iter().find(|version| version.digest == digest)
    }

    /// The version with this fingerprint, for a link that carries no digest.
    ///
    /// It cannot tell a schema that the build has not seen from one that differs only in its
    /// logical types, such as the unit of a timestamp.
    fn version_by_fingerprint(fingerprint: u64) -> Option<&'static Version> {
        Self::VERSIONS.iter().find(|version| version.fingerprint == Some(fingerprint))
    }
}
