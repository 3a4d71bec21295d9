//! Answers Avro RPC calls on the UART, from a client with any version of the protocol.
//!
//! `cargo xtask demo rpc` runs it.
#![no_std]
#![no_main]

mod sensor;

use avrolet::rpc::{AnyVersion, Frames, Served, Server};
use cortex_m::singleton;
use lm3s6965::Uart;
use lm3s6965::demo::{self, Device, DeviceServer};
use sensor::Sensor;

#[cortex_m_rt::entry]
fn main() -> ! {
    // The first request of another version has the text of its protocol.
    let request = singleton!(: [u8; 1536] = [0; _]).unwrap();
    let response = singleton!(: [u8; 256] = [0; _]).unwrap();
    let peer = AnyVersion::new(singleton!(: [u8; 1024] = [0; _]).unwrap());
    let mut server = Server::new(Device::PROTOCOL, Frames::new(), peer, request, response);
    let mut sensor = Sensor::default();
    loop {
        if let Ok(Served::Error(error)) = server.serve(&mut Uart, |call| sensor.dispatch(call)) {
            defmt::warn!("refused: {}", error);
        }
    }
}
