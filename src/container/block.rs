//! The block writer.

use super::compress::{Compressor, Stored};
use super::window::padding;
use super::{Codec, Datum, Header, SyncMarker, Window};
use crate::{Error, ErrorKind};

/// Records that are gathered in a caller's buffer, to be written as one block.
#[derive(Debug, Default)]
pub struct Block<'a> {
    buf: &'a mut [u8],
    len: usize,
    tag: u32,
    count: u16,
}

impl<'a> Block<'a> {
    /// An empty block for the file that has this header.
    pub const fn new(header: &Header<'_>, buf: &'a mut [u8]) -> Self {
        Self { buf, len: 0, tag: header.tag(), count: 0 }
    }

    /// Adds a record. On any error the block is as it was.
    ///
    /// For a full block the error is [`ErrorKind::BufferTooSmall`], with the size of the record.
    /// A block is also full at 65,535 records. A generated type of another schema than the
    /// header's is an [`ErrorKind::Mismatch`].
    #[inline]
    pub fn push<D: Datum + ?Sized>(&mut self, datum: &D) -> Result<(), Error> {
        if D::DIGEST.is_some_and(|digest| digest as u32 != self.tag) {
            return Err(Error::new(ErrorKind::Mismatch, 0));
        }
        let (Some(count), Some(free)) = (self.count.checked_add(1), self.buf.get_mut(self.len..))
        else {
            return Err(Error::too_small(0));
        };
        self.len += datum.encode_into(free)?;
        self.count = count;
        Ok(())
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
        self.buf.get(..self.len).unwrap_or_default()
    }

    /// Forgets the records.
    pub const fn clear(&mut self) {
        (self.len, self.count) = (0, 0);
    }

    /// Puts the block into a fresh window, after `codec` has compressed its [`data`](Self::data).
    /// An empty block puts nothing, since Java would stop reading at it.
    ///
    /// With `align_from`, the block's offset in the file, a deflate block is padded to end on a
    /// sector boundary. No other codec has room for padding.
    #[inline]
    pub fn write<C: Compressor>(
        &self,
        codec: &C,
        sync: &SyncMarker,
        align_from: Option<usize>,
        out: &mut Window<'_>,
    ) {
        if self.count == 0 {
            return;
        }
        let len = Window::measure(|out| codec.write(self.data(), out));
        out.put_len(self.count());
        let pad = match align_from {
            Some(start) if C::CODEC == Codec::Deflate => {
                padding(start.wrapping_add(out.total()), len)
            }
            _ => 0,
        };
        out.put_len(len + pad);
        Stored::pad(pad, out);
        codec.write(self.data(), out);
        out.put(sync);
    }
}
