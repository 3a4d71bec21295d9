//! The open log: its data, and the directory entry that makes the data visible.

use super::Result;
use super::chain::{self, Chain, Place};
use super::directory::{self, Log, Slot};
use super::entry::{self, Entry, ShortName, TailNote};
use super::volume::Volume;
use crate::container::SECTOR;
use crate::log::{LogError, Sector};
use crate::wire::raw;
use embedded_sdmmc::BlockDevice;

#[derive(Debug, Default)]
pub struct File {
    chain: Chain,
    /// The number in the name and the place of the short entry, from just before that is written.
    name: Option<(u32, Slot)>,
    /// The length in the entry, or 0 while there is no entry.
    committed: u32,
    /// The length that was last to be committed. The card may have it though the write failed.
    attempted: u32,
    /// The end of the sectors that were written since the commit, and their checksum.
    written: u32,
    checksum: u32,
}

fn checksum(seed: u32, sector: &Sector) -> u32 {
    let words = sector.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    words.fold(seed, |sum, word| (sum ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13))
}

impl File {
    /// Opens a log, unless its chain is shorter than its length.
    pub fn open<D: BlockDevice>(volume: &mut Volume<D>, log: Log) -> Result<Option<Self>, D> {
        let short = log.short.read(volume)?;
        let note = TailNote::from_entry(&log.short.following().read(volume)?);
        let (first, len) =
            (entry::first_cluster(&short, volume.geometry.is_fat32()), entry::len(&short));
        if len == 0 || !volume.is_taken(first)? {
            return Ok(None);
        }
        let tail = if volume.is_taken(note.cluster)?
            && note == tail_note(volume, first, len, note.cluster)?
        {
            Some(Place { index: chain::index(volume, len - 1), cluster: note.cluster })
        } else {
            Chain::new(first, Place::default()).find(volume, len - 1)?
        };
        Ok(tail.map(|tail| {
            volume.search_from = tail.cluster;
            let (chain, name) = (Chain::new(first, tail), Some((log.number, log.short)));
            Self { chain, name, committed: len, attempted: len, written: 0, checksum: 0 }
        }))
    }

    pub fn len(&self) -> u32 {
        self.committed
    }

    pub fn number(&self) -> Option<u32> {
        self.name.filter(|_| self.committed > 0).map(|(number, _)| number)
    }

    pub fn read<D: BlockDevice>(
        &self,
        volume: &mut Volume<D>,
        mut offset: u32,
        mut buf: &mut [u8],
    ) -> Result<(), D> {
        while !buf.is_empty() {
            let sector = self.chain.find_sector(volume, offset)?.ok_or(LogError::Format)?;
            let from = &volume.read(sector)?[offset as usize % SECTOR..];
            let to = buf.split_off_mut(..from.len().min(buf.len())).unwrap_or_default();
            raw::copy(to, from);
            offset = offset.wrapping_add(to.len() as u32);
        }
        Ok(())
    }

    pub fn write<D: BlockDevice>(
        &mut self,
        volume: &mut Volume<D>,
        offset: u32,
        data: &Sector,
    ) -> Result<(), D> {
        let end = offset.checked_add(SECTOR as u32).ok_or(LogError::Full)?;
        self.chain.write(volume, offset, data)?;
        (self.written, self.checksum) = (end, checksum(self.checksum, data));
        Ok(())
    }

    /// Enters the file's clusters in the table, so that nothing else takes them.
    pub fn link<D: BlockDevice>(&mut self, volume: &mut Volume<D>) -> Result<(), D> {
        self.chain.link(volume)
    }

    /// One write of a directory sector sets the length, and for a new log both names too.
    pub fn commit<D: BlockDevice>(
        &mut self,
        volume: &mut Volume<D>,
        folder: &ShortName,
        len: u32,
        now: u32,
    ) -> Result<(), D> {
        let tail = self.chain.find(volume, len.saturating_sub(1))?.ok_or(LogError::Format)?;
        self.chain.link(volume)?;
        let (number, slot) = match self.name {
            Some(name) => name,
            None => new_name(volume, folder, now)?,
        };
        let (first, is_new) = (self.chain.first, self.name.is_none());
        let note = tail_note(volume, first, len, tail.cluster)?;
        if !is_new && !self.owns(&slot.read(volume)?, volume) {
            return Err(LogError::Replaced { lost: 0 });
        }
        (self.name, self.attempted) = (Some((number, slot)), len);
        volume.update(slot.sector, |sector| {
            if is_new && let [long, short, ..] = slot.preceding().entries(sector) {
                [*long, *short] = entry::new_log(number, first, now);
            }
            if let [short, rest @ ..] = slot.entries(sector) {
                entry::set_len(short, len, now);
                if let Some(spare) = rest.first_mut().filter(|spare| entry::is_free(spare)) {
                    *spare = note.to_entry();
                }
            }
        })?;
        self.chain.set_committed(tail);
        (self.committed, self.written, self.checksum) = (len, 0, 0);
        Ok(())
    }

    fn owns<D>(&self, short: &Entry, volume: &Volume<D>) -> bool {
        !entry::is_free(short)
            && entry::first_cluster(short, volume.geometry.is_fat32()) == self.chain.first
            && [self.committed, self.attempted].contains(&entry::len(short))
    }

    /// Whether the entry, the chain and every uncommitted sector are as they were left.
    pub fn is_intact<D: BlockDevice>(&mut self, volume: &mut Volume<D>) -> Result<bool, D> {
        if let Some((_, slot)) = self.name
            && !self.owns(&slot.read(volume)?, volume)
        {
            if self.committed > 0 {
                return Ok(false);
            }
            // The write that was to name the log did not happen.
            self.name = None;
        }
        let mut sum = 0;
        let start = self.committed - self.committed % SECTOR as u32;
        for offset in (start..self.written).step_by(SECTOR) {
            let Some(sector) = self.chain.find_sector(volume, offset)? else { return Ok(false) };
            sum = checksum(sum, volume.read(sector)?);
        }
        Ok(sum == self.checksum && self.chain.is_intact(volume)?)
    }
}

/// Whoever gets a cluster writes its first sector, so that shows whether the log still has it.
fn tail_note<D: BlockDevice>(
    volume: &mut Volume<D>,
    first: u32,
    len: u32,
    cluster: u32,
) -> Result<TailNote, D> {
    let sector = volume.read(volume.geometry.sector(cluster))?;
    Ok(TailNote { cluster, check: checksum(checksum(first, sector) ^ len, sector) })
}

fn new_name<D: BlockDevice>(
    volume: &mut Volume<D>,
    folder: &ShortName,
    now: u32,
) -> Result<(u32, Slot), D> {
    let folder = directory::make_folder(volume, folder, now)?;
    let listing = directory::list(volume, folder)?;
    if listing.highest >= entry::MAX_NUMBER {
        return Err(LogError::Full);
    }
    Ok((listing.highest + 1, listing.space.make_room(volume)?.following()))
}
