//! The reader for `std::io::Read`.

use super::input::Buffered;
use super::{FileError, FileHeader, Limits, codecs, salvage};
use crate::container::datum::{TRAILING_BYTES, check_records};
use crate::container::{BlockInfo, Fault, Parser, Part, SyncMarker};
use crate::schema::SchemaBuf;
use crate::stream::{Frame, Scanner};
use core::mem::take;
use core::ops::Range;
use std::io::Read;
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
    /// The parsed schema and a stack to scan with, once records have been checked.
    checker: Option<(SchemaBuf, Vec<Frame>)>,
}

impl<R: Read> FileReader<R> {
    /// Reads the header, with the default limits.
    pub fn new(source: R) -> Result<Self, FileError> {
        Self::with_limits(source, Limits::default())
    }

    /// Reads the header.
    pub fn with_limits(source: R, limits: Limits) -> Result<Self, FileError> {
        let mut input = Buffered::new(source);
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
        Ok(Self {
            input,
            parser,
            header,
            limits,
            last: next,
            next,
            plain: Vec::new(),
            checker: None,
        })
    }

    /// The file's header.
    pub fn header(&self) -> &FileHeader {
        &self.header
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.limits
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

    /// The next block, decompressed, and with every record checked against the header's schema.
    pub fn next_checked_block(&mut self) -> Result<Option<FileBlock<'_>>, FileError> {
        self.next_split_block(|_| {})
    }

    /// Tells `each` where each record ends, unless they have no bytes.
    pub(super) fn next_split_block(
        &mut self,
        each: impl FnMut(usize),
    ) -> Result<Option<FileBlock<'_>>, FileError> {
        let Some((info, raw)) = self.frame()? else { return Ok(None) };
        let (schema, stack) = match &mut self.checker {
            Some(checker) => checker,
            none => none
                .insert((self.header.parse_schema()?, std::vec![[0; 6]; self.limits.depth.into()])),
        };
        let (end, raw) = (self.parser.offset(), self.input.get(raw));
        let data = unpack(&self.header, &self.limits, info, raw, &mut self.plain)?;
        let scanner =
            &mut Scanner::with_stack(schema.schema(), stack).with_budget(self.limits.budget());
        check_records(scanner, data, info.count, each).map_err(|fault| fault.at(info.offset))?;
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

    /// Gives up the block that was last given or refused, and goes on at the next sound one.
    /// Returns the range of the file that is lost.
    ///
    /// That is the block after the next sync marker or, if the damage took the marker before a
    /// block and nothing of the block itself, that block.
    pub fn skip_damage(&mut self) -> Result<Range<u64>, FileError> {
        let start = self.last;
        let keep = |offset: u64| offset.saturating_sub(salvage::REACH).max(start);
        self.parser.find_sync(start);
        let found = self.input.parse(&mut self.parser, keep, |_, _| Ok(Some(())))?.is_some();
        let (from, end) = (keep(self.parser.offset()), self.parser.offset());
        let bytes = if found { self.input.get(from..end) } else { &[] };
        let candidates = salvage::candidates(bytes, from, self.header.codec);
        let is_sound = |candidate: &u64| {
            self.next = *candidate;
            matches!(self.next_checked_block(), Ok(Some(FileBlock { data: [_, ..], .. })))
        };
        let next = candidates.into_iter().find(is_sound).unwrap_or(end);
        (self.last, self.next) = (next, next);
        Ok(start..next)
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
        Ok([_, ..]) if info.count == 0 => TRAILING_BYTES,
        Ok(data) if info.count.saturating_sub(data.len()) > limits.empty_records => {
            Fault::CountLimit
        }
        Ok(data) => return Ok(data),
        Err(fault) => fault,
    };
    Err(fault.at(info.offset).into())
}
