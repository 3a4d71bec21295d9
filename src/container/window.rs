//! Writing a long run of bytes through a short buffer.

use super::{SECTOR, SyncMarker};
use crate::wire::{size, write};

/// A sink that counts all that is put into it, and keeps one stretch.
///
/// A header or block is written in pieces by putting all of it into one window after another, so
/// the only state between pieces is an offset.
#[derive(Debug)]
pub struct Window<'a> {
    out: &'a mut [u8],
    skip: usize,
    total: usize,
}

impl<'a> Window<'a> {
    /// Drops the first `skip` bytes, and keeps as many of the next as fit in `out`.
    pub const fn new(out: &'a mut [u8], skip: usize) -> Self {
        Self { out, skip, total: 0 }
    }

    /// How many bytes have been put, kept or not.
    pub const fn total(&self) -> usize {
        self.total
    }

    /// How many bytes `put` puts.
    pub fn measure(put: impl FnOnce(&mut Window<'_>)) -> usize {
        let mut window = Window::new(&mut [], 0);
        put(&mut window);
        window.total
    }

    /// Puts bytes.
    #[inline(never)]
    pub fn put(&mut self, bytes: &[u8]) {
        let from = bytes.get(self.skip.saturating_sub(self.total)..);
        let to = self.out.get_mut(self.total.saturating_sub(self.skip)..);
        if let (Some(from), Some(to)) = (from, to) {
            to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
        }
        self.total = self.total.wrapping_add(bytes.len());
    }

    /// Puts a length or a count.
    #[inline(never)]
    pub(super) fn put_len(&mut self, len: usize) {
        let mut bytes = [0; 10];
        let mut rest = &mut bytes[..];
        // Ten bytes hold any varint.
        let _ = write::len(&mut rest, len);
        let used = 10 - rest.len();
        self.put(bytes.get(..used).unwrap_or_default());
    }

    /// Puts an Avro `bytes`.
    #[inline(never)]
    pub(super) fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_len(bytes.len());
        self.put(bytes);
    }
}

/// The padding that makes `len` bytes end on a sector boundary, with their length before them and
/// `after` bytes and a sync marker behind. They start `start` bytes into the file.
///
/// Only amounts that [`Stored::pad`](super::compress::Stored) can spell are chosen.
#[inline(never)]
pub(super) fn padding(start: usize, len: usize, after: usize) -> usize {
    let around = start.wrapping_add(after + size_of::<SyncMarker>());
    let mut room = around.wrapping_neg() % SECTOR;
    loop {
        let prefix = size::long(room as i64);
        let padded = room.saturating_sub(prefix);
        match padded.checked_sub(len) {
            Some(pad) if size::bytes(padded) == room && pad >= 6 * (pad % 5) => return pad,
            _ => room += SECTOR,
        }
    }
}
