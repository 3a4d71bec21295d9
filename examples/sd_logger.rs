//! Logs a simulated IMU to the image of an SD card, loses power, boots again, and reads it all back.
//!
//! `cargo run --release --example sd_logger`

use std::error::Error;
use std::fs;
use std::ops::Range;
use std::path::Path;

use avrolet::Record;
use avrolet::container::{FileReader, FileRecords, Header};
use avrolet::log::{Config, FatStorage, Logger, NoClock};
use avrolet_card::{Card, Format};
use sensors::{Imu, Sample};

/// What firmware does. There, `card` is an `embedded_sdmmc::SdCard`.
fn boot(card: Card, samples: Range<u32>) -> Result<(), Box<dyn Error>> {
    let header = Header::of::<Imu>().with_metadata(&[("device", "imu-7"), ("firmware", "1.0")])?;
    let config = Config::new(header, fastrand::u128(..).to_le_bytes());
    let mut buffer = [0; 512 + 2048];
    let mut log = Logger::new(FatStorage::new(card, NoClock), config, &mut buffer)?;
    for index in samples {
        log.append(&Imu::sample(index))?;
        if index % 1000 == 999 {
            log.flush()?;
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let card = Format::FAT16.card();
    boot(card.clone(), 0..5_400)?;
    println!("The first boot flushed 5,000 records, and lost power 400 records later.");
    boot(card.clone(), 5_000..10_000)?;
    println!("The second boot continued the log with 5,000 more.");

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/sd_logger");
    fs::create_dir_all(folder.join("LOGS"))?;
    card.save(&folder.join("card.img"))?;
    println!("The card is {}", folder.join("card.img").display());

    let mut count = 0;
    for (path, bytes) in card.files() {
        let mut records = FileRecords::new(FileReader::new(&bytes[..])?, Imu::SCHEMA)?;
        while let Some(datum) = records.next_datum()? {
            assert_eq!(Imu::decode(datum)?, Imu::sample(count));
            count += 1;
        }
        fs::write(folder.join(&path), &bytes)?;
        println!(
            "It holds {path} ({} bytes), copied to {}",
            bytes.len(),
            folder.join(&path).display()
        );
    }
    assert_eq!(count, 10_000);
    println!("All {count} records read back with the right values.");
    Ok(())
}
