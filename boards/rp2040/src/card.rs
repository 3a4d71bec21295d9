//! The log on the SD card, which may be absent or be changed at any time.

use avrolet::container::Header;
use avrolet::log::{Config, FatStorage, LogError, Logger, NoClock};
use embassy_rp::clocks::RoscRng;
use embassy_rp::gpio::Output;
use embassy_rp::peripherals::SPI0;
use embassy_rp::spi::{Blocking, Spi};
use embassy_time::Delay;
use embedded_hal_bus::spi::ExclusiveDevice;
use embedded_sdmmc::sdcard::spi::AcquireOpts;
use embedded_sdmmc::{BlockDevice, SdCard};

use crate::pico::Reading;

/// A card starts at no more than 400 kHz.
const START_HZ: u32 = 400_000;
const WORK_HZ: u32 = 16_000_000;

type Bus = Spi<'static, SPI0, Blocking>;
type Card = SdCard<ExclusiveDevice<Bus, Output<'static>, Delay>, Delay>;

pub struct CardLog<'a> {
    log: Logger<'a, FatStorage<Card>>,
    is_ready: bool,
}

impl<'a> CardLog<'a> {
    pub fn new(bus: Bus, select: Output<'static>, buffer: &'a mut [u8]) -> Self {
        let Ok(device) = ExclusiveDevice::new(bus, select, Delay);
        // Each try at an empty slot holds up the readings.
        let options = AcquireOpts { acquire_retries: 2, ..AcquireOpts::default() };
        let storage = FatStorage::new(SdCard::new_with_options(device, Delay, options), NoClock);
        let mut entropy = [0; 16];
        RoscRng.fill_bytes(&mut entropy);
        let config = Config::new(Header::of::<Reading>(), entropy);
        Self { log: defmt::unwrap!(Logger::new(storage, config, buffer)), is_ready: false }
    }

    /// Adds a reading, if there is a card.
    pub fn append(&mut self, reading: &Reading) {
        if self.is_ready {
            let result = self.log.append(reading);
            self.check(result);
        }
    }

    /// Makes the readings safe from a power cut, or looks for a card.
    pub fn flush(&mut self) {
        let started = if self.is_ready { Ok(()) } else { self.start() };
        let result = started.and_then(|()| self.log.flush());
        self.check(result);
    }

    fn start(&mut self) -> Result<(), LogError<<Card as BlockDevice>::Error>> {
        let card = self.log.storage().device();
        card.mark_card_uninit();
        card.spi(|device| {
            device.bus_mut().set_frequency(START_HZ);
            // A card wakes on 74 clock cycles while it is not selected.
            device.bus_mut().blocking_write(&[0xFF; 10]).ok();
        });
        card.num_bytes().map_err(LogError::Device)?;
        card.spi(|device| device.bus_mut().set_frequency(WORK_HZ));
        self.log.open()
    }

    fn check(&mut self, result: Result<(), LogError<<Card as BlockDevice>::Error>>) {
        self.is_ready = result.is_ok();
        if let Err(error) = result {
            defmt::warn!("card: {}", defmt::Display2Format(&error));
        }
    }
}
