//! Listing a directory, and finding room in it.

use super::Result;
use super::entry::{self, Entry, ShortName};
use super::volume::Volume;
use crate::log::{LogError, Sector};
use embedded_sdmmc::BlockDevice;

/// FAT allows a directory 65,536 entries. The bound also ends a chain that loops.
const MAX_SECTORS: u32 = 4096;
/// A log's long name, its short name and its tail note share a sector, to change in one write.
const ROOM: usize = 3;

/// The place of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub sector: u32,
    pub index: usize,
}

impl Slot {
    pub fn read<D: BlockDevice>(self, volume: &mut Volume<D>) -> Result<Entry, D> {
        let (entries, _) = volume.read(self.sector)?.as_chunks();
        Ok(entries.get(self.index).copied().unwrap_or_default())
    }

    /// The next place in the sector. Past its end, it reads as zeros.
    pub fn following(self) -> Self {
        Self { index: self.index + 1, ..self }
    }

    /// The place before, in the same sector.
    pub fn preceding(self) -> Self {
        Self { index: self.index.wrapping_sub(1), ..self }
    }

    /// The entries of `sector` from this one on.
    pub fn entries(self, sector: &mut Sector) -> &mut [Entry] {
        sector.as_chunks_mut().0.get_mut(self.index..).unwrap_or_default()
    }
}

/// What a pass over a directory has learnt about its free entries.
#[derive(Default)]
pub struct Space {
    room: Option<Slot>,
    /// The end mark, if it lies in an earlier sector than `room` and would hide what is put there.
    early_end: Option<Slot>,
    /// The last cluster, if the directory may grow behind it.
    grows_from: Option<u32>,
}

impl Space {
    /// Gives the first of three free entries in one sector.
    pub fn make_room<D: BlockDevice>(self, volume: &mut Volume<D>) -> Result<Slot, D> {
        let slot = match (self.room, self.grows_from) {
            (Some(slot), _) => slot,
            (None, Some(last)) => {
                let cluster = new_cluster(volume, last, |_| [[0; 32]; 2])?;
                Slot { sector: volume.geometry.sector(cluster), index: 0 }
            }
            (None, None) => return Err(LogError::Full),
        };
        if let Some(end) = self.early_end {
            volume.update(end.sector, |sector| {
                end.entries(sector).iter_mut().for_each(|entry| entry[0] = entry::DELETED);
            })?;
        }
        Ok(slot)
    }
}

/// Shows `each` every entry up to the end mark. Cluster 0 is the root directory of FAT16.
fn scan<D: BlockDevice>(
    volume: &mut Volume<D>,
    mut cluster: u32,
    each: &mut dyn FnMut(Slot, &Entry),
) -> Result<Space, D> {
    let (geometry, mut space, mut seen) = (volume.geometry, Space::default(), 0);
    loop {
        let sectors = match cluster {
            0 => geometry.root_area..geometry.data,
            _ => geometry.sector(cluster)..geometry.sector(cluster) + (1 << geometry.cluster_shift),
        };
        for sector in sectors {
            let (mut free, mut end) = (0, None);
            for (index, entry) in volume.read(sector)?.as_chunks().0.iter().enumerate() {
                let slot = Slot { sector, index };
                if entry[0] == entry::END {
                    end = end.or(Some(slot));
                } else if end.or(space.early_end).is_none() {
                    each(slot, entry);
                }
                free = if entry::is_free(entry) { free + 1 } else { 0 };
                if free == ROOM {
                    space.room = space.room.or(Some(Slot { sector, index: index + 1 - ROOM }));
                }
            }
            if space.room.is_some() && end.is_some() {
                return Ok(space);
            }
            space.early_end = space.early_end.or(end);
            seen += 1;
        }
        if cluster == 0 || seen >= MAX_SECTORS {
            return Ok(space);
        }
        match volume.next(cluster)? {
            Some(next) => cluster = next,
            None => return Ok(Space { grows_from: Some(cluster), ..space }),
        }
    }
}

/// Takes a cluster for a directory. It is cleared before anything leads to it.
fn new_cluster<D: BlockDevice>(
    volume: &mut Volume<D>,
    previous: u32,
    first_entries: impl FnOnce(u32) -> [Entry; 2],
) -> Result<u32, D> {
    let cluster = volume.find_free()?;
    let (start, entries) = (volume.geometry.sector(cluster), first_entries(cluster));
    volume.write(start, |sector| sector[..64].copy_from_slice(entries.as_flattened()))?;
    (1..1 << volume.geometry.cluster_shift).try_for_each(|i| volume.write(start + i, |_| {}))?;
    volume.link(previous, cluster..=cluster)?;
    Ok(cluster)
}

/// Looks in the root for a folder, and gives its cluster or else the root's free entries.
pub fn find_folder<D: BlockDevice>(
    volume: &mut Volume<D>,
    name: &ShortName,
) -> Result<core::result::Result<u32, Space>, D> {
    let (geometry, mut found) = (volume.geometry, None);
    let space = scan(volume, geometry.root_cluster, &mut |_, entry| {
        found = found.or(entry::has_name(entry, name).then_some(*entry));
    })?;
    let Some(found) = found else { return Ok(Err(space)) };
    let cluster = entry::first_cluster(&found, geometry.is_fat32());
    let sound = entry::attributes(&found) & entry::DIRECTORY != 0 && volume.is_taken(cluster)?;
    if sound { Ok(Ok(cluster)) } else { Err(LogError::Format) }
}

/// Finds a folder in the root, or makes it.
pub fn make_folder<D: BlockDevice>(
    volume: &mut Volume<D>,
    name: &ShortName,
    now: u32,
) -> Result<u32, D> {
    let slot = match find_folder(volume, name)? {
        Ok(cluster) => return Ok(cluster),
        Err(space) => space.make_room(volume)?,
    };
    let folder = |name, cluster| entry::new(name, entry::DIRECTORY, cluster, now);
    let dots = |cluster| [folder(b".          ", cluster), folder(b"..         ", 0)];
    let cluster = new_cluster(volume, 0, dots)?;
    volume.update(slot.sector, |sector| {
        if let [entry, ..] = slot.entries(sector) {
            *entry = folder(name, cluster);
        }
    })?;
    Ok(cluster)
}

/// A file with a log's name.
#[derive(Clone, Copy)]
pub struct Log {
    pub number: u32,
    pub long: Slot,
    pub short: Slot,
}

/// The logs in a folder.
#[derive(Default)]
pub struct Listing {
    /// The highest number in any name, also of what is no log.
    pub highest: u32,
    /// The log with that number, unless it is read-only.
    pub newest: Option<Log>,
    /// The log with the lowest number that is not read-only.
    pub oldest: Option<Log>,
    pub space: Space,
}

pub fn list<D: BlockDevice>(volume: &mut Volume<D>, folder: u32) -> Result<Listing, D> {
    let (mut listing, mut previous) = (Listing::default(), None);
    listing.space = scan(volume, folder, &mut |short, entry| {
        let named = entry::long_number(entry).map(|number| (number, short, *entry));
        let before = core::mem::replace(&mut previous, named);
        let attributes = entry::attributes(entry);
        if entry::is_free(entry) || attributes & entry::VOLUME_LABEL != 0 {
            return;
        }
        let log = before.filter(|(_, _, long)| entry::belongs_to(long, entry));
        let log = log.map(|(number, long, _)| Log { number, long, short });
        let number = log.map(|log| log.number).max(entry::short_number(entry));
        listing.highest = listing.highest.max(number.unwrap_or(0));
        if let Some(log) = log.filter(|_| attributes & (entry::READ_ONLY | entry::DIRECTORY) == 0) {
            listing.newest = listing.newest.filter(|old| old.number > log.number).or(Some(log));
            listing.oldest = listing.oldest.filter(|old| old.number < log.number).or(Some(log));
        }
    })?;
    listing.newest = listing.newest.filter(|log| log.number == listing.highest);
    Ok(listing)
}
