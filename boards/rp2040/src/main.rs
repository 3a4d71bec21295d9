//! Logs readings to an SD card, streams them over the UART, and takes commands from it.
#![no_std]
#![no_main]

mod card;

use avrolet::link::{Catalog, Event, Learner, Receiver, Sender, buffer_size};
use embassy_executor::Spawner;
use embassy_futures::select::{Either3, select3};
use embassy_rp::adc::{self, Adc};
use embassy_rp::gpio::{Level, Output, Pull};
use embassy_rp::peripherals::UART0;
use embassy_rp::spi::Spi;
use embassy_rp::uart::{BufferedInterruptHandler, BufferedUart};
use embassy_time::{Duration, Instant, Ticker};
use {defmt_rtt as _, panic_probe as _};

use card::CardLog;
use pico::{Reading, SetPeriod};

avrolet::include_schemas!();

const READINGS: Catalog = avrolet::catalog![1 => Reading];
const COMMANDS: Catalog = avrolet::catalog![1 => SetPeriod];
/// The line carries about 500 readings a second.
const MIN_PERIOD_MS: i32 = 5;

embassy_rp::bind_interrupts!(struct Irqs {
    UART0_IRQ => BufferedInterruptHandler<UART0>;
});

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let chip = embassy_rp::init(Default::default());

    let mut adc = Adc::new_blocking(chip.ADC, adc::Config::default());
    let mut input = adc::Channel::new_pin(chip.PIN_26, Pull::None);
    let mut diode = adc::Channel::new_temp_sensor(chip.ADC_TEMP_SENSOR);
    let mut read = || {
        let mut millivolts = |channel| Ok(f32::from(adc.blocking_read(channel)?) * 3300.0 / 4096.0);
        Ok::<_, adc::Error>(Reading {
            uptime_ms: Instant::now().as_millis().cast_signed(),
            input_mv: millivolts(&mut input)? as i32,
            // The diode has 706 mV at 27 degrees, and loses 1.721 mV with each degree.
            chip_temp: 27.0 - (millivolts(&mut diode)? - 706.0) / 1.721,
        })
    };

    let bus =
        Spi::new_blocking(chip.SPI0, chip.PIN_18, chip.PIN_19, chip.PIN_16, Default::default());
    let mut block = [0; 4096];
    let mut card = CardLog::new(bus, Output::new(chip.PIN_17, Level::High), &mut block);
    card.flush();

    let (mut outgoing, mut incoming, config) = ([0; 1024], [0; 1024], Default::default());
    let mut uart = BufferedUart::new(
        chip.UART0,
        chip.PIN_0,
        chip.PIN_1,
        Irqs,
        &mut outgoing,
        &mut incoming,
        config,
    );
    let mut sender = Sender::new(READINGS, [0; buffer_size(Reading::MAX_SIZE)]);
    let mut receiver = Receiver::new(Learner::new(COMMANDS, [0; 2048]), [0; buffer_size(256)]);

    let mut sampling = Ticker::every(Duration::from_millis(100));
    let mut upkeep = Ticker::every(Duration::from_secs(5));
    loop {
        // The receiver keeps its place when a timer wins and its future is dropped.
        let next = select3(upkeep.next(), receiver.receive_async(&mut uart), sampling.next()).await;
        match next {
            Either3::First(()) => {
                card.flush();
                sender.announce();
            }
            Either3::Second(Ok(Event::Record(message))) => match message.decode() {
                Ok(SetPeriod { ms }) => {
                    defmt::info!("a reading every {} ms", ms.max(MIN_PERIOD_MS));
                    sampling = Ticker::every(Duration::from_millis(ms.max(MIN_PERIOD_MS) as u64));
                }
                Err(error) => defmt::warn!("command: {}", error),
            },
            Either3::Second(Ok(Event::Request(request))) => sender.handle(request),
            Either3::Second(Ok(Event::Refused { reason, .. })) => defmt::warn!("{}", reason),
            Either3::Second(Ok(_)) => {}
            Either3::Second(Err(_)) => defmt::warn!("the UART missed bytes"),
            Either3::Third(()) => {
                let Ok(reading) = read() else { continue };
                card.append(&reading);
                if sender.send_async(&mut uart, &reading).await.is_err() {
                    defmt::warn!("a reading was not sent");
                }
            }
        }
    }
}
