//! A card as a PC sees it, through the `fatfs` crate, which shares no code with the logger.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicU32, Ordering};

use embedded_sdmmc::fat::Bpb;
use embedded_sdmmc::{Block, BlockDevice, BlockIdx};
use fatfs::{Dir, FatType, FileSystem, FormatVolumeOptions, FsOptions};

use crate::Card;

/// The contents of each file, by its path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The size and the layout of a card.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The size in MiB.
    pub mib: u32,
    /// The size of a cluster in bytes. With the size of the card, it decides on FAT16 or FAT32.
    pub cluster: u32,
}

impl Format {
    /// The first sector of the partition.
    pub const START: u32 = 2048;
    /// FAT16 with clusters of one sector, so that files and directories grow often.
    pub const TINY: Self = Self { mib: 4, cluster: 512 };
    /// FAT16 with clusters of 2 KiB.
    pub const FAT16: Self = Self { mib: 64, cluster: 2048 };
    /// FAT32 with clusters of one sector.
    pub const SMALL_FAT32: Self = Self { mib: 64, cluster: 512 };
    /// FAT32 as an SDHC card comes.
    pub const SDHC: Self = Self { mib: 4096, cluster: 32768 };

    /// A card with one empty partition.
    pub fn card(self) -> Card {
        self.over(&[])
    }

    /// As [`card`](Self::card), with repeats of `stale` in all free clusters.
    pub fn over(self, stale: &[u8]) -> Card {
        static SERIAL: AtomicU32 = AtomicU32::new(1);
        let card = Card::new(self.mib * 2048, stale);
        let fat32 = card.sectors() / (self.cluster / 512) > 66_000;
        let mut record = [0; 512];
        record[450] = if fat32 { 0x0c } else { 0x0e };
        record[454..458].copy_from_slice(&Self::START.to_le_bytes());
        record[458..462].copy_from_slice(&(card.sectors() - Self::START).to_le_bytes());
        record[510..].copy_from_slice(&[0x55, 0xaa]);
        card.set(0, &record);
        let options = FormatVolumeOptions::new()
            .bytes_per_cluster(self.cluster)
            .fat_type(if fat32 { FatType::Fat32 } else { FatType::Fat16 })
            .volume_label(*b"CARD       ")
            .volume_id(SERIAL.fetch_add(1, Ordering::Relaxed));
        fatfs::format_volume(Partition::new(&card), options).expect("a valid format");
        card.copy()
    }
}

/// The bytes of a card's partition.
pub struct Partition {
    card: Card,
    offset: u64,
    last_read: Option<(u32, Block)>,
}

impl Partition {
    fn new(card: &Card) -> Self {
        Self { card: card.clone(), offset: 0, last_read: None }
    }

    /// The present sector, and the part of it that `len` bytes from here on take.
    fn advance(&mut self, len: usize) -> (u32, std::ops::Range<usize>) {
        let (sector, start) = ((self.offset / 512) as u32, (self.offset % 512) as usize);
        let range = start..(start + len).min(512);
        self.offset += range.len() as u64;
        (Format::START + sector, range)
    }
}

impl Read for Partition {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let (sector, range) = self.advance(buf.len());
        self.last_read.take_if(|(last, _)| *last != sector);
        let (_, block) = self.last_read.get_or_insert_with(|| {
            let mut block = Block::new();
            self.card.read(std::slice::from_mut(&mut block), BlockIdx(sector)).expect("a read");
            (sector, block)
        });
        (&block[range]).read(buf)
    }
}

impl Write for Partition {
    fn write(&mut self, buf: &[u8]) -> io::Result<usize> {
        let (index, range) = self.advance(buf.len());
        let mut sector = self.card.get(index);
        let written = (&mut sector[range]).write(buf);
        self.card.set(index, &sector);
        self.last_read = None;
        written
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Partition {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let end = u64::from(self.card.sectors() - Format::START) * 512;
        self.offset = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::Current(by) => self.offset.wrapping_add_signed(by),
            SeekFrom::End(by) => end.wrapping_add_signed(by),
        };
        Ok(self.offset)
    }
}

fn visit(
    dir: &Dir<Partition>,
    path: &str,
    each: &mut dyn FnMut(String, &fatfs::DirEntry<Partition>),
) {
    for entry in dir.iter().map(|entry| entry.expect("a sound directory")) {
        let name = entry.file_name();
        if entry.is_file() {
            each(format!("{path}{name}"), &entry);
        } else if !name.starts_with('.') {
            visit(&entry.to_dir(), &format!("{path}{name}/"), each);
        }
    }
}

impl Card {
    /// Mounts the card for `job`, which gets the root directory.
    pub fn on_pc<T>(&self, job: impl FnOnce(Dir<Partition>) -> io::Result<T>) -> T {
        let system = FileSystem::new(Partition::new(self), FsOptions::new());
        job(system.expect("a sound file system").root_dir()).expect("the PC's job")
    }

    /// Writes a file, in a folder that exists.
    pub fn put_file(&self, path: &str, bytes: &[u8]) {
        self.on_pc(|root| {
            let mut file = root.create_file(path)?;
            file.truncate()?;
            file.write_all(bytes)
        });
    }

    /// Every file.
    pub fn files(&self) -> Files {
        let mut files = Files::new();
        self.on_pc(|root| {
            visit(&root, "", &mut |path, entry| {
                let mut bytes = vec![0; entry.len() as usize];
                entry.to_file().read_exact(&mut bytes).expect("a chain as long as its file");
                assert!(files.insert(path, bytes).is_none(), "two files have one name");
            });
            Ok(())
        });
        files
    }

    /// The contents of each `*.avro`, in the order of their names.
    pub fn logs(&self) -> Vec<Vec<u8>> {
        let logs = self.files().into_iter().filter(|(path, _)| path.ends_with(".avro"));
        logs.map(|(_, bytes)| bytes).collect()
    }

    /// Whether a sector lies before the clusters, or is read when the directories are listed.
    pub fn is_metadata(&self, sector: u32) -> bool {
        let boot = self.get(Format::START);
        let bpb = Bpb::create_from_bytes(&boot).expect("a boot sector");
        let tables = u32::from(bpb.num_fats()) * bpb.fat_size();
        let others = u32::from(bpb.reserved_block_count() + bpb.root_entries_count() / 16);
        self.take_reads();
        self.on_pc(|root| {
            visit(&root, "", &mut |_, _| {});
            Ok(())
        });
        sector < Format::START + tables + others || self.take_reads().contains(&sector)
    }
}
