//! The one check that a record has its file's schema.

use super::Window;
use crate::record::Datum;

/// The digests of the types that a file takes.
#[derive(Debug)]
pub struct Accepted<'a> {
    /// The digest of the file's schema.
    pub digest: u64,
    /// If that is a union, the digest of each branch.
    pub branches: &'a [u64],
}

impl Accepted<'_> {
    /// For a schema that is only known as text, which takes no generated type.
    pub const NONE: Self = Self { digest: 0, branches: &[] };

    /// Whether a value of type `D` is written as it is. One that names no schema always is.
    #[inline(always)]
    pub fn takes_whole<D: Datum + ?Sized>(&self) -> bool {
        D::DIGEST.is_none_or(|digest| digest == self.digest)
    }

    /// Puts as much as fits of the index of the branch with this digest. Returns the index's whole
    /// length, or 0 if there is no such branch.
    pub fn put_branch(&self, digest: u64, out: &mut [u8]) -> usize {
        let mut out = Window::new(out, 0);
        if let Some(index) = self.branches.iter().position(|&branch| branch == digest) {
            out.put_len(index);
        }
        out.total()
    }
}
