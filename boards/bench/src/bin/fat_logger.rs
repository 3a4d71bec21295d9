//! The `imu` logger on FAT, without the card's driver.
//!
//! flash m4-s
#![no_std]
#![no_main]

use core::fmt;
use core::hint::black_box;

use avrolet::container::Header;
use avrolet::log::{Config, FatStorage, Logger, NoClock};
use bench::unknown;
use embedded_sdmmc::{Block, BlockCount, BlockDevice, BlockIdx};
use sensors::Imu;

struct NoCard;

impl BlockDevice for NoCard {
    type Error = fmt::Error;

    fn read(&self, blocks: &mut [Block], start: BlockIdx) -> fmt::Result {
        black_box((Ok(()), blocks, start)).0
    }

    fn write(&self, blocks: &[Block], start: BlockIdx) -> fmt::Result {
        black_box((Ok(()), blocks, start)).0
    }

    fn num_blocks(&self) -> Result<BlockCount, fmt::Error> {
        *unknown()
    }
}

bench::program!(|| -> Option<()> {
    let config = Config::new(Header::of::<Imu>(), *unknown());
    let storage = FatStorage::new(NoCard, NoClock);
    let mut log = Logger::new(storage, config, unknown::<[u8; 2560]>()).ok()?;
    loop {
        log.append(unknown::<Imu>()).and_then(|()| log.flush()).ok()?;
    }
});
