//! A time limit for a blocking port.

use core::fmt;

use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write};

/// A port whose reads time out `limit` ticks after the last request went out, even if noise keeps
/// arriving. It polls the port.
///
/// The time runs from the first read after a flush or a time-out.
#[derive(Debug)]
pub struct Deadline<T, C> {
    /// The port.
    pub port: T,
    /// How many ticks of the clock a response may take.
    pub limit: u32,
    clock: C,
    started: Option<u32>,
}

impl<T, C: FnMut() -> u32> Deadline<T, C> {
    /// `clock` counts up in any unit, and may wrap from `u32::MAX` to 0.
    pub const fn new(port: T, clock: C, limit: u32) -> Self {
        Self { port, limit, clock, started: None }
    }
}

/// The error of a [`Deadline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum DeadlineError<E> {
    /// The time is up.
    TimedOut,
    /// The port's own error.
    Io(E),
}

impl<E: fmt::Display> fmt::Display for DeadlineError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TimedOut => f.write_str("timed out"),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl<E: core::error::Error> core::error::Error for DeadlineError<E> {}

impl<E: embedded_io::Error> embedded_io::Error for DeadlineError<E> {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::TimedOut => ErrorKind::TimedOut,
            Self::Io(error) => error.kind(),
        }
    }
}

impl<T: ErrorType, C> ErrorType for Deadline<T, C> {
    type Error = DeadlineError<T::Error>;
}

impl<T: Read + ReadReady, C: FnMut() -> u32> Read for Deadline<T, C> {
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, Self::Error> {
        loop {
            let now = (self.clock)();
            if now.wrapping_sub(*self.started.get_or_insert(now)) > self.limit {
                self.started = None;
                return Err(DeadlineError::TimedOut);
            }
            if buf.is_empty() || self.port.read_ready().map_err(DeadlineError::Io)? {
                return self.port.read(buf).map_err(DeadlineError::Io);
            }
        }
    }
}

impl<T: Write, C> Write for Deadline<T, C> {
    fn write(&mut self, buf: &[u8]) -> Result<usize, Self::Error> {
        self.port.write(buf).map_err(DeadlineError::Io)
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        self.started = None;
        self.port.flush().map_err(DeadlineError::Io)
    }
}
