//! A line in memory with a server at its far end, which runs whenever the client reads.

use std::collections::VecDeque;
use std::io;

use avrolet::rpc::{
    AnyVersion, Call, Client, Connection, Definition, Framing, Peer, PortError, Served, Server,
};

use crate::meters::Meter;

pub fn buffer(len: usize) -> &'static mut [u8] {
    vec![0; len].leak()
}

pub fn any_version() -> AnyVersion<'static> {
    AnyVersion::new(buffer(2048))
}

pub fn server<F: Framing>(protocol: Definition<'static>, framing: F) -> AnyServer<F> {
    Server::new(protocol, framing, any_version(), buffer(2048), buffer(1024))
}

pub fn client<F: Framing>(protocol: Definition<'static>, framing: F) -> AnyClient<F> {
    Client::new(protocol, framing, any_version(), buffer(4096), buffer(2048))
}

pub type AnyServer<F> = Server<'static, F, AnyVersion<'static>>;
pub type AnyClient<F> = Client<'static, F, AnyVersion<'static>>;

/// One end of a line. It times out when it has nothing to read, and when `budget` is spent.
pub struct End {
    pub incoming: VecDeque<u8>,
    unflushed: Vec<u8>,
    pub outgoing: Vec<u8>,
    /// The most bytes that one read or write moves.
    pub chunk: usize,
    /// How many more bytes it moves.
    pub budget: usize,
}

impl Default for End {
    fn default() -> Self {
        let (incoming, unflushed, outgoing) = Default::default();
        Self { incoming, unflushed, outgoing, chunk: usize::MAX, budget: usize::MAX }
    }
}

impl End {
    fn allow(&mut self, len: usize) -> io::Result<usize> {
        let len = len.min(self.chunk).min(self.budget);
        self.budget -= len;
        if len == 0 { Err(io::ErrorKind::TimedOut.into()) } else { Ok(len) }
    }
}

impl io::Read for End {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let len = self.allow(buf.len().min(self.incoming.len()))?;
        self.incoming.read_exact(&mut buf[..len]).map(|()| len)
    }
}

impl io::Write for End {
    fn write(&mut self, buf: &[u8]) -> io::Result<usize> {
        let len = self.allow(buf.len())?;
        self.unflushed.write(&buf[..len])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.outgoing.append(&mut self.unflushed);
        Ok(())
    }
}

/// A port of `std` as a blocking one and as an async one, which is pending where that times out.
pub struct Port<T>(pub T);

impl<T> embedded_io::ErrorType for Port<T> {
    type Error = embedded_io::ErrorKind;
}

fn kind(error: io::Error) -> embedded_io::ErrorKind {
    error.kind().into()
}

impl<T: io::Read> embedded_io::Read for Port<T> {
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, Self::Error> {
        self.0.read(buf).map_err(kind)
    }
}

impl<T: io::Write> embedded_io::Write for Port<T> {
    fn write(&mut self, buf: &[u8]) -> Result<usize, Self::Error> {
        self.0.write(buf).map_err(kind)
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        self.0.flush().map_err(kind)
    }
}

async fn pending_on_time_out<T>(result: io::Result<T>) -> Result<T, embedded_io::ErrorKind> {
    match result.map_err(kind) {
        Err(embedded_io::ErrorKind::TimedOut) => std::future::pending().await,
        result => result,
    }
}

impl<T: io::Read> embedded_io_async::Read for Port<T> {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, Self::Error> {
        pending_on_time_out(self.0.read(buf)).await
    }
}

impl<T: io::Write> embedded_io_async::Write for Port<T> {
    async fn write(&mut self, buf: &[u8]) -> Result<usize, Self::Error> {
        pending_on_time_out(self.0.write(buf)).await
    }

    async fn flush(&mut self) -> Result<(), Self::Error> {
        pending_on_time_out(self.0.flush()).await
    }
}

type Noise = Box<dyn FnMut(&mut Vec<u8>)>;

pub struct Line<F, P> {
    pub near: End,
    pub far: Port<End>,
    pub server: Server<'static, F, P>,
    pub meter: Meter,
    pub dispatch: fn(&mut Meter, Call<'_>),
    pub served: Vec<Served>,
    /// Whether the server is too busy to look at its port.
    pub stalled: bool,
    pub noise: Noise,
}

pub type Joined<F, P, Q> = Connection<'static, F, P, Port<Line<F, Q>>>;

pub fn join<F: Framing, P: Peer<'static>, Q>(
    client: Client<'static, F, P>,
    server: Server<'static, F, Q>,
    dispatch: fn(&mut Meter, Call<'_>),
) -> Joined<F, P, Q> {
    let (near, far, meter, served) = Default::default();
    let noise = Box::new(|_: &mut _| {});
    let line =
        Line { near, far: Port(far), server, meter, dispatch, served, stalled: false, noise };
    Connection::new(client, Port(line))
}

impl<F: Framing, P: Peer<'static>> Line<F, P> {
    /// Lets the server answer all that it was sent, and gives the calls that it has run.
    pub fn run(&mut self) -> &[String] {
        pass(&mut self.near, &mut self.far.0, &mut self.noise);
        while !self.stalled {
            match self.server.serve(&mut self.far, |call| (self.dispatch)(&mut self.meter, call)) {
                Ok(served) => self.served.push(served),
                Err(PortError::OutOfStep) => self.served.push(Served::OutOfStep),
                Err(PortError::TimedOut) => break,
                Err(error) => panic!("{error}"),
            }
        }
        pass(&mut self.far.0, &mut self.near, &mut self.noise);
        &self.meter.ran
    }
}

fn pass(from: &mut End, to: &mut End, noise: &mut Noise) {
    if !from.outgoing.is_empty() {
        noise(&mut from.outgoing);
        to.incoming.extend(from.outgoing.drain(..));
    }
}

impl<F: Framing, P: Peer<'static>> io::Read for Line<F, P> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        self.run();
        self.near.read(buf)
    }
}

impl<F, P> io::Write for Line<F, P> {
    fn write(&mut self, buf: &[u8]) -> io::Result<usize> {
        self.near.write(buf)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.near.flush()
    }
}
