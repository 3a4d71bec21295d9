//! A file's records, one by one, in the reader's schema.

use super::{FileError, FileReader};
use crate::Schema;
use crate::container::Fault;
use crate::resolve::{PlanBuf, Rewriter};
use core::ops::Range;
use std::borrow::ToOwned;
use std::io::Read;
use std::vec::Vec;

/// Gives the records of a [`FileReader`], each only once its whole block has been checked.
#[derive(Debug)]
pub struct FileRecords<R> {
    file: FileReader<R>,
    /// `None` if the file's bytes are right for the reader as they are.
    plan: Option<PlanBuf>,
    block: Vec<u8>,
    /// Where each record of the block ends. It is empty if they have no bytes.
    ends: Vec<usize>,
    left: Range<usize>,
    rewritten: Vec<u8>,
}

impl<R: Read> FileRecords<R> {
    /// Resolves the file's schema against `schema`, such as a generated type's `SCHEMA`.
    pub fn new(file: FileReader<R>, schema: Schema<'_>) -> Result<Self, FileError> {
        let plan = PlanBuf::new(file.header().parse_schema()?.schema(), schema);
        let plan = plan.map_err(|error| Fault::Resolve(error).at(0))?;
        let (block, ends, rewritten) = Default::default();
        let plan = (!plan.plan().is_verbatim()).then_some(plan);
        Ok(Self { file, plan, block, ends, left: 0..0, rewritten })
    }

    /// The file, as for its header or to [skip damage](FileReader::skip_damage) after an error.
    pub fn file(&mut self) -> &mut FileReader<R> {
        &mut self.file
    }

    /// The next record, encoded in the reader's schema, or `None` at the end of the file.
    #[inline]
    pub fn next_datum(&mut self) -> Result<Option<&[u8]>, FileError> {
        if self.left.is_empty() {
            self.load()?;
        }
        let Some(index) = self.left.next() else { return Ok(None) };
        let end = |index| self.ends.get(index).copied().unwrap_or(0);
        let mut datum = &self.block[end(index.wrapping_sub(1))..end(index)];
        let Some(plan) = &self.plan else { return Ok(Some(datum)) };
        let limits = self.file.limits();
        let rewriter = Rewriter::new(plan.plan()).with_max_depth(limits.depth);
        let mut rewriter = rewriter.with_budget(limits.budget());
        Ok(Some(rewriter.rewrite_growing(&mut datum, &mut self.rewritten, limits.block_bytes)?))
    }

    fn load(&mut self) -> Result<(), FileError> {
        self.ends.clear();
        if let Some(block) = self.file.next_split_block(|end| self.ends.push(end))? {
            block.data.clone_into(&mut self.block);
            self.left = 0..block.count;
        }
        Ok(())
    }
}
