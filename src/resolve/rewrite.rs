//! Running a plan over a whole datum, to get the reader's bytes.

use super::Plan;
use super::step::{NONE, Step, op};
use crate::schema::row::Row;
use crate::schema::{Field, Kind};
use crate::stream::scanner::Cursor;
use crate::stream::{Budget, Frame};
use crate::wire::{read, size, write};
use crate::{Error, ErrorKind};

/// Rewrites one datum after another from the writer's encoding into the reader's.
#[derive(Clone, Debug)]
pub struct Rewriter<'p> {
    plan: Plan<'p>,
    budget: Budget,
    max_depth: u16,
}

impl<'p> Rewriter<'p> {
    /// A rewriter that allows 1,024 levels of records, if the buffer has room for them.
    #[inline]
    pub const fn new(plan: Plan<'p>) -> Self {
        Self { plan, budget: Budget::DEFAULT, max_depth: 1024 }
    }

    /// Replaces the limit on values that take no bytes.
    #[must_use]
    pub const fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Replaces the limit on nested records. Each level that reorders fields reads its data again.
    #[must_use]
    pub const fn with_max_depth(self, max_depth: u16) -> Self {
        Self { max_depth, ..self }
    }

    /// Takes the datum off the front of `input` and writes it to the front of `buffer`.
    ///
    /// Beyond the result, `buffer` needs working memory: 6 bytes for each level of nesting and 4
    /// for each field that moves. An error leaves `input` as it was, and its offset and node are
    /// those of the writer's data.
    pub fn rewrite<'b>(
        &mut self,
        input: &mut &[u8],
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], Error> {
        // Marks are 32 bits.
        let datum = input.get(..u32::MAX as usize).unwrap_or(input);
        let mut run = Run {
            plan: &self.plan,
            input: datum,
            cursor: Cursor::new(datum, self.budget),
            copied: 0,
            memory: Memory { written: 0, top: buffer.len(), bytes: buffer },
            depth_left: self.max_depth,
        };
        run.run()?;
        let (written, cursor) = (run.memory.written, run.cursor);
        *input = input.get(cursor.offset()..).unwrap_or_default();
        self.budget = cursor.finish().1;
        Ok(buffer.get(..written).unwrap_or_default())
    }
}

/// The caller's buffer: output grows from its front, and a stack of 32-bit cells from its end.
struct Memory<'b> {
    bytes: &'b mut [u8],
    written: usize,
    top: usize,
}

impl Memory<'_> {
    const CELL: usize = 4;

    #[inline(always)]
    fn free(&mut self) -> &mut [u8] {
        self.bytes.get_mut(self.written..self.top).unwrap_or_default()
    }

    /// The error for `wanted` more bytes than are in use.
    #[cold]
    fn lack(&self, wanted: usize) -> Error {
        let used = self.bytes.len().saturating_sub(self.top.saturating_sub(self.written));
        Error::too_small(used.saturating_add(wanted))
    }

    #[inline(always)]
    fn put(
        &mut self,
        size: impl FnOnce() -> usize,
        put: impl FnOnce(&mut &mut [u8]) -> Result<(), ErrorKind>,
    ) -> Result<(), Error> {
        let top = self.top;
        let mut out = self.free();
        match put(&mut out) {
            Ok(()) => self.written = top.wrapping_sub(out.len()),
            Err(_) => return Err(self.lack(size())),
        }
        Ok(())
    }

    fn put_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.put(|| bytes.len(), |out| write::fixed(out, bytes))
    }

    /// Writes an index or a count.
    fn put_count(&mut self, count: usize) -> Result<(), Error> {
        self.put(|| size::long(count as i64), |out| write::len(out, count))
    }

    #[inline(always)]
    fn push(&mut self, cells: usize) -> Result<(), Error> {
        let top = self.top.checked_sub(cells * Self::CELL).filter(|&top| top >= self.written);
        self.top = top.ok_or_else(|| self.lack(cells * Self::CELL))?;
        Ok(())
    }

    #[inline(always)]
    fn pop(&mut self, cells: usize) {
        self.top = self.top.wrapping_add(cells * Self::CELL);
    }

    /// Sets a cell, counted from the top of the stack, and returns what it held.
    #[inline(always)]
    fn swap(&mut self, cell: usize, value: usize) -> usize {
        let at = self.bytes.get_mut(self.top.wrapping_add(cell * Self::CELL)..);
        at.and_then(|at| at.first_chunk_mut()).map_or(0, |cell| {
            u32::from_le_bytes(core::mem::replace(cell, (value as u32).to_le_bytes())) as usize
        })
    }
}

struct Run<'r, 'd, 'b> {
    plan: &'r Plan<'r>,
    input: &'d [u8],
    cursor: Cursor<'d>,
    /// The input from here to the cursor still has to be copied. A run of unchanged values goes
    /// over in one piece.
    copied: usize,
    memory: Memory<'b>,
    depth_left: u16,
}

impl<'d> Run<'_, 'd, '_> {
    fn run(&mut self) -> Result<(), Error> {
        let mut id = 0;
        while id != NONE {
            let step = Step::get(self.plan.steps, id).map_err(|kind| Error::new(kind, 0))?;
            if let Some(branch) = step.reader_branch() {
                self.flush()?;
                self.memory.put_count(branch.into())?;
            }
            id = if step.has(Step::VERBATIM) {
                self.skip(step).map(|()| step.next)?
            } else {
                self.flush()?;
                let next = self.change(step)?;
                self.copied = self.cursor.offset();
                next
            };
        }
        self.flush()
    }

    #[inline(always)]
    fn flush(&mut self) -> Result<(), Error> {
        let end = self.cursor.offset();
        match core::mem::replace(&mut self.copied, end) {
            start if start == end => Ok(()),
            start => self.memory.put_bytes(self.input.get(start..end).unwrap_or_default()),
        }
    }

    /// Checks and passes the writer's value.
    #[inline(always)]
    fn skip(&mut self, step: Step) -> Result<(), Error> {
        match (step.op, Kind::from_code(step.link as u8)) {
            (op::SAME, Some(Kind::Int)) => self.read(step, read::int).map(drop),
            (op::SAME, Some(Kind::Float)) => self.read(step, read::float).map(drop),
            _ => self.scan(step.writer),
        }
    }

    fn scan(&mut self, node: u16) -> Result<(), Error> {
        let stack: &mut [Frame] = self.memory.free().as_chunks_mut().0;
        let levels = stack.len();
        self.cursor.skip(self.plan.writer.rows, node, stack).map_err(|error| {
            if error.kind() == ErrorKind::TooDeep && levels < u16::MAX.into() {
                self.memory.lack((levels + 1) * size_of::<Frame>())
            } else {
                error
            }
        })
    }

    #[inline(always)]
    fn read<T>(
        &mut self,
        step: Step,
        read: impl FnOnce(&mut &'d [u8]) -> Result<T, ErrorKind>,
    ) -> Result<T, Error> {
        read(&mut self.cursor.rest).map_err(|kind| self.cursor.error(kind, step.writer))
    }

    /// Runs a step that does more than copy, and returns the next.
    #[inline(always)]
    fn change(&mut self, step: Step) -> Result<u16, Error> {
        let (link, mark) = (usize::from(step.link), usize::from(step.branch));
        match step.op {
            op::PROMOTE => self.promote(step)?,
            op::ENUM => {
                let symbol = Step::get(self.plan.steps, self.choose(step)?).unwrap_or_default();
                if symbol.op != op::SYMBOL {
                    return Err(self.cursor.error(ErrorKind::Unresolved, symbol.writer));
                }
                self.memory.put_count(symbol.link.into())?;
            }
            op::UNION => return self.choose(step),
            op::RECORD => {
                let fail = |kind| self.cursor.error(kind, step.writer);
                self.depth_left =
                    self.depth_left.checked_sub(1).ok_or_else(|| fail(ErrorKind::TooDeep))?;
                self.cursor.spend().map_err(|kind| self.cursor.error(kind, step.writer))?;
                let begin = Step::get(self.plan.steps, step.link).unwrap_or_default();
                self.memory.push(usize::from(begin.link) + 1)?;
                self.memory.swap(begin.link.into(), step.next.into());
                return Ok(begin.next);
            }
            op::END => {
                let next = self.memory.swap(link, 0);
                self.memory.pop(link + 1);
                self.depth_left = self.depth_left.saturating_add(1);
                return Ok(next as u16);
            }
            op::REPEATED => {
                self.memory.push(1)?;
                self.memory.swap(0, 0);
                return Ok(step.link);
            }
            op::REPEAT => {
                let mut left = self.memory.swap(0, 0);
                if left == 0 {
                    left = self.read(step, read::block)?;
                    self.memory.put_count(left)?;
                }
                if left > 0 {
                    self.memory.swap(0, left - 1);
                    return Ok(step.link);
                }
                self.memory.pop(1);
            }
            op::KEY => {
                self.read(step, read::string)?;
                self.flush()?;
            }
            op::DROP => self.scan(step.writer)?,
            op::DEFAULT => {
                let default = Field(self.plan.reader.node(step.reader)).default();
                let default =
                    default.ok_or_else(|| self.cursor.error(ErrorKind::Table, step.writer))?;
                self.memory.put_bytes(default)?;
            }
            op::DEFER => {
                self.memory.swap(mark, self.cursor.offset());
                // Text is checked and the budget is charged once, when the field is read again.
                let before = self.cursor;
                self.cursor.check_text = false;
                self.scan(step.writer)?;
                (self.cursor.budget, self.cursor.check_text) = (before.budget, true);
            }
            op::REWIND | op::RESUME => {
                let offset = self.memory.swap(mark, self.cursor.offset());
                self.cursor.rest = self.input.get(offset..).unwrap_or_default();
            }
            _ => return Err(self.cursor.error(ErrorKind::Unresolved, step.writer)),
        }
        Ok(step.next)
    }

    /// Reads the index of a symbol or branch, and returns its step.
    fn choose(&mut self, step: Step) -> Result<u16, Error> {
        let rows = self.plan.writer.rows;
        let index =
            self.read(step, |input| Row::get(rows, step.writer)?.read_index(rows, input))?;
        Ok(step.link.wrapping_add(index))
    }

    fn promote(&mut self, step: Step) -> Result<(), Error> {
        let to_float = step.link == Kind::Float as u16;
        let whole = match self.plan.writer.node(step.writer).kind() {
            Kind::Int => self.read(step, read::int)?.into(),
            Kind::Long => self.read(step, read::long)?,
            Kind::Float => {
                let value = self.read(step, read::float)?;
                return self.memory.put(|| 8, |out| write::double(out, value.into()));
            }
            Kind::Bytes => return self.read(step, read::string).and_then(|_| self.flush()),
            _ => return self.read(step, read::bytes).and_then(|_| self.flush()),
        };
        if to_float {
            self.memory.put(|| 4, |out| write::float(out, whole as f32))
        } else {
            self.memory.put(|| 8, |out| write::double(out, whole as f64))
        }
    }
}
