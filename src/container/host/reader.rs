//! The reader for `std::io::Read`.

use super::{FileError, FileHeader, Limits, codecs};
use crate::container::{BlockInfo, Fault, Parser, Part, SyncMarker};
use crate::{Error, ErrorKind};
use core::mem::take;
use core::ops::Range;
use std::io::{self, Read};
use std::vec::Vec;

/// A block that ended with the right sync marker.
#[derive(Clone, Copy, Debug)]
pub struct FileBlock<'a> {
    /// Where the block starts in the file.
    pub offset: u64,
    /// Where the next one starts.
    pub end: u64,
    /// How many records it holds. It is never 0.
    pub count: usize,
    /// Its data as it is in the file.
    pub raw: &'a [u8],
    /// Its records, one after another. [`FileReader::next_raw_block`] leaves this empty.
    pub data: &'a [u8],
}

/// The bytes of a source from some offset on.
#[derive(Debug)]
struct Buffered<R> {
    source: R,
    bytes: Vec<u8>,
    /// The part of the file that is at the front of `bytes`.
    held: Range<u64>,
}

impl<R: Read> Buffered<R> {
    fn get(&self, range: Range<u64>) -> &[u8] {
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
    fn parse<T>(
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

/// Reads a container file, block by block. It buffers its source, and holds one block at a time.
///
/// After a [`FileError::File`], the same error comes again until
/// [`skip_damage`](Self::skip_damage) is called.
#[derive(Debug)]
pub struct FileReader<R> {
    input: Buffered<R>,
    parser: Parser,
    header: FileHeader,
    limits: Limits,
    /// Where the block starts that was last given or refused.
    last: u64,
    /// Where the next block starts.
    next: u64,
    plain: Vec<u8>,
}

impl<R: Read> FileReader<R> {
    /// Reads the header, with the default limits.
    pub fn new(source: R) -> Result<Self, FileError> {
        Self::with_limits(source, Limits::default())
    }

    /// Reads the header.
    pub fn with_limits(source: R, limits: Limits) -> Result<Self, FileError> {
        let mut input = Buffered { source, bytes: Vec::new(), held: 0..0 };
        let (mut parser, mut entries) = (Parser::new(), Vec::new());
        let mut entry: (Vec<u8>, Vec<u8>) = Default::default();
        let each = |part: Part<'_>, offset| {
            match part {
                _ if offset > limits.header_bytes as u64 => Err(Fault::HeaderLimit.at(0))?,
                Part::Key(piece) => entry.0.extend(piece),
                Part::Value(piece) => entry.1.extend(piece),
                Part::EntryEnd => entries.push(take(&mut entry)),
                _ => return Ok(Some(())),
            }
            Ok(None)
        };
        input.parse(&mut parser, |offset| offset, each)?;
        let header = FileHeader::from_entries(entries, parser.sync()).map_err(|f| f.at(0))?;
        let next = parser.offset();
        Ok(Self { input, parser, header, limits, last: next, next, plain: Vec::new() })
    }

    /// The file's header.
    pub fn header(&self) -> &FileHeader {
        &self.header
    }

    /// Where the next block starts. It is the size of the header at first, and of the file at last.
    pub fn offset(&self) -> u64 {
        self.next
    }

    /// The next block, decompressed. Whoever decodes its records finds out whether they are valid.
    pub fn next_block(&mut self) -> Result<Option<FileBlock<'_>>, FileError> {
        let Some((info, raw)) = self.frame()? else { return Ok(None) };
        let (end, raw) = (self.parser.offset(), self.input.get(raw));
        let data = unpack(&self.header, &self.limits, info, raw, &mut self.plain)?;
        self.next = end;
        Ok(Some(FileBlock { offset: info.offset, end, count: info.count, raw, data }))
    }

    /// The next block, without decompressing it.
    pub fn next_raw_block(&mut self) -> Result<Option<FileBlock<'_>>, FileError> {
        let Some((BlockInfo { offset, count, .. }, raw)) = self.frame()? else { return Ok(None) };
        self.next = self.parser.offset();
        Ok(Some(FileBlock { offset, end: self.next, count, raw: self.input.get(raw), data: &[] }))
    }

    /// Buffers the next block that has records, and says where its data is.
    fn frame(&mut self) -> Result<Option<(BlockInfo, Range<u64>)>, FileError> {
        loop {
            let (start, limit) = (self.next, self.limits.block_bytes);
            self.last = start;
            self.parser.seek_block(start);
            let mut info = BlockInfo::default();
            let each = |part: Part<'_>, offset: u64| {
                match part {
                    Part::BlockStart(new) if new.size > limit => Err(Fault::BlockLimit.at(start))?,
                    Part::BlockStart(new) => info = new,
                    Part::BlockEnd => return Ok(Some(offset - size_of::<SyncMarker>() as u64)),
                    _ => {}
                }
                Ok(None)
            };
            let Some(end) = self.input.parse(&mut self.parser, |_| start, each)? else {
                return Ok(None);
            };
            let raw = end - info.size as u64..end;
            if info.count > 0 {
                return Ok(Some((info, raw)));
            } else if info.size > 0 {
                unpack(&self.header, &self.limits, info, self.input.get(raw), &mut self.plain)?;
            }
            self.next = self.parser.offset();
        }
    }

    /// Gives up the block that was last given or refused, and goes on after the next sync marker
    /// from its start. Returns the range of the file that is lost.
    pub fn skip_damage(&mut self) -> Result<Range<u64>, FileError> {
        let start = self.last;
        self.parser.find_sync(start);
        self.input.parse(&mut self.parser, |offset| offset, |_, _| Ok(Some(())))?;
        (self.last, self.next) = (self.parser.offset(), self.parser.offset());
        Ok(start..self.next)
    }
}

fn unpack<'a>(
    header: &FileHeader,
    limits: &Limits,
    info: BlockInfo,
    raw: &'a [u8],
    plain: &'a mut Vec<u8>,
) -> Result<&'a [u8], FileError> {
    let fault = match codecs::decompress(header.codec, raw, limits.block_bytes, plain) {
        Ok([_, ..]) if info.count == 0 => Fault::Record(Error::new(ErrorKind::TrailingBytes, 0)),
        Ok(data) if info.count.saturating_sub(data.len()) > limits.empty_records => {
            Fault::CountLimit
        }
        Ok(data) => return Ok(data),
        Err(fault) => fault,
    };
    Err(fault.at(info.offset).into())
}
