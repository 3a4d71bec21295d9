//! The block writer, under the logger and both file writers.
//!
//! A block is its count of records, the size of its data, the data, and the file's marker. In
//! `deflate` data the checksum comes first, then any notes, any padding, and the records.

use super::accepted::Accepted;
use super::check::{self, Notes, WORD_LEN};
use super::compress::{Compressor, Stored};
use super::window::padding;
use super::{Codec, Header, SECTOR, SyncMarker, Window};
use crate::invariant::Invariant;
use crate::record::Datum;
use crate::{Error, ErrorKind};

const MARKER_LEN: usize = size_of::<SyncMarker>();
/// The most that a block's count and size take. Up to 8 KiB, two bytes hold each.
const LONG_START: usize = 3 + 4;
const SHORT_START: usize = 2 + 2;

/// Records that are gathered in a caller's buffer, to be written as one block.
#[derive(Debug)]
pub struct Block<'a> {
    buf: &'a mut [u8],
    len: usize,
    /// The block is full at this length. Only its first record may go beyond.
    limit: usize,
    accepted: &'a Accepted<'a>,
    count: u16,
    /// Whether the limit leaves room to lay the block out in its own buffer.
    fills_sectors: bool,
    /// `boot` and `dropped` are the block's [`Notes`], which would take more RAM as a struct.
    boot: bool,
    dropped: u32,
}

impl Default for Block<'_> {
    fn default() -> Self {
        Self::accepting(&Accepted::NONE, &mut [])
    }
}

impl<'a> Block<'a> {
    /// An empty block for the file that has this header.
    pub const fn new(header: &Header<'_>, buf: &'a mut [u8]) -> Self {
        Self::accepting(header.accepted(), buf)
    }

    #[inline]
    pub(super) const fn accepting(accepted: &'a Accepted<'a>, buf: &'a mut [u8]) -> Self {
        let (limit, fills_sectors) = (buf.len(), false);
        Self { buf, len: 0, limit, accepted, count: 0, fills_sectors, boot: false, dropped: 0 }
    }

    /// Adds a record. On any error the block is as it was.
    ///
    /// The error's [kind](crate::ErrorKind) is:
    ///
    /// - `BufferTooSmall`, with the record's size, for a block that is full or has 65,535 records;
    /// - `Mismatch` for a generated or derived type that has neither the header's schema nor that
    ///   of a branch of the header's union;
    /// - `Length` for a [`Datum`] that claims more bytes than it was given.
    #[inline(always)]
    pub fn push<D: Datum + ?Sized>(&mut self, datum: &D) -> Result<(), Error> {
        let mut start = self.len;
        if let Some(digest) = D::DIGEST.filter(|_| !self.accepted.takes_whole::<D>()) {
            match self.accepted.put_branch(digest, self.buf.get_mut(start..).or_broken()) {
                0 => return Err(Error::new(ErrorKind::Mismatch, 0)),
                index_len => start += index_len,
            }
        }
        let free = self.buf.get_mut(start..).ok_or(Error::too_small(start - self.len))?;
        let (len, is_written) = match datum.encode_into(free) {
            Ok(len) if len > free.len() => return Err(Error::new(ErrorKind::Length, 0)),
            Ok(len) => (len, true),
            Err(error) => (error.needed().ok_or(error)?, false),
        };
        let end = start.saturating_add(len);
        match self.count.checked_add(1) {
            // Only the first record may go beyond the limit.
            Some(count) if is_written && (end <= self.limit || count == 1) => {
                (self.len, self.count) = (end, count);
                Ok(())
            }
            _ => {
                core::hint::cold_path();
                Err(Error::too_small(end - self.len))
            }
        }
    }

    /// Whether the record that [`push`](Self::push) refused with `error` may fit once the block
    /// is cleared.
    #[inline]
    pub fn is_full(&self, error: Error) -> bool {
        self.count > 0 && error.needed().is_some_and(|needed| needed <= self.buf.len())
    }

    /// The number of records.
    pub const fn count(&self) -> usize {
        self.count as usize
    }

    /// The size of the buffer.
    pub const fn capacity(&self) -> usize {
        self.buf.len()
    }

    /// The records, one after another.
    #[inline]
    pub fn data(&self) -> &[u8] {
        self.buf.get(..self.len).or_broken()
    }

    /// Forgets the records.
    pub const fn clear(&mut self) {
        (self.len, self.count) = (0, 0);
    }

    /// Puts the block into a fresh window, after `codec` has compressed its [`data`](Self::data).
    /// An empty block puts nothing, since Java would stop reading at it.
    ///
    /// A deflate block gets a checksum. With `align_from`, the block's offset in the file, it is
    /// also padded to end on a sector boundary. No other codec has room for either.
    #[inline]
    pub fn write<C: Compressor>(
        &self,
        codec: &C,
        sync: &SyncMarker,
        align_from: Option<usize>,
        out: &mut Window<'_>,
    ) {
        if self.count > 0 {
            // Only the window that holds the start of the block pays for the checksum.
            let mut crc = 0;
            if C::CODEC == Codec::Deflate && out.keeps_any_of(LONG_START + WORD_LEN) {
                let start = align_from.map(|start| start.wrapping_add(out.total()));
                crc = self.put(codec, sync, start, None, &mut Window::new(&mut [], usize::MAX));
            }
            self.put(codec, sync, align_from, Some(crc), out);
        }
    }

    /// Puts the block as [`write`](Self::write) does, with `crc` for its checksum. That comes
    /// before the data that it covers, so it takes a first pass with `None`, which returns it.
    #[inline]
    pub(crate) fn put<C: Compressor>(
        &self,
        codec: &C,
        sync: &SyncMarker,
        align_from: Option<usize>,
        crc: Option<u32>,
        out: &mut Window<'_>,
    ) -> u32 {
        out.put_len(self.count());
        let len = Window::measure(|out| self.put_summed(codec, 0, out));
        let mut pad = 0;
        if C::CODEC == Codec::Deflate {
            if let Some(start) = align_from {
                pad = padding(start.wrapping_add(out.total()), WORD_LEN + len);
            }
            out.put_len(WORD_LEN + pad + len);
            check::put_checksum(crc.unwrap_or(0), self.count(), out);
            out.is_summing = crc.is_none();
        } else {
            out.put_len(len);
        }
        self.put_summed(codec, pad, out);
        out.is_summing = false;
        out.put(sync);
        out.crc
    }

    /// Puts the part of the data that the checksum covers.
    #[inline(never)]
    fn put_summed<C: Compressor>(&self, codec: &C, padding: usize, out: &mut Window<'_>) {
        if C::CODEC == Codec::Deflate {
            self.notes().put(out);
            Stored::pad(padding, out);
        }
        codec.write(self.data(), out);
    }
}

/// What the logger needs: notes, and blocks that go to a card in one write.
impl Block<'_> {
    /// Makes a deflate block count as full when, with these notes, it would fill the buffer's
    /// whole sectors.
    #[inline]
    pub(crate) fn fill_sectors<C: Compressor>(&mut self, notes: Notes) {
        self.fills_sectors = C::CODEC == Codec::Deflate;
        self.set_notes(notes);
    }

    /// Adds a record in the common case of [`push`](Self::push), with fewer checks around the
    /// encoder. If it returns `false`, the block is as it was, and the record is left to `push`.
    #[inline(always)]
    pub(crate) fn push_quickly<D: Datum + ?Sized>(&mut self, datum: &D) -> bool {
        if self.accepted.takes_whole::<D>()
            && let Some(count) = self.count.checked_add(1)
            && let Some(free) = self.buf.get_mut(self.len..)
            && let Some(len) = datum.encode_quickly_into(free)
            && self.len + len <= self.limit
        {
            (self.len, self.count) = (self.len + len, count);
            return true;
        }
        false
    }

    /// Whether the records take half of the room or more.
    #[cfg(feature = "critical-section")]
    pub(crate) fn is_half_full(&self) -> bool {
        self.count > 0 && self.len >= self.limit / 2
    }

    /// Takes no more records, however small, until the notes change.
    #[cfg(feature = "critical-section")]
    pub(crate) fn close(&mut self) {
        if self.fills_sectors {
            self.limit = 0;
        }
    }

    const fn notes(&self) -> Notes {
        Notes { boot: self.boot, dropped: self.dropped }
    }

    /// Replaces the notes, and leaves room for them if the block is not too full already.
    #[inline(never)]
    fn set_notes(&mut self, notes: Notes) {
        Notes { boot: self.boot, dropped: self.dropped } = notes;
        if self.fills_sectors {
            let room = (self.buf.len() / SECTOR).max(1) * SECTOR;
            let start = if room <= 8 << 10 { SHORT_START } else { LONG_START };
            let words = if notes == Notes::NONE { WORD_LEN } else { 2 * WORD_LEN };
            let framing = start + words + Stored::framing(room) + MARKER_LEN;
            self.limit = (room - framing).min(self.buf.len());
        }
    }

    #[inline]
    pub(crate) fn take_notes(&mut self) -> Notes {
        let notes = self.notes();
        self.set_notes(Notes::NONE);
        notes
    }

    #[inline]
    pub(crate) fn add_notes(&mut self, notes: Notes) {
        let dropped = self.dropped.saturating_add(notes.dropped);
        self.set_notes(Notes { boot: self.boot | notes.boot, dropped });
    }

    /// The first `len` bytes of the buffer, if it has that many.
    #[inline]
    pub(crate) fn sectors(&self, len: usize) -> Option<&[[u8; SECTOR]]> {
        Some(self.buf.get(..len)?.as_chunks().0)
    }

    /// Overwrites a sector of the buffer, in order to replace the records with the block that
    /// holds them.
    ///
    /// A record only ever moves towards the end of the buffer. So if the last sector is made first,
    /// each overwrites only records that have been moved already.
    #[inline]
    pub(crate) fn replace_sector(&mut self, offset: usize, sector: &[u8; SECTOR]) {
        if let Some(place) = self.buf.get_mut(offset..) {
            Window::new(place, 0).put(sector);
        }
    }

    /// Gets the records back out of a deflate block of `len` bytes that has replaced them. Where
    /// the codec has its own, compressed copy of them, this moves bytes that nobody reads.
    #[inline]
    pub(crate) fn restore_records(&mut self, len: usize) {
        Stored::extract(self.buf, len.wrapping_sub(MARKER_LEN), self.len);
    }
}
