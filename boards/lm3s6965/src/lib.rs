//! Board support for QEMU's `lm3s6965evb`. Each demo is a file in src/bin.
//!
//! Firmware that uses this crate logs through defmt over semihosting, and a panic ends the
//! emulator with a failure. The drivers set up only what the emulator needs.
#![no_std]

mod card;
mod uart;

pub use card::{Card, Delay, Spi};
pub use uart::Uart;

use cortex_m_semihosting::debug;
use defmt_semihosting as _;

avrolet::include_schemas!();

/// The processor's clock after reset.
pub const CLOCK_HZ: u32 = 12_500_000;

/// Ends the emulator, which exits with 0 or 1.
pub fn exit(success: bool) -> ! {
    loop {
        debug::exit(if success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    defmt::error!("{}", defmt::Display2Format(info));
    exit(false)
}

#[cortex_m_rt::exception]
unsafe fn HardFault(frame: &cortex_m_rt::ExceptionFrame) -> ! {
    defmt::error!("hard fault at {=u32:#x}", frame.pc());
    exit(false)
}

/// A peripheral's register.
#[derive(Clone, Copy)]
struct Register(usize);

impl Register {
    fn read(self) -> u32 {
        // SAFETY: this crate makes registers only from addresses in the data sheet.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    fn write(self, value: u32) {
        // SAFETY: as above.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}
