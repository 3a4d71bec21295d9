//! What the RPC cases share: the demo's server, and a port in memory.

#[path = "../../lm3s6965/src/bin/rpc/sensor.rs"]
mod sensor;

use avrolet::rpc::{Framing, Peer, Server};
pub use demo::{Device, DeviceServer};
use embedded_io::{ErrorKind, ErrorType, Read, Write};
pub use sensor::Sensor;

avrolet::include_schemas!("rpc.rs");

/// Reads from one slice, and writes to another.
pub struct Port<'a> {
    pub input: &'a [u8],
    pub output: &'a mut [u8],
}

impl ErrorType for Port<'_> {
    type Error = ErrorKind;
}

impl Read for Port<'_> {
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, ErrorKind> {
        let front = self.input.split_off(..buf.len().min(self.input.len())).unwrap_or_default();
        buf.iter_mut().zip(front).for_each(|(to, from)| *to = *from);
        Ok(front.len())
    }
}

impl Write for Port<'_> {
    fn write(&mut self, buf: &[u8]) -> Result<usize, ErrorKind> {
        let front = self.output.split_off_mut(..buf.len()).ok_or(ErrorKind::WriteZero)?;
        front.copy_from_slice(buf);
        Ok(buf.len())
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// A whole server, for a program that is measured by its size.
#[allow(dead_code, reason = "the case that counts instructions has no use for it")]
pub fn serve(framing: impl Framing, peer: impl Peer<'static>) {
    let [request, response] = [(); 2].map(|()| &mut **bench::unknown::<&mut [u8]>());
    let mut server = Server::new(Device::PROTOCOL, framing, peer, request, response);
    let (port, sensor) = (bench::unknown::<Port<'_>>(), bench::unknown::<Sensor>());
    while server.serve(port, |call| sensor.dispatch(call)).is_ok() {}
}
