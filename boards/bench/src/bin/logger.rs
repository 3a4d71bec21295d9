//! The logger, over a storage that does nothing.
//!
//! speed m4-3,m0-3,m4-s,m0-s logger.append beats logger.encode mean 0.8 each 0.8
//! limit m4-3 logger.ram 128
//! show m4-3 logger.sampler_append
//! speed m4-3,m0-3,m4-s,m0-s logger.append_with_blocks beats postcard.encode_crc mean 1 each 1
//! limit m4-3 logger.framing_permille 50
//! show m4-3 logger.worst_append
//! show m4-3 logger.worst_append_deflate
//! show m4-3 logger.worst_append_snappy
//! show m4-3 logger.worst_append.stack
#![no_std]
#![no_main]

use core::hint::black_box;

use avrolet::container::Header;
use avrolet::container::compress::{Compressor, Deflate, Snappy};
use avrolet::log::{Config, LogError, Logger, Sampler, Sector, Storage};
use bench::sensors::Sample;
use bench::{BUFFER, Cost, Subject, VALUES, Workload, measure, report};

#[path = "../no_storage.rs"]
mod no_storage;
use no_storage::NoStorage;

const BLOCK: usize = 2048;
/// How many blocks are measured.
const BLOCKS: usize = 32;

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

bench::case!(|| bench::each_sensor!(case));

fn case<T: Subject + Sample>(work: &Workload<T>) {
    let config = || Config::new(Header::of::<T>(), [1; 16]);
    // No block closes in a buffer this large.
    let mut buffer = [0; VALUES * BUFFER / 8];
    let buffer = black_box(&mut buffer[..]);
    work.count("logger.encode", &work.values, |value| {
        black_box(value.encode(buffer).map_or(0, <[u8]>::len));
    });
    work.count("postcard.encode_crc", &work.values, |value| {
        black_box(postcard_1::to_slice_crc32(value, buffer, CRC.digest()).map_or(0, |it| it.len()));
    });
    let mut log = Logger::new(NoStorage, config(), buffer).unwrap();
    let log = black_box(&mut log);
    work.count("logger.append", &work.values, |value| {
        black_box(log.append(value).is_ok());
    });
    report("logger.ram", work.name, size_of_val(log) as f32);

    let (sampler, (sector, halves)) = (Sampler::new(), buffer.split_at_mut(512));
    let _drain = Logger::new(NoStorage, config(), sector).unwrap().connect(&sampler, halves);
    work.count("logger.sampler_append", &work.values, |value| {
        black_box(black_box(&sampler).append(value).is_ok());
    });
    assert!(sampler.dropped() == 0);

    let (closing, framing) = blocks::<T>(config());
    report("logger.framing_permille", work.name, 1000.0 * framing);
    let (mean, worst) = each_call::<T>(config(), &closing);
    report("logger.append_with_blocks", work.name, mean);
    report("logger.worst_append", work.name, worst.instructions);
    report("logger.worst_append.stack", work.name, worst.stack as f32);
    let (_, worst) = each_call::<T>(config().codec(Deflate::new(&mut [0; BLOCK])), &closing);
    report("logger.worst_append_deflate", work.name, worst.instructions);
    let mut out = [0; BLOCK];
    let (closing, _) = blocks::<T>(config().codec(Snappy::new(&mut out)));
    let (_, worst) = each_call::<T>(config().codec(Snappy::new(&mut out)), &closing);
    report("logger.worst_append_snappy", work.name, worst.instructions);
}

/// The index of each record whose `append` writes a block, and the share of those blocks' bytes
/// that is not records.
fn blocks<T: Subject + Sample>(config: Config<'_, impl Compressor>) -> ([u32; BLOCKS], f32) {
    let mut buffer = [0; 512 + BLOCK];
    let mut log = Logger::new(Length(0), config, &mut buffer).unwrap();
    log.open().unwrap();
    let (header, mut index) = (log.storage().0, 0);
    let closing = [(); BLOCKS].map(|()| {
        let before = log.storage().0;
        while log.storage().0 == before {
            log.append(&T::sample(index)).unwrap();
            index += 1;
        }
        index - 1
    });
    let records: usize = (0..index - 1).map(|it| T::sample(it).encoded_size().unwrap()).sum();
    (closing, 1.0 - records as f32 / (log.storage().0 - header) as f32)
}

/// The mean and the worst cost of a call.
fn each_call<T: Subject + Sample>(
    config: Config<'_, impl Compressor>,
    closing: &[u32],
) -> (f32, Cost) {
    let mut buffer = [0; 512 + BLOCK];
    let mut log = Logger::new(NoStorage, config, &mut buffer).unwrap();
    log.open().unwrap();
    let (mut worst, mut calls, mut total) = (Cost { instructions: 0.0, stack: 0 }, 0, 0.0);
    for &index in closing {
        // Measuring is slow, so the records between two blocks are measured together.
        let values: heapless::Vec<T, 128> = (calls..index).map(T::sample).collect();
        let last = T::sample(index);
        let plain = measure(1, |_| values.iter().for_each(|value| log.append(value).unwrap()));
        let cost = measure(1, |_| log.append(&last).unwrap());
        (calls, total) = (index + 1, total + plain.instructions + cost.instructions);
        worst.instructions = worst.instructions.max(cost.instructions);
        worst.stack = worst.stack.max(cost.stack);
    }
    (total / calls as f32, worst)
}

/// A storage that keeps nothing but the log's length.
struct Length(u32);

impl Storage for Length {
    type Error = ();

    fn open_last(&mut self) -> Result<u32, LogError<()>> {
        Ok(0)
    }

    fn read(&mut self, _: u32, _: &mut [u8]) -> Result<(), LogError<()>> {
        Err(LogError::Device(()))
    }

    fn create(&mut self) -> Result<(), LogError<()>> {
        Ok(())
    }

    fn write(&mut self, _: u32, _: &[Sector]) -> Result<(), LogError<()>> {
        Ok(())
    }

    fn commit(&mut self, _: u32, _: &[Sector], len: u32) -> Result<(), LogError<()>> {
        self.0 = len;
        Ok(())
    }
}
