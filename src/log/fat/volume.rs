//! A FAT16 or FAT32 volume: its geometry, its sectors and its table of clusters.

use super::{Result, field, set_field};
use crate::container::SECTOR;
use crate::log::{LogError, Sector};
use core::{ops::RangeInclusive, slice};
use embedded_sdmmc::fat::InfoSector;
use embedded_sdmmc::{Block, BlockDevice, BlockIdx};

const FIRST_CLUSTER: u32 = 2;
pub const FREE: u32 = 0;
pub const END_OF_CHAIN: u32 = 0x0fff_ffff;

/// Where the parts of a volume are, in sectors from the start of the card.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    serial: u32,
    fat: u32,
    fat_len: u32,
    fat_copies: u32,
    /// FAT16's root directory lies between this and `data`.
    pub root_area: u32,
    pub data: u32,
    /// 0 on FAT16.
    pub root_cluster: u32,
    info: u32,
    last_cluster: u32,
    /// A cluster has 2 to this power sectors.
    pub cluster_shift: u32,
}

impl Geometry {
    /// Reads a boot sector. embedded-sdmmc's `Bpb` panics on one that is damaged.
    fn parse(boot: &Sector, start: u32) -> Option<Self> {
        let at = |offset, len| field(boot, offset, len);
        let or_long = |short, long| Some(at(short, 2)).filter(|&n| n > 0).unwrap_or(at(long, 4));
        let (per_cluster, reserved, fat_copies) = (at(13, 1), at(14, 2), at(16, 1));
        let (fat32, fat_len) = (at(22, 2) == 0, or_long(22, 36));
        let fat = start.checked_add(reserved)?;
        let root_area = fat.checked_add(fat_len.checked_mul(fat_copies)?)?;
        let data = root_area.checked_add(at(17, 2).div_ceil(16))?;
        let cluster_shift = per_cluster.checked_ilog2()?;
        let clusters = start.checked_add(or_long(19, 32))?.checked_sub(data)? >> cluster_shift;
        let geometry = Self {
            serial: at(if fat32 { 67 } else { 39 }, 4),
            fat,
            fat_len,
            fat_copies,
            root_area,
            data,
            root_cluster: if fat32 { at(44, 4) } else { 0 },
            info: if fat32 && at(48, 2) < reserved { start + at(48, 2) } else { start },
            last_cluster: clusters.checked_add(1)?,
            cluster_shift,
        };
        let kind_is_sound = if fat32 {
            // The version is 0, and the copies of the table are mirrors.
            let plain = at(42, 2) == 0 && at(40, 1) < 0x80;
            plain && clusters < 0x0fff_fff5 && geometry.has(geometry.root_cluster)
        } else {
            (4085..65525).contains(&clusters)
        };
        let sound = kind_is_sound
            && (at(11, 2), at(510, 2)) == (SECTOR as u32, 0xaa55)
            && per_cluster.is_power_of_two()
            && reserved.min(fat_copies) > 0
            && geometry.entry(geometry.last_cluster).0 - fat < fat_len;
        sound.then_some(geometry)
    }

    pub fn has(&self, cluster: u32) -> bool {
        (FIRST_CLUSTER..=self.last_cluster).contains(&cluster)
    }

    pub fn is_fat32(&self) -> bool {
        self.root_cluster != 0
    }

    /// The first sector of a cluster that the volume [`has`](Self::has).
    pub fn sector(&self, cluster: u32) -> u32 {
        self.data + ((cluster - FIRST_CLUSTER) << self.cluster_shift)
    }

    /// The sector, offset and length of a cluster's entry in the first table.
    fn entry(&self, cluster: u32) -> (u32, usize, usize) {
        let len = if self.is_fat32() { 4 } else { 2 };
        let offset = cluster * len;
        (self.fat.saturating_add(offset / SECTOR as u32), offset as usize % SECTOR, len as usize)
    }
}

/// A card, and a cache of one sector.
#[derive(Debug)]
pub struct Volume<D> {
    pub device: D,
    pub geometry: Geometry,
    /// Where the search for a free cluster starts.
    pub search_from: u32,
    buffer: Block,
    cached: Option<u32>,
}

impl<D: BlockDevice> Volume<D> {
    pub fn new(device: D) -> Self {
        let (geometry, buffer) = Default::default();
        Self { device, geometry, search_from: 0, buffer, cached: None }
    }

    /// Finds the first FAT volume: the whole card, or a partition of its master boot record.
    pub fn mount(&mut self) -> Result<(), D> {
        self.cached = None;
        let mut found = Geometry::parse(self.read(0)?, 0);
        for partition in [446, 462, 478, 494] {
            if found.is_none() {
                let record = self.read(0)?;
                let (kind, start) =
                    (field(record, partition + 4, 1), field(record, partition + 8, 4));
                if field(record, 510, 2) == 0xaa55 && matches!(kind, 4 | 6 | 0xb | 0xc | 0xe) {
                    found = Geometry::parse(self.read(start)?, start);
                }
            }
        }
        self.geometry = found.ok_or(LogError::Format)?;
        self.search_from = self.info()?.map_or(0, |info| field(info, 492, 4));
        Ok(())
    }

    fn info(&mut self) -> Result<Option<&Sector>, D> {
        let sector = self.read(self.geometry.info)?;
        Ok(InfoSector::create_from_bytes(sector).is_ok().then_some(sector))
    }

    pub fn read(&mut self, sector: u32) -> Result<&Sector, D> {
        if self.cached.take() != Some(sector) {
            let read = self.device.read(slice::from_mut(&mut self.buffer), BlockIdx(sector));
            read.map_err(LogError::Device)?;
        }
        self.cached = Some(sector);
        Ok(&self.buffer)
    }

    /// Writes a sector that `fill` makes from zeros.
    pub fn write(&mut self, sector: u32, fill: impl FnOnce(&mut Sector)) -> Result<(), D> {
        self.buffer.fill(0);
        fill(&mut self.buffer);
        self.store(sector)
    }

    /// Reads a sector, and writes it back with a change.
    pub fn update(&mut self, sector: u32, change: impl FnOnce(&mut Sector)) -> Result<(), D> {
        self.read(sector)?;
        change(&mut self.buffer);
        self.store(sector)
    }

    fn store(&mut self, sector: u32) -> Result<(), D> {
        self.cached = None;
        let written = self.device.write(slice::from_ref(&self.buffer), BlockIdx(sector));
        written.map_err(LogError::Device)?;
        self.cached = Some(sector);
        Ok(())
    }

    fn entry(&mut self, cluster: u32) -> Result<u32, D> {
        let (sector, offset, len) = self.geometry.entry(cluster);
        Ok(field(self.read(sector)?, offset, len) & END_OF_CHAIN)
    }

    pub fn is_free(&mut self, cluster: u32) -> Result<bool, D> {
        Ok(self.geometry.has(cluster) && self.entry(cluster)? == FREE)
    }

    pub fn is_taken(&mut self, cluster: u32) -> Result<bool, D> {
        Ok(self.geometry.has(cluster) && self.entry(cluster)? != FREE)
    }

    /// The cluster that follows in the chain.
    pub fn next(&mut self, cluster: u32) -> Result<Option<u32>, D> {
        let next = self.entry(cluster)?;
        Ok(self.is_taken(next)?.then_some(next))
    }

    /// Finds a free cluster, and does not take it.
    pub fn find_free(&mut self) -> Result<u32, D> {
        let end = self.geometry.last_cluster + 1;
        let from = self.search_from.max(FIRST_CLUSTER).min(end);
        for cluster in (from..end).chain(FIRST_CLUSTER..from) {
            if self.is_free(cluster)? {
                self.search_from = cluster;
                return Ok(cluster);
            }
        }
        Err(LogError::Full)
    }

    /// Chains `run` and hangs it behind `previous`, unless that is 0. It goes from the end to the
    /// start, so that after a power cut no chain leads to a free cluster.
    pub fn link(&mut self, previous: u32, run: RangeInclusive<u32>) -> Result<(), D> {
        let (first, last) = run.into_inner();
        let next = |cluster| match cluster {
            _ if cluster == previous => first,
            _ if cluster == last => END_OF_CHAIN,
            _ => cluster + 1,
        };
        if previous + 1 == first {
            return self.set(previous..=last, &next);
        }
        self.set(first..=last, &next)?;
        if previous == 0 { Ok(()) } else { self.set(previous..=previous, &next) }
    }

    /// Frees a chain, with one write for each stretch of neighbours in a sector of the table.
    pub fn free(&mut self, first: u32) -> Result<(), D> {
        let mut next = self.is_taken(first)?.then_some(first);
        while let Some(start) = next {
            let mut last = start;
            next = self.next(last)?;
            while next == Some(last + 1) {
                last += 1;
                next = self.next(last)?;
            }
            self.set(start..=last, &|_| FREE)?;
            // A damaged chain may lead back into what is free by now.
            next = next.filter(|next| !(start..=last).contains(next));
        }
        Ok(())
    }

    fn set(&mut self, run: RangeInclusive<u32>, value: &dyn Fn(u32) -> u32) -> Result<(), D> {
        // The count of free clusters cannot change together with the table, so it is set to
        // "unknown", and a PC counts again.
        if self.info()?.is_some_and(|info| field(info, 488, 4) != u32::MAX) {
            self.update(self.geometry.info, |info| set_field(info, 488, 4, u32::MAX))?;
        }
        let Geometry { fat_copies, fat_len, .. } = self.geometry;
        let first = *run.start();
        for cluster in run.rev() {
            let (sector, offset, len) = self.geometry.entry(cluster);
            let reserved_bits = field(self.read(sector)?, offset, len) & !END_OF_CHAIN;
            set_field(&mut self.buffer[..], offset, len, reserved_bits | value(cluster));
            if cluster == first || offset == 0 {
                (0..fat_copies).try_for_each(|copy| self.store(sector + copy * fat_len))?;
            }
        }
        Ok(())
    }
}
