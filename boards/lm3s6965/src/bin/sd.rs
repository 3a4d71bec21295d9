//! Samples a simulated IMU from a 1 kHz interrupt, and logs it to the SD card.
//!
//! `cargo xtask demo sd` runs it.
#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use avrolet::Record;
use avrolet::container::{Header, Item, Reader, io};
use avrolet::log::{Config, FatStorage, Logger, NoClock, Sampler};
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::{entry, exception};
use embedded_sdmmc::{Mode, VolumeIdx, VolumeManager};
use lm3s6965::demo::Settings;
use lm3s6965::{CLOCK_HZ, Card, Spi};
use sensors::{Imu, Sample};

/// Each boot has its own range of samples, so that a PC can tell which boot logged one.
const SAMPLES_PER_BOOT: u32 = 1_000_000;

static SAMPLER: Sampler = Sampler::new();
/// The index of the next sample, and of the first that is not wanted.
static NEXT: AtomicU32 = AtomicU32::new(0);
static END: AtomicU32 = AtomicU32::new(0);

#[exception]
fn SysTick() {
    let index = NEXT.load(Relaxed);
    if index < END.load(Relaxed) {
        // The sampler counts what it has to drop.
        let _ = SAMPLER.append(&Imu::sample(index));
        NEXT.store(index + 1, Relaxed);
    }
}

#[entry]
fn main() -> ! {
    let mut storage = FatStorage::new(Spi::card(), NoClock);
    let (boot, settings) = read_card(&mut storage);
    defmt::info!("boot {=u32}", boot);

    // This chip has no random generator. Add its serial number where there is one.
    let entropy = u128::from(boot).to_le_bytes();
    let header = Header::of::<Imu>().with_metadata(&[("device", "lm3s6965evb")]).unwrap();
    let config = Config::new(header, entropy).max_file_size(256 << 10);
    let sector = cortex_m::singleton!(: [u8; 512] = [0; _]).unwrap();
    let mut log = Logger::new(storage, config, sector).unwrap();
    log.open().unwrap();
    let mut log = log.connect(&SAMPLER, cortex_m::singleton!(: [u8; 2 * 4096] = [0; _]).unwrap());

    let first = boot * SAMPLES_PER_BOOT;
    let end = first + settings.records.cast_unsigned();
    NEXT.store(first, Relaxed);
    END.store(end, Relaxed);
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CLOCK_HZ / 1000 - 1);
    timer.enable_interrupt();
    timer.enable_counter();

    let mut flushed = first;
    while flushed < end {
        cortex_m::asm::wfi();
        let next = NEXT.load(Relaxed);
        if next - flushed >= settings.flush_every.cast_unsigned() || next == end {
            log.flush().unwrap();
            flushed = next;
            defmt::info!("flushed {=u32}", flushed - first);
        } else {
            log.drain().unwrap();
        }
    }
    defmt::info!("dropped {=u32}", SAMPLER.dropped());
    lm3s6965::exit(true)
}

/// Counts this boot, and reads the settings, which a PC may have written with another schema.
fn read_card(storage: &mut FatStorage<Card>) -> (u32, Settings) {
    let manager = VolumeManager::new(storage.lend().unwrap(), NoClock);
    let volume = manager.open_volume(VolumeIdx(0)).unwrap();
    let root = volume.open_root_dir().unwrap();

    let boots = root.open_file_in_dir("BOOTS.TXT", Mode::ReadWriteCreateOrAppend).unwrap();
    let boot = boots.length();
    boots.write(b"|").and_then(|()| boots.close()).unwrap();

    let file = root.open_file_in_dir("SETTINGS.AVR", Mode::ReadOnly).unwrap();
    let (mut memory, mut buffer) = ([0; 512], [0; 512]);
    let mut file = io::Reader::new(file, Reader::new(Settings::SCHEMA, &mut memory, &mut buffer));
    while file.next().unwrap().expect("the settings file has no record") != Item::Record {}
    (boot, Settings::decode(file.datum().unwrap()).unwrap())
}
