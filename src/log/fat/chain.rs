//! The clusters of the open log.
//!
//! Data goes into clusters that the table still calls free, and they are linked at the commit. So
//! a commit costs the same for any size of cluster, and a power cut seldom strands any.

use super::Result;
use super::volume::Volume;
use crate::container::SECTOR;
use crate::log::{LogError, Sector};
use embedded_sdmmc::BlockDevice;

/// A cluster, and how many come before it in the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub index: u32,
    pub cluster: u32,
}

/// Neighbouring clusters that are in use but not yet in the table.
#[derive(Clone, Copy, Debug)]
struct Run {
    /// The cluster that they follow, or 0.
    previous: u32,
    first: u32,
    last: u32,
}

#[derive(Debug, Default)]
pub struct Chain {
    /// 0 while the file has no cluster.
    pub first: u32,
    /// The cluster of the last committed byte.
    committed: Place,
    /// The cluster that was last written to.
    tail: Place,
    run: Option<Run>,
}

/// How many clusters lie before the one that holds a byte.
pub fn index<D>(volume: &Volume<D>, offset: u32) -> u32 {
    (offset / SECTOR as u32) >> volume.geometry.cluster_shift
}

/// The sector of `cluster` that holds a byte.
fn sector<D>(volume: &Volume<D>, cluster: u32, offset: u32) -> u32 {
    let within = (offset / SECTOR as u32) & !(u32::MAX << volume.geometry.cluster_shift);
    volume.geometry.sector(cluster) + within
}

impl Chain {
    /// A chain that is in the table, with some place in it to search from.
    pub fn new(first: u32, known: Place) -> Self {
        Self { first, committed: known, tail: known, run: None }
    }

    fn next<D: BlockDevice>(&self, volume: &mut Volume<D>, cluster: u32) -> Result<Option<u32>, D> {
        match self.run {
            Some(run) if cluster == run.previous => Ok(Some(run.first)),
            Some(run) if (run.first..=run.last).contains(&cluster) => {
                Ok((cluster < run.last).then_some(cluster + 1))
            }
            _ => volume.next(cluster),
        }
    }

    /// The cluster that holds a byte, if the chain is that long.
    pub fn find<D: BlockDevice>(
        &self,
        volume: &mut Volume<D>,
        offset: u32,
    ) -> Result<Option<Place>, D> {
        let index = index(volume, offset);
        let known = [self.tail, self.committed].into_iter().find(|place| place.index <= index);
        let from = known.filter(|place| place.cluster != 0);
        let from = from.unwrap_or(Place { index: 0, cluster: self.first });
        let mut cluster = from.cluster;
        if cluster == 0 {
            return Ok(None);
        }
        for _ in from.index..index {
            let Some(next) = self.next(volume, cluster)? else { return Ok(None) };
            cluster = next;
        }
        Ok(Some(Place { index, cluster }))
    }

    /// The sector that holds a byte, if the chain is that long.
    pub fn find_sector<D: BlockDevice>(
        &self,
        volume: &mut Volume<D>,
        offset: u32,
    ) -> Result<Option<u32>, D> {
        Ok(self.find(volume, offset)?.map(|place| sector(volume, place.cluster, offset)))
    }

    /// Writes a sector. The chain grows by one cluster if it has to.
    pub fn write<D: BlockDevice>(
        &mut self,
        volume: &mut Volume<D>,
        offset: u32,
        data: &Sector,
    ) -> Result<(), D> {
        let index = index(volume, offset);
        let found = self.find(volume, offset)?;
        let cluster = match found {
            Some(place) => place.cluster,
            None if index == self.tail.index + u32::from(self.first != 0) => self.pick(volume)?,
            None => return Err(LogError::Format),
        };
        volume.write(sector(volume, cluster, offset), |sector| *sector = *data)?;
        // A cluster joins only once it holds data, which later proves that it is still ours.
        if found.is_none() {
            let new = Run { previous: self.tail.cluster, first: cluster, last: cluster };
            self.run = Some(Run { last: cluster, ..self.run.unwrap_or(new) });
        }
        if self.first == 0 {
            self.first = cluster;
        }
        self.tail = Place { index, cluster };
        Ok(())
    }

    /// A free cluster: the one behind the run, or else any, once the run is linked.
    fn pick<D: BlockDevice>(&mut self, volume: &mut Volume<D>) -> Result<u32, D> {
        if self.first != 0 {
            volume.search_from = self.tail.cluster + 1;
            if !volume.is_free(volume.search_from)? {
                self.link(volume)?;
            }
        }
        volume.find_free()
    }

    /// Enters all clusters in the table.
    pub fn link<D: BlockDevice>(&mut self, volume: &mut Volume<D>) -> Result<(), D> {
        if let Some(run) = self.run {
            volume.link(run.previous, run.first..=run.last)?;
        }
        self.run = None;
        Ok(())
    }

    pub fn set_committed(&mut self, place: Place) {
        self.committed = place;
    }

    /// Whether what was linked still is. A PC's disk check frees clusters past a file's length.
    pub fn is_intact<D: BlockDevice>(&self, volume: &mut Volume<D>) -> Result<bool, D> {
        let linked = self.run.map_or(self.tail.cluster, |run| run.previous);
        Ok(linked == 0 || volume.is_taken(linked)?)
    }
}
