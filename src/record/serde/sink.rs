//! The serializer's output, which goes on counting when it is full.

use core::fmt;

use crate::ErrorKind;
use crate::wire::{size, write};

pub(super) struct Sink<'b> {
    out: &'b mut [u8],
    /// The size of the buffer, plus what did not fit. An error can then say how much is needed.
    total: usize,
}

impl<'b> Sink<'b> {
    #[inline]
    pub fn new(out: &'b mut [u8]) -> Self {
        Self { total: out.len(), out }
    }

    /// How many bytes have been given, whether they fit or not.
    #[inline]
    pub fn len(&self) -> usize {
        self.total.wrapping_sub(self.out.len())
    }

    #[inline(always)]
    fn put(
        &mut self,
        size: impl FnOnce() -> usize,
        put: impl FnOnce(&mut &mut [u8]) -> Result<(), ErrorKind>,
    ) {
        let mut out = core::mem::take(&mut self.out);
        let room = out.len();
        match put(&mut out) {
            Ok(()) => self.out = out,
            Err(_) => self.total = self.total.saturating_add(size().saturating_sub(room)),
        }
    }

    pub fn int(&mut self, value: i32) {
        self.put(|| size::long(value.into()), |out| write::int(out, value));
    }

    pub fn long(&mut self, value: i64) {
        self.put(|| size::long(value), |out| write::long(out, value));
    }

    pub fn boolean(&mut self, value: bool) {
        self.put(|| 1, |out| write::boolean(out, value));
    }

    pub fn float(&mut self, value: f32) {
        self.put(|| 4, |out| write::float(out, value));
    }

    pub fn double(&mut self, value: f64) {
        self.put(|| 8, |out| write::double(out, value));
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.put(|| bytes.len(), |out| write::fixed(out, bytes));
    }

    /// A length, count or index.
    #[inline]
    pub fn count(&mut self, count: usize) -> Result<(), ErrorKind> {
        i32::try_from(count).map(|count| self.int(count)).map_err(|_| ErrorKind::Length)
    }

    /// A string that has no length until it has been formatted, so that is done twice.
    pub fn display(&mut self, value: &dyn fmt::Display) -> Result<(), ErrorKind> {
        let format = |sink: &mut Sink<'_>| {
            let start = sink.len();
            fmt::write(sink, format_args!("{value}")).map_err(|_| ErrorKind::Custom)?;
            Ok(sink.len().wrapping_sub(start))
        };
        let len = format(&mut Sink::new(&mut []))?;
        self.count(len)?;
        if format(self)? == len { Ok(()) } else { Err(ErrorKind::Custom) }
    }
}

impl fmt::Write for Sink<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.raw(text.as_bytes());
        Ok(())
    }
}
