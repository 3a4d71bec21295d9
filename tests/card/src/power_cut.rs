//! Cuts the power at every sector write of a run, and checks what is left.
//!
//! The logger is deterministic, so a run that is cut at its n-th write leaves the first n − 1
//! writes of the whole run, and some outcome of the n-th.

use std::collections::HashMap;
use std::fs;

use avrolet::container::compress::{Compressor, Deflate, Null, Snappy};
use avrolet::log::{Config, Logger, Sector};
use avrolet_test_support::{Oracle, root};
use fastrand::Rng;
use sensors::{Imu, Sample};

use crate::{Card, Files, Format, imu_config, imu_indices, imu_indices_by_java, storage};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Setting {
    Default,
    Deflate,
    Snappy,
    Null,
}

/// Both lists go round together, and every pair has come up after 20 runs.
const SETTINGS: [Setting; 5] =
    [Setting::Default, Setting::Deflate, Setting::Default, Setting::Snappy, Setting::Null];
const FORMATS: [Format; 4] = [Format::TINY, Format::SMALL_FAT32, Format::FAT16, Format::SDHC];

/// What was tried. Any fault is a panic.
#[derive(Debug, Default)]
pub struct Tally {
    /// All cuts.
    pub cuts: usize,
    /// Those with the default settings.
    pub default_cuts: usize,
    /// Those during the boot after another cut.
    pub second_cuts: usize,
    /// Those that left a sector zeroed or garbage.
    pub torn: usize,
    /// The different files that were seen, each of which Java read if it was there.
    pub files: usize,
}

/// Goes through seeded runs until there have been at least `cuts` cuts.
pub fn prove(seed: u64, cuts: usize, java: Option<&Oracle>) -> Tally {
    let mut proof = Proof {
        java,
        rng: Rng::with_seed(seed),
        setting: Setting::Default,
        next_index: 0,
        known: HashMap::new(),
        tally: Tally::default(),
    };
    // Free clusters hold a log with the very header and marker that the first new one will have.
    let old = Format::TINY.card();
    proof.boot(&old, 300);
    let stale = old.logs().swap_remove(0);
    for (format, setting) in FORMATS.into_iter().cycle().zip(SETTINGS.into_iter().cycle()) {
        if proof.tally.cuts >= cuts {
            break;
        }
        proof.setting = setting;
        let card = format.over(&stale);
        proof.use_on_pc(&card);
        proof.cut_everywhere(&card, false);
    }
    Tally { files: proof.known.len(), ..proof.tally }
}

struct Proof<'a> {
    java: Option<&'a Oracle>,
    rng: Rng,
    setting: Setting,
    /// No two boots log the same record.
    next_index: u32,
    /// The records of each file that has been read.
    known: HashMap<Vec<u8>, Vec<u32>>,
    tally: Tally,
}

/// What one boot did.
struct Run {
    indices: std::ops::Range<u32>,
    /// At each return of `flush`, the numbers of writes and of records so far.
    flushes: Vec<(usize, usize)>,
}

impl Proof<'_> {
    /// Adds files and deletes some, which leaves holes among the clusters and in the directories.
    fn use_on_pc(&mut self, card: &Card) {
        // Not the root: `fatfs` grows FAT32's without clearing the new cluster of its stale data.
        let folder = if self.rng.bool() { "LOGS" } else { "NOTES" };
        card.on_pc(|root| root.create_dir(folder).map(drop));
        let names =
            (0..self.rng.usize(1..7)).map(|i| format!("{folder}/note {i}.{}", self.next_index));
        let names: Vec<_> = names.collect();
        for name in &names {
            card.put_file(name, &vec![self.rng.u8(..); self.rng.usize(..1500)]);
        }
        for name in names.iter().step_by(2) {
            card.on_pc(|root| root.remove(name));
        }
    }

    fn boot(&mut self, card: &Card, records: u32) -> Run {
        let (config, mut out) = (imu_config().max_file_size(6000), [0; 1000]);
        match self.setting {
            Setting::Default => self.log(card, records, config),
            Setting::Deflate => self.log(card, records, config.codec(Deflate::new(&mut out))),
            Setting::Snappy => self.log(card, records, config.codec(Snappy::new(&mut out))),
            Setting::Null => self.log(card, records, config.codec(Null)),
        }
    }

    fn log<C: Compressor>(&mut self, card: &Card, records: u32, config: Config<C>) -> Run {
        let mut run = Run { indices: self.next_index..self.next_index + records, flushes: vec![] };
        self.next_index += records;
        let mut buffer = [0; 1500];
        let mut log = Logger::new(storage(card), config, &mut buffer).expect("a sector fits");
        log.open().expect("the logger opens");
        for (count, index) in (1..).zip(run.indices.clone()) {
            log.append(&Imu::sample(index)).expect("a record is taken");
            match self.rng.u32(..130) {
                0 => log.rotate().expect("the logger rotates"),
                roll if roll < 3 || index + 1 == run.indices.end => log.flush().expect("a flush"),
                _ => continue,
            }
            run.flushes.push((card.writes(), count));
        }
        run
    }

    fn cut_everywhere(&mut self, start: &Card, is_second: bool) {
        let (before, whole, card) = (start.files(), start.copy(), start.copy());
        let run = self.boot(&whole, if is_second { 80 } else { 900 });
        for (done, (index, new)) in whole.take_writes().enumerate() {
            let flushed = run.flushes.iter().rfind(|(writes, _)| *writes <= done);
            for left in self.outcomes(&card, index, new) {
                let cut = card.copy();
                cut.set(index, &left);
                self.tally.cuts += 1;
                self.tally.default_cuts += usize::from(self.setting == Setting::Default);
                self.tally.second_cuts += usize::from(is_second);
                self.check(&before, &cut, &run, flushed.map_or(0, |(_, records)| *records));
                self.go_on(&cut, is_second);
            }
            card.set(index, &new);
        }
    }

    /// What an interrupted write may leave. This is all that is assumed of a card.
    fn outcomes(&mut self, card: &Card, index: u32, new: Sector) -> Vec<Sector> {
        let mut outcomes = vec![card.get(index), new];
        // These two codecs write the last sector again after a flush, and so need it to be atomic.
        if !matches!(self.setting, Setting::Snappy | Setting::Null) && !card.is_metadata(index) {
            outcomes.extend([[0; 512], std::array::from_fn(|_| self.rng.u8(..))]);
            self.tally.torn += 2;
        }
        outcomes
    }

    /// Boots again after a cut, sometimes after a visit to a PC, and sometimes with more cuts.
    fn go_on(&mut self, card: &Card, is_second: bool) {
        if self.rng.u32(..10) == 0 {
            self.use_on_pc(card);
        }
        if !is_second && self.rng.u32(..60) == 0 {
            self.cut_everywhere(card, true);
        }
        let (before, card) = (card.files(), card.copy());
        let run = self.boot(&card, 45);
        self.check(&before, &card, &run, run.indices.len());
    }

    /// The card must hold what it held `before`, and then the run's records up to some point that
    /// is not before the flush.
    fn check(&mut self, before: &Files, card: &Card, run: &Run, flushed: usize) {
        let place = format!("cut {} with {:?}", self.tally.cuts, self.setting);
        let after = card.files();
        let last_log = before.keys().rfind(|path| is_log(path));
        for (path, old) in before {
            let new = after.get(path).unwrap_or_else(|| panic!("{place}: {path} is gone"));
            let kept = if Some(path) == last_log { new.starts_with(old) } else { new == old };
            assert!(kept, "{place}: {path} has changed");
        }
        for path in after.keys() {
            assert!(is_log(path) || before.contains_key(path), "{place}: {path} is no log");
        }
        let (old, new) = (self.records(before), self.records(&after));
        let added =
            new.strip_prefix(&old[..]).unwrap_or_else(|| panic!("{place}: records are lost"));
        assert!(added.len() >= flushed, "{place}: {} of {flushed} flushed records", added.len());
        let expected = run.indices.clone().take(added.len());
        assert!(expected.eq(added.iter().copied()), "{place}: records are invented or repeated");
    }

    fn records(&mut self, files: &Files) -> Vec<u32> {
        let mut records = Vec::new();
        for (_, bytes) in files.iter().filter(|(path, _)| is_log(path)) {
            if !self.known.contains_key(bytes) {
                self.known.insert(bytes.clone(), read(bytes, self.java));
            }
            records.extend(&self.known[bytes]);
        }
        records
    }
}

fn is_log(path: &str) -> bool {
    path.ends_with(".avro")
}

/// Java passes over some torn tails in silence, so our stricter reader has to agree with it.
fn read(file: &[u8], java: Option<&Oracle>) -> Vec<u32> {
    let indices = imu_indices(file);
    if let Some(java) = java {
        let folder = root().join("target/power-cut");
        let path = folder.join(format!("{}.avro", std::process::id()));
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, file)).expect("a file for Java");
        assert_eq!(imu_indices_by_java(java, &path), indices, "Java reads other records");
        fs::remove_file(path).expect("the file is ours");
    }
    indices
}
