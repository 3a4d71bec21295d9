//! What can be appended to a block.

use crate::wire::write;
use crate::{Error, Record};

/// A value that writers and the logger can append: a generated type, or an [`Encoded`] datum.
pub trait Datum {
    /// The digest of the value's schema, where the type tells it. Another file refuses the value.
    const DIGEST: Option<u64> = None;

    /// Encodes one whole datum into the front of `buf`, and returns its length.
    fn encode_into(&self, buf: &mut [u8]) -> Result<usize, Error>;
}

impl<'a, T: Record<'a>> Datum for T {
    const DIGEST: Option<u64> = Some(<T as Record>::DIGEST);

    #[inline]
    fn encode_into(&self, buf: &mut [u8]) -> Result<usize, Error> {
        self.encode(buf).map(<[u8]>::len)
    }
}

/// A datum that is in Avro's binary encoding already.
#[derive(Clone, Copy, Debug)]
pub struct Encoded<'a>(&'a [u8]);

impl<'a> Encoded<'a> {
    /// Takes the caller's word that `bytes` are one datum of the file's schema. If they are not,
    /// readers lose the whole block.
    pub const fn trusted(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }
}

impl Datum for Encoded<'_> {
    #[inline]
    fn encode_into(&self, mut buf: &mut [u8]) -> Result<usize, Error> {
        write::fixed(&mut buf, self.0).map_err(|_| Error::too_small(self.0.len()))?;
        Ok(self.0.len())
    }
}
