//! A source's bytes, kept as far back as they are needed.

use super::FileError;
use crate::container::{Parser, Part};
use core::ops::Range;
use std::io::{self, Read};
use std::vec::Vec;

/// The bytes of a source from some offset on.
#[derive(Debug)]
pub struct Buffered<R> {
    source: R,
    bytes: Vec<u8>,
    /// The part of the file that is at the front of `bytes`.
    held: Range<u64>,
}

impl<R: Read> Buffered<R> {
    pub fn new(source: R) -> Self {
        Self { source, bytes: Vec::new(), held: 0..0 }
    }

    pub fn get(&self, range: Range<u64>) -> &[u8] {
        &self.bytes
            [(range.start - self.held.start) as usize..(range.end - self.held.start) as usize]
    }

    /// Reads more, and may forget what lies before `keep`. Returns false at the end of the file.
    fn fill(&mut self, keep: u64) -> io::Result<bool> {
        let mut len = (self.held.end - self.held.start) as usize;
        if len == self.bytes.len() {
            let stale = (keep - self.held.start) as usize;
            self.bytes.copy_within(stale.., 0);
            (self.held.start, len) = (keep, len - stale);
            self.bytes.resize(self.bytes.len().max(len + len / 2 + (128 << 10)), 0);
        }
        loop {
            match self.source.read(&mut self.bytes[len..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => return read.inspect(|&read| self.held.end += read as u64).map(|n| n > 0),
            }
        }
    }

    /// Gives `parser` input until `each` has a result for a part. `None` is the end of the file.
    /// `keep` says, for the parser's offset, from where on the bytes are still needed.
    pub fn parse<T>(
        &mut self,
        parser: &mut Parser,
        keep: impl Fn(u64) -> u64,
        mut each: impl FnMut(Part<'_>, u64) -> Result<Option<T>, FileError>,
    ) -> Result<Option<T>, FileError> {
        loop {
            let mut input = self.get(parser.offset()..self.held.end);
            while let Some(part) = parser.next(&mut input)? {
                if let Some(result) = each(part, parser.offset())? {
                    return Ok(Some(result));
                }
            }
            if !self.fill(keep(parser.offset()))? {
                parser.finish()?;
                return Ok(None);
            }
        }
    }
}
