//! Writing a long run of bytes through a short buffer.

use super::compress::Stored;
use super::crc::crc32;
use super::{SECTOR, SyncMarker};
use crate::wire::{raw, varint};

/// A sink that counts all that is put into it, and keeps one stretch.
///
/// A header or block is written in pieces by putting all of it into one window after another, so
/// the only state between pieces is an offset.
#[derive(Debug)]
pub struct Window<'a> {
    out: &'a mut [u8],
    skip: usize,
    total: usize,
    /// The CRC-32 of all that was put while `is_summing` was set.
    pub(super) crc: u32,
    pub(super) is_summing: bool,
}

impl<'a> Window<'a> {
    /// Drops the first `skip` bytes, and keeps as many of the next as fit in `out`.
    pub const fn new(out: &'a mut [u8], skip: usize) -> Self {
        Self { out, skip, total: 0, crc: 0, is_summing: false }
    }

    /// How many bytes have been put, kept or not.
    pub const fn total(&self) -> usize {
        self.total
    }

    /// How many bytes `put` puts.
    pub fn measure(put: impl FnOnce(&mut Window<'_>)) -> usize {
        let mut window = Window::new(&mut [], usize::MAX);
        put(&mut window);
        window.total
    }

    /// Puts bytes.
    #[inline(never)]
    pub fn put(&mut self, bytes: &[u8]) {
        if self.is_summing {
            self.crc = crc32(self.crc, bytes);
        }
        let first_kept = self.total.max(self.skip);
        let from = bytes.get(first_kept - self.total..);
        let to = self.out.get_mut(first_kept - self.skip..);
        if let (Some(from), Some(to)) = (from, to) {
            if cfg!(fast) {
                raw::copy_long(to, from);
            } else {
                raw::copy(to, from);
            }
        }
        self.total = self.total.wrapping_add(bytes.len());
    }

    /// Whether any of the next `len` bytes would be kept.
    #[inline]
    pub(super) fn keeps_any_of(&self, len: usize) -> bool {
        self.total.wrapping_add(len) > self.skip
            && self.total < self.skip.saturating_add(self.out.len())
    }

    /// Counts `len` bytes as put, if none of them would be kept or summed.
    #[inline]
    pub(super) fn pass_over(&mut self, len: usize) -> bool {
        let unseen = !self.keeps_any_of(len) && !self.is_summing;
        if unseen {
            self.total = self.total.wrapping_add(len);
        }
        unseen
    }

    /// Puts a length or a count. Avro calls these `long`, but allows none that an `int` cannot hold.
    #[inline(never)]
    pub(super) fn put_len(&mut self, len: usize) {
        varint::emit_len(len, |byte| self.put(&[byte]));
    }

    /// Puts an Avro `bytes`.
    #[inline(never)]
    pub(super) fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_len(bytes.len());
        self.put(bytes);
    }
}

/// How much padding makes a header or a block end on a sector boundary.
///
/// The padding is added to `len` bytes, which have their length before them and a sync marker behind.
/// `others` counts all other bytes from the start of the file up to that marker. Only amounts that
/// empty deflate blocks can make up are chosen.
#[inline(never)]
pub(super) fn padding(others: usize, len: usize) -> usize {
    let mut room = others.wrapping_add(size_of::<SyncMarker>()).wrapping_neg() % SECTOR;
    loop {
        // Where the prefix grows by a byte, no length fills the room exactly.
        let prefix = len_of_len(room);
        match room.checked_sub(prefix + len) {
            Some(pad) if len_of_len(len + pad) == prefix && Stored::can_pad(pad) => return pad,
            _ => room += SECTOR,
        }
    }
}

/// How many bytes a length takes. `wire::size` would link 64-bit arithmetic and a division.
fn len_of_len(len: usize) -> usize {
    let mut size = 0;
    varint::emit_len(len, |_| size += 1);
    size
}
