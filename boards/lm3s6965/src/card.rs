//! The SD card, on the PL022 SPI controller.

use core::convert::Infallible;

use embedded_hal::delay::DelayNs;
use embedded_hal::spi::{ErrorType, Operation, SpiDevice};
use embedded_sdmmc::SdCard;

use crate::{CLOCK_HZ, Register};

const FORMAT: Register = Register(0x4000_8000);
const CONTROL: Register = Register(0x4000_8004);
const DATA: Register = Register(0x4000_8008);
const STATUS: Register = Register(0x4000_800c);
const PRESCALER: Register = Register(0x4000_8010);
const EIGHT_BITS: u32 = 7;
const ENABLE: u32 = 1 << 1;
const RECEIVED: u32 = 1 << 2;

/// Pin 0 of port D selects the card when it is low. The address masks off the other pins.
const SELECT: Register = Register(0x4000_7004);
const PORT_D_OUTPUTS: Register = Register(0x4000_7400);

const READ_OCR: u8 = 0x40 | 58;
const WRITE_BLOCK: u8 = 0x40 | 24;
const START_OF_DATA: u8 = 0xfe;

/// The card's driver.
pub type Card = SdCard<Spi, Delay>;

/// The SPI bus with the card selected. It hides two ways in which QEMU's card is unlike real ones.
pub struct Spi {
    /// The last command, until what is odd about it has been dealt with.
    command: Option<u8>,
}

impl Spi {
    /// Sets up the bus, and gives the card on it.
    pub fn card() -> Card {
        PORT_D_OUTPUTS.write(1);
        // The display shares the pin, and lets go of the bus only when it sees an edge.
        SELECT.write(1);
        SELECT.write(0);
        FORMAT.write(EIGHT_BITS);
        PRESCALER.write(2);
        CONTROL.write(ENABLE);
        SdCard::new(Self { command: None }, Delay)
    }

    fn exchange(&mut self, byte: u8) -> u8 {
        // The card needs a pause before the data of a write.
        if self
            .command
            .take_if(|command| (*command, byte) == (WRITE_BLOCK, START_OF_DATA))
            .is_some()
        {
            clock(0xff);
        }
        let answer = clock(byte);
        // It claims to be still starting up when it is asked for its voltages.
        self.command.take_if(|command| (*command, answer) == (READ_OCR, 1)).map_or(answer, |_| 0)
    }
}

fn clock(byte: u8) -> u8 {
    DATA.write(byte.into());
    while STATUS.read() & RECEIVED == 0 {}
    DATA.read() as u8
}

impl ErrorType for Spi {
    type Error = Infallible;
}

impl SpiDevice for Spi {
    fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), Infallible> {
        for operation in operations {
            match operation {
                Operation::Write(bytes) => {
                    bytes.iter().for_each(|&byte| _ = clock(byte));
                    self.command = <&[u8; 6]>::try_from(*bytes).ok().map(|command| command[0]);
                }
                Operation::Read(bytes) => bytes.fill_with(|| self.exchange(0xff)),
                Operation::TransferInPlace(bytes) => {
                    bytes.iter_mut().for_each(|byte| *byte = self.exchange(*byte));
                }
                Operation::Transfer(read, write) => {
                    for index in 0..read.len().max(write.len()) {
                        let answer = self.exchange(write.get(index).copied().unwrap_or(0xff));
                        read.get_mut(index).into_iter().for_each(|byte| *byte = answer);
                    }
                }
                Operation::DelayNs(ns) => Delay.delay_ns(*ns),
            }
        }
        Ok(())
    }
}

/// Waits by counting cycles.
pub struct Delay;

impl DelayNs for Delay {
    fn delay_ns(&mut self, ns: u32) {
        cortex_m::asm::delay(ns.div_ceil(1_000_000_000 / CLOCK_HZ));
    }
}
