//! The plain bytes of a block, in a buffer that may be smaller than they are.

use super::decompress::{Decompressor, copy};
use super::{Codec, Fault};
use crate::bytes::move_to_front;

/// The buffer holds what has been taken, which a codec may still refer to, and then what has not.
pub struct Unpacker<'a> {
    buffer: &'a mut [u8],
    taken: usize,
    len: usize,
    /// For deflate and snappy.
    decompressors: [Option<&'a mut dyn Decompressor>; 2],
    pub codec: Codec,
}

impl<'a> Unpacker<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, taken: 0, len: 0, decompressors: [None, None], codec: Codec::Null }
    }

    pub fn add(&mut self, decompressor: &'a mut dyn Decompressor) {
        let slot = usize::from(decompressor.codec() != Codec::Deflate);
        self.decompressors[slot] = Some(decompressor);
    }

    pub fn is_supported(&mut self) -> bool {
        self.codec == Codec::Null || find(&mut self.decompressors, self.codec).is_some()
    }

    pub fn clear(&mut self) {
        (self.taken, self.len) = (0, 0);
        if let Some(decompressor) = find(&mut self.decompressors, self.codec) {
            decompressor.begin();
        }
    }

    /// Adds bytes as they are. It leaves input only when the buffer is full.
    pub fn store(&mut self, input: &mut &[u8]) {
        copy(input, self.buffer, &mut self.len, usize::MAX);
    }

    /// Adds a piece of the block's data. It leaves input only when the buffer is full.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<(), Fault> {
        match find(&mut self.decompressors, self.codec) {
            Some(decompressor) => decompressor.feed(input, self.buffer, &mut self.len)?,
            None => self.store(input),
        }
        Ok(())
    }

    /// After the block's last piece, says whether all is out. If not, the buffer is full.
    pub fn finish(&mut self) -> Result<bool, Fault> {
        self.feed(&mut &[][..])?;
        let Some(decompressor) = find(&mut self.decompressors, self.codec) else { return Ok(true) };
        let done = decompressor.is_done(self.buffer.get(..self.len).unwrap_or_default())?;
        if done || self.len == self.buffer.len() { Ok(done) } else { Err(Fault::Compression) }
    }

    /// What has not been taken.
    pub fn rest(&self) -> &[u8] {
        self.buffer.get(self.taken..self.len).unwrap_or_default()
    }

    pub fn take(&mut self, len: usize) {
        self.taken += len;
    }

    /// The last `len` bytes that were taken.
    pub fn taken(&self, len: usize) -> &[u8] {
        self.buffer.get(self.taken.wrapping_sub(len)..self.taken).unwrap_or_default()
    }

    /// How much the codec needs to have kept. It is an error if that leaves no room to go on.
    pub fn history(&mut self) -> Result<usize, Fault> {
        let decompressor = find(&mut self.decompressors, self.codec);
        match decompressor.map_or(Some(0), |it| it.history()).unwrap_or(self.buffer.len()) {
            history if history < self.buffer.len() => Ok(history),
            history => Err(Fault::too_small(history + 1)),
        }
    }

    /// Makes room in a full buffer.
    pub fn slide(&mut self) -> Result<(), Fault> {
        let stale = self.taken.min(self.len.saturating_sub(self.history()?));
        if stale == 0 {
            return Err(Fault::too_small(self.buffer.len() + 1));
        }
        move_to_front(self.buffer, stale);
        (self.taken, self.len) = (self.taken - stale, self.len - stale);
        Ok(())
    }
}

fn find<'s, 'a>(
    decompressors: &'s mut [Option<&'a mut dyn Decompressor>],
    codec: Codec,
) -> Option<&'s mut &'a mut dyn Decompressor> {
    decompressors.iter_mut().flatten().find(|it| it.codec() == codec)
}
