//! Reads the thermometer ten times a second, and sends a packet whenever one is full.
#![no_std]
#![no_main]

use avrolet::link::packet::Packer;
use defmt::unwrap;
use embassy_executor::Spawner;
use embassy_nrf::radio::ieee802154::{Packet, Radio};
use embassy_nrf::temp::Temp;
use embassy_time::{Duration, Instant, Ticker, Timer};
use nrf52840::node::Temperature;
use nrf52840::{CATALOG, Irqs};

const PAYLOAD: usize = Packet::CAPACITY as usize;

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let chip = nrf52840::init();
    let mut radio = nrf52840::radio(chip.RADIO);
    let mut thermometer = Temp::new(chip.TEMP, Irqs);

    let mut packer = Packer::new(CATALOG, [0; 512]);
    // A gateway with an older schema learns this one from here.
    packer.announce();
    let mut ticker = Ticker::every(Duration::from_millis(100));
    for count in 1u64.. {
        let celsius = thermometer.read().await.to_num();
        let uptime_ms = Instant::now().as_millis().cast_signed();
        unwrap!(packer.push(&Temperature { uptime_ms, celsius }));
        if count.is_multiple_of(600) {
            packer.announce();
        }
        while let Some(payload) = unwrap!(packer.next_packet(&mut [0; PAYLOAD])) {
            send(&mut radio, payload).await;
        }
        ticker.next().await;
    }
}

async fn send(radio: &mut Radio<'_>, payload: &[u8]) {
    let mut packet = Packet::new();
    packet.copy_from_slice(payload);
    // The pause lets the gateway pass the last packet on, and grows while the channel is in use.
    for pause in [30, 60, 120] {
        Timer::after_millis(pause).await;
        if radio.try_send(&mut packet).await.is_ok() {
            return;
        }
    }
    defmt::warn!("the channel is in use: a packet is dropped");
}
