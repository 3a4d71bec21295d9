//! Receives one node's packets, and passes their records on to `avrolet listen`.
#![no_std]
#![no_main]

use avrolet::link::packet::Unpacker;
use avrolet::link::{Event, Learner, Sender, buffer_size};
use embassy_executor::Spawner;
use embassy_nrf::radio::ieee802154::Packet;
use embassy_nrf::uarte::UarteTx;
use embassy_time::{Duration, Instant};
use nrf52840::node::Temperature;
use nrf52840::{CATALOG, Irqs};

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let chip = nrf52840::init();
    let mut radio = nrf52840::radio(chip.RADIO);
    let mut uart = UarteTx::new(chip.UARTE0, Irqs, chip.P0_06, Default::default());

    let mut unpacker = Unpacker::new(Learner::new(CATALOG, [0; 2048]), [0; 512]);
    let mut sender = Sender::new(CATALOG, [0; buffer_size(Temperature::MAX_SIZE)]);
    let (mut packet, mut announced) = (Packet::new(), Instant::now());
    loop {
        if radio.receive(&mut packet).await.is_err() {
            continue;
        }
        let mut events = unpacker.receive(&packet);
        while let Some(event) = events.next() {
            match event {
                Event::Record(message) => match message.decode::<Temperature>() {
                    Ok(record) => defmt::unwrap!(sender.send_async(&mut uart, &record).await.ok()),
                    Err(error) => defmt::warn!("record: {}", error),
                },
                Event::Refused { reason, .. } => defmt::warn!("{}", reason),
                _ => {}
            }
        }
        if announced.elapsed() > Duration::from_secs(5) {
            defmt::info!("{}", unpacker.stats());
            sender.announce();
            announced = Instant::now();
        }
    }
}
