//! All that the logger decides, with no I/O.
//!
//! Blocks follow one another through a single sector buffer. The file's length is only ever
//! committed at the end of a header or block, and a block that a commit follows is padded to the
//! end of its sector.

use super::{Config, LogError, Sector};
use crate::Error;
use crate::container::compress::Compressor;
use crate::container::{Block, Codec, Datum, SECTOR, SyncMarker, Window};
use core::hint::black_box;

const SECTOR_LEN: u32 = SECTOR as u32;
/// A header is compared in halves of the sector buffer: the file's in one, ours in the other.
const HALF: usize = SECTOR / 2;
/// So much is written before a commit that nobody asked for.
const COMMIT_EVERY: u32 = 64 << 10;

/// A call to make on the storage.
pub enum Request<'m> {
    OpenLast,
    Read(u32, &'m mut [u8]),
    Create,
    Write(u32, &'m Sector),
    Commit(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    OpenLast,
    ReadMarker,
    CompareHeader,
    /// Only a codec that cannot be padded continues inside a sector.
    ReadLastSector,
    Create,
    Header,
    Idle,
    Block,
    WriteLastSector,
    Commit,
    /// The file takes no more blocks.
    Finished,
}

#[derive(Debug)]
pub struct Machine<'a, C> {
    pub block: Block<'a>,
    /// The block is being written, and takes no more records.
    sealed: bool,
    step: Step,
    /// A commit follows the block that is being written.
    commit_next: bool,
    /// This file is new, and has no block yet.
    fresh: bool,
    /// The next block would make the file too large.
    full: bool,
    sector: &'a mut Sector,
    /// The offset in the file of `sector`.
    at: u32,
    /// The end of the last whole header or block.
    end: u32,
    committed: u32,
    /// The records between `committed` and `end`.
    uncommitted: u32,
    sync: SyncMarker,
    pub config: Config<'a, C>,
}

impl<'a, C: Compressor> Machine<'a, C> {
    const PADDED: bool = matches!(C::CODEC, Codec::Deflate);

    #[inline]
    pub fn new(config: Config<'a, C>, sector: &'a mut Sector, records: &'a mut [u8]) -> Self {
        Self {
            block: Block::new(&config.header, records),
            sealed: false,
            step: Step::OpenLast,
            commit_next: false,
            fresh: false,
            full: false,
            sector,
            at: 0,
            end: 0,
            committed: 0,
            uncommitted: 0,
            sync: [0; 16],
            config,
        }
    }

    /// Adds a record, or returns false if the block has to be written first.
    #[inline]
    pub fn push<D: Datum + ?Sized>(&mut self, datum: &D) -> Result<bool, Error> {
        if !self.sealed {
            match self.block.push(datum) {
                Ok(()) => return Ok(true),
                Err(error) if self.block.is_full(error) => self.seal(),
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    /// Has the next requests write the block.
    #[inline]
    pub fn seal(&mut self) {
        if !self.sealed && self.block.count() > 0 {
            self.config.codec.compress(self.block.data());
            self.sealed = true;
        }
    }

    /// Has the next requests start a file. All must be committed.
    pub fn rotate(&mut self) {
        if !self.fresh {
            self.step = Step::Create;
        }
    }

    /// What to do next. It stays the same until [`complete`](Self::complete) is told of success.
    #[inline]
    pub fn request(&mut self, flush: bool) -> Option<Request<'_>> {
        loop {
            self.step = match self.step {
                Step::OpenLast => return Some(Request::OpenLast),
                Step::ReadMarker => {
                    let offset = self.end - size_of::<SyncMarker>() as u32;
                    return Some(Request::Read(offset, &mut self.sync));
                }
                Step::CompareHeader => match self.render(HALF, self.at) {
                    len if len > self.end => Step::Create,
                    len if self.at < len => {
                        return Some(Request::Read(self.at, &mut self.sector[..HALF]));
                    }
                    _ => {
                        self.at = self.end - self.end % SECTOR_LEN;
                        if Self::PADDED { Step::Idle } else { Step::ReadLastSector }
                    }
                },
                Step::ReadLastSector => {
                    let used = (self.end % SECTOR_LEN) as usize;
                    return Some(Request::Read(self.at, &mut self.sector[..used]));
                }
                Step::Create => return Some(Request::Create),
                Step::Header | Step::Block => {
                    let (used, done) =
                        (self.end.saturating_sub(self.at), self.at.saturating_sub(self.end));
                    let end = self.end + self.render(used as usize, done);
                    if end - self.at >= SECTOR_LEN {
                        return Some(Request::Write(self.at, self.sector));
                    }
                    self.end = end;
                    if self.step == Step::Block {
                        self.uncommitted += self.block.count() as u32;
                        self.block.clear();
                        (self.sealed, self.fresh) = (false, false);
                    }
                    if self.commit_next { Step::WriteLastSector } else { Step::Idle }
                }
                Step::Idle if self.sealed => {
                    self.commit_next = flush || self.end - self.committed >= COMMIT_EVERY;
                    let room = self.config.max_file_size.saturating_sub(self.end);
                    self.full = !self.fresh && self.render(SECTOR, 0) > room;
                    if self.full { Step::WriteLastSector } else { Step::Block }
                }
                Step::Idle if flush && self.end != self.committed => Step::WriteLastSector,
                Step::WriteLastSector if self.end == self.committed => Step::Finished,
                Step::WriteLastSector if self.end == self.at => Step::Commit,
                Step::WriteLastSector => {
                    // `fill` would link `memset`, which is ten times the size of this loop.
                    self.sector[(self.end % SECTOR_LEN) as usize..].fill_with(|| black_box(0));
                    return Some(Request::Write(self.at, self.sector));
                }
                Step::Commit => return Some(Request::Commit(self.end)),
                Step::Finished if self.sealed => Step::Create,
                Step::Idle | Step::Finished => return None,
            };
        }
    }

    /// Takes the storage's answer: the length for `OpenLast`, and anything for the rest.
    #[inline]
    pub fn complete<E>(&mut self, reply: Result<u32, LogError<E>>) -> Result<(), LogError<E>> {
        match reply {
            Ok(len) => self.advance(len),
            Err(LogError::Replaced { .. }) => {
                self.step = Step::OpenLast;
                return Err(LogError::Replaced { lost: core::mem::take(&mut self.uncommitted) });
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    #[inline]
    fn advance(&mut self, len: u32) {
        self.step = match self.step {
            Step::OpenLast => {
                (self.at, self.end, self.committed) = (0, len, len);
                self.fresh = false;
                let continues = len >= SECTOR_LEN && !self.is_stuck_inside_sector();
                if continues { Step::ReadMarker } else { Step::Create }
            }
            // The header that ends with the file's last 16 bytes must be the file's header. That
            // proves the schema, the metadata, the codec and the tail at once.
            Step::ReadMarker => Step::CompareHeader,
            Step::CompareHeader => {
                let (theirs, ours) = self.sector.split_at(HALF);
                self.at += HALF as u32;
                if theirs.iter().eq(ours) { Step::CompareHeader } else { Step::Create }
            }
            Step::Create => {
                (self.at, self.end, self.committed) = (0, 0, 0);
                (self.fresh, self.full, self.commit_next) = (true, false, true);
                self.next_marker();
                Step::Header
            }
            Step::Header | Step::Block => {
                self.at += SECTOR_LEN;
                self.step
            }
            Step::WriteLastSector => Step::Commit,
            Step::Commit => {
                (self.committed, self.uncommitted) = (self.end, 0);
                if self.full || self.is_stuck_inside_sector() { Step::Finished } else { Step::Idle }
            }
            Step::ReadLastSector | Step::Idle | Step::Finished => Step::Idle,
        };
    }

    /// Whether going on would rewrite a sector that holds committed records.
    fn is_stuck_inside_sector(&self) -> bool {
        Self::PADDED && !self.end.is_multiple_of(SECTOR_LEN)
    }

    /// Puts the header or the block, less its first `skip` bytes, into the sector from `from` on.
    /// Returns its whole length.
    #[inline(never)]
    fn render(&mut self, from: usize, skip: u32) -> u32 {
        let mut out = Window::new(self.sector.get_mut(from..).unwrap_or_default(), skip as usize);
        if matches!(self.step, Step::Header | Step::CompareHeader) {
            self.config.header.write(C::CODEC, &self.sync, true, &mut out);
        } else {
            let align_from = self.commit_next.then_some(self.end as usize);
            self.block.write(&self.config.codec, &self.sync, align_from, &mut out);
        }
        out.total() as u32
    }

    /// Stirs the entropy, so that each file has another marker and a plain counter fills all of it.
    /// Each step can be undone, so none of it is lost.
    fn next_marker(&mut self) {
        let words = &mut self.config.entropy;
        for step in 0..48 {
            let stirred = (!words[(step + 3) % 4]).wrapping_mul(0x9e37_79b1).rotate_left(15);
            words[step % 4] = words[step % 4].wrapping_add(stirred);
            self.sync[step % 16] = words[step % 4] as u8;
        }
    }
}
