//! UART0, a PL011, which is QEMU's first `-serial`.

use core::convert::Infallible;

use embedded_io::{ErrorType, Read, ReadReady, Write};

use crate::Register;

const DATA: Register = Register(0x4000_c000);
const FLAGS: Register = Register(0x4000_c018);
const BUSY: u32 = 1 << 3;
const RECEIVE_EMPTY: u32 = 1 << 4;
const TRANSMIT_FULL: u32 = 1 << 5;

/// UART0, polled. The emulator has it enabled from reset, and holds input back until it is read.
pub struct Uart;

impl ErrorType for Uart {
    type Error = Infallible;
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(FLAGS.read() & RECEIVE_EMPTY == 0)
    }
}

impl Read for Uart {
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, Infallible> {
        while !buf.is_empty() && !self.read_ready()? {}
        let mut len = 0;
        while len < buf.len() && self.read_ready()? {
            buf[len] = DATA.read() as u8;
            len += 1;
        }
        Ok(len)
    }
}

impl Write for Uart {
    fn write(&mut self, buf: &[u8]) -> Result<usize, Infallible> {
        for &byte in buf {
            while FLAGS.read() & TRANSMIT_FULL != 0 {}
            DATA.write(byte.into());
        }
        Ok(buf.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        while FLAGS.read() & BUSY != 0 {}
        Ok(())
    }
}
