//! Streams a simulated IMU over the UART, and takes commands from it.
//!
//! `cargo xtask demo link` runs it.
#![no_std]
#![no_main]

use avrolet::link::{Catalog, Event, Learner, Receiver, Sender, buffer_size};
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::{entry, exception};
use embedded_io::{Read, ReadReady};
use lm3s6965::demo::{Rate, SetRate};
use lm3s6965::{CLOCK_HZ, Uart};
use sensors::{Imu, Sample};

const RECORDS: Catalog = avrolet::catalog![1 => Imu, 2 => Rate];
const COMMANDS: Catalog = avrolet::catalog![1 => SetRate];

/// It only ends the processor's sleep.
#[exception]
fn SysTick() {}

#[entry]
fn main() -> ! {
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CLOCK_HZ / 200 - 1);
    timer.enable_interrupt();
    timer.enable_counter();

    let mut sender = Sender::new(RECORDS, [0; buffer_size(Imu::MAX_SIZE)]);
    let mut receiver = Receiver::new(Learner::new(COMMANDS, [0; 1024]), [0; buffer_size(128)]);
    let mut index = 0u32;
    loop {
        cortex_m::asm::wfi();
        sender.send(&mut Uart, &Imu::sample(index)).unwrap();
        index = index.wrapping_add(1);

        let mut byte = [0];
        while Uart.read_ready() == Ok(true) && Uart.read(&mut byte) == Ok(1) {
            match receiver.push(byte[0]) {
                Some(Event::Record(message)) => {
                    let Ok(SetRate { hz }) = message.decode() else { continue };
                    let hz = hz.clamp(1, 2000);
                    timer.set_reload(CLOCK_HZ / hz.cast_unsigned() - 1);
                    sender.send(&mut Uart, &Rate { hz }).unwrap();
                }
                Some(Event::Request(request)) => sender.handle(request),
                _ => {}
            }
        }
    }
}
