//! How a learned schema lies in memory: a header, the table's rows, its pool, and the plan.

use crate::Schema;
use crate::link::Channel;
use crate::wire::{read, write};

pub(super) const HEADER: usize = 24;

/// How the records of a learned schema are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reader {
    /// Resolved to the topic at this index.
    Topic(u8),
    AsSent,
    Refused,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub digest: u64,
    pub id: u8,
    pub reader: Reader,
    pub root: u16,
    /// The sizes in bytes of the rows, the pool and the plan.
    pub sizes: [u32; 3],
}

impl Entry {
    pub fn refused(channel: Channel) -> Self {
        let (digest, id) = (channel.key.into(), channel.id);
        Self { digest, id, reader: Reader::Refused, root: 0, sizes: [0; 3] }
    }

    /// Each entry in `memory`, with its offset.
    #[inline]
    pub fn all(memory: &[u8]) -> impl Iterator<Item = (usize, Self)> {
        let mut next = 0;
        core::iter::from_fn(move || {
            let (at, entry) = (next, Self::read(memory.get(next..)?)?);
            next = at.saturating_add(entry.size());
            Some((at, entry))
        })
    }

    #[inline]
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let input = &mut &bytes.first_chunk::<HEADER>()?[..];
        let digest = u64::from_le_bytes(*read::array(input).ok()?);
        let [id, reader, root @ ..] = *read::array::<4>(input).ok()?;
        let reader = match reader {
            0xFF => Reader::Refused,
            0xFE => Reader::AsSent,
            index => Reader::Topic(index),
        };
        let mut size = || Some(u32::from_le_bytes(*read::array(input).ok()?));
        let sizes = [size()?, size()?, size()?];
        Some(Self { digest, id, reader, root: u16::from_le_bytes(root), sizes })
    }

    pub fn write(&self, mut out: &mut [u8]) -> Option<()> {
        let reader = match self.reader {
            Reader::Refused => 0xFF,
            Reader::AsSent => 0xFE,
            Reader::Topic(index) => index,
        };
        let (sizes, root) = (self.sizes.map(u32::to_le_bytes), self.root.to_le_bytes());
        let parts =
            [&self.digest.to_le_bytes(), &[self.id, reader][..], &root, sizes.as_flattened()];
        parts.into_iter().try_for_each(|part| write::fixed(&mut out, part)).ok()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.sizes.iter().fold(HEADER, |sum, &size| sum.wrapping_add(size as usize))
    }

    /// The table and the plan's steps, given the bytes from the entry's start.
    #[inline]
    pub fn parts<'m>(&self, bytes: &'m [u8]) -> Option<(Schema<'m>, &'m [[u8; 12]])> {
        let mut rest = bytes.get(HEADER..)?;
        let [rows, pool, steps] = self.sizes.map(|size| rest.split_off(..size as usize));
        Some((Schema::from_parts(rows?.as_chunks().0, pool?, self.root), steps?.as_chunks().0))
    }
}
