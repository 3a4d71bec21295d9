//! Checking a whole datum and finding its end, without the cost of events.

use super::{Budget, DefaultStack, Frame, Nesting};
use crate::schema::Kind;
use crate::schema::row::{Role, Row};
use crate::wire::read;
use crate::{Error, ErrorKind, Schema};

/// Splits datums off a slice. It accepts just what a [`Decoder`](super::Decoder) accepts.
#[derive(Clone, Debug)]
pub struct Scanner<'t, S = DefaultStack> {
    schema: Schema<'t>,
    stack: S,
    budget: Budget,
}

impl<'t> Scanner<'t> {
    /// A scanner for values nested up to [`DEFAULT_DEPTH`](super::DEFAULT_DEPTH) levels.
    pub const fn new(schema: Schema<'t>) -> Self {
        Self::with_stack(schema, super::stack())
    }
}

impl<'t, S: AsMut<[Frame]>> Scanner<'t, S> {
    /// A scanner whose nesting limit is the length of [`stack`](super::stack).
    pub const fn with_stack(schema: Schema<'t>, stack: S) -> Self {
        Self { schema, stack, budget: Budget::DEFAULT }
    }

    /// Replaces the limit on values that take no bytes.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Checks the datum at the front of `input` and takes it off. An error leaves `input` as it was.
    pub fn next_datum<'d>(&mut self, input: &mut &'d [u8]) -> Result<&'d [u8], Error> {
        let mut cursor = Cursor::new(input, self.budget);
        cursor.skip(self.schema.rows, self.schema.id, self.stack.as_mut())?;
        let datum = input.get(..cursor.offset()).unwrap_or_default();
        (*input, self.budget) = cursor.finish();
        Ok(datum)
    }
}

/// A position in a datum that is all in memory.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'d> {
    pub rest: &'d [u8],
    /// The length of the input from the datum's start.
    len: usize,
    pub budget: Budget,
    pub check_text: bool,
}

impl<'d> Cursor<'d> {
    #[inline]
    pub fn new(input: &'d [u8], mut budget: Budget) -> Self {
        budget.begin_datum();
        Self { rest: input, len: input.len(), budget, check_text: true }
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.len.wrapping_sub(self.rest.len())
    }

    /// What follows the datum, and the budget for the next one.
    #[inline]
    pub fn finish(mut self) -> (&'d [u8], Budget) {
        self.budget.end_datum(self.offset() as u32);
        (self.rest, self.budget)
    }

    #[cold]
    pub fn error(&self, kind: ErrorKind, node: u16) -> Error {
        Error::new(kind, self.offset()).at(node)
    }

    /// Counts a value that takes no bytes of its own.
    #[inline]
    pub fn spend(&mut self) -> Result<(), ErrorKind> {
        self.budget.spend(self.offset() as u32)
    }

    /// Checks and passes one value of type `node`.
    pub fn skip(&mut self, rows: &[[u8; 8]], node: u16, stack: &mut [Frame]) -> Result<(), Error> {
        // A local copy lives in registers.
        let (mut cursor, mut at) = (*self, Nesting::new(node));
        let result = cursor.walk(rows, &mut at, stack);
        *self = cursor;
        result.map_err(|kind| self.error(kind, at.slot))
    }

    #[inline(always)]
    fn walk(
        &mut self,
        rows: &[[u8; 8]],
        at: &mut Nesting,
        stack: &mut [Frame],
    ) -> Result<(), ErrorKind> {
        loop {
            let mut row = Row::get(rows, at.slot)?;
            let mut role = row.role();
            if row.code == Kind::Union as u8 {
                row = Row::get(rows, row.member(row.read_index(rows, &mut self.rest)?))?;
            }
            match row.kind()? {
                Kind::Null => self.spend()?,
                Kind::Boolean => read::boolean(&mut self.rest).map(drop)?,
                // Runs of numbers are what sensors send, so they get a loop of their own.
                Kind::Int if row.role() == Role::ArrayItem => {
                    for _ in 0..=core::mem::take(&mut at.left) {
                        read::int(&mut self.rest)?;
                    }
                }
                Kind::Int => read::int(&mut self.rest).map(drop)?,
                Kind::Long => read::long(&mut self.rest).map(drop)?,
                Kind::Float => read::float(&mut self.rest).map(drop)?,
                Kind::Double => read::double(&mut self.rest).map(drop)?,
                Kind::String if self.check_text => read::string(&mut self.rest).map(drop)?,
                Kind::String | Kind::Bytes => read::bytes(&mut self.rest).map(drop)?,
                Kind::Enum => row.read_index(rows, &mut self.rest).map(drop)?,
                Kind::Fixed => {
                    self.spend()?;
                    read::fixed(&mut self.rest, row.fixed_size(rows)?)?;
                }
                Kind::Record => {
                    self.spend()?;
                    if row.member_count(rows)? > 0 {
                        at.enter(stack, row.member(0))?;
                        continue;
                    }
                }
                kind @ (Kind::Array | Kind::Map) => {
                    at.enter(stack, row.member(0))?;
                    role = if kind == Kind::Map { Role::MapValue } else { Role::ArrayItem };
                }
                Kind::Union => return Err(ErrorKind::Table),
            }
            if !self.advance(rows, at, stack, role)? {
                return Ok(());
            }
        }
    }

    /// Moves to the next value, if the datum has one.
    #[inline(always)]
    fn advance(
        &mut self,
        rows: &[[u8; 8]],
        at: &mut Nesting,
        stack: &[Frame],
        mut role: Role,
    ) -> Result<bool, ErrorKind> {
        while at.depth > 0 {
            if role == Role::Member {
                at.slot = at.slot.wrapping_add(1);
                return Ok(true);
            }
            if role != Role::LastMember && at.left == 0 {
                at.left = read::block(&mut self.rest)? as u32;
            }
            if at.left > 0 {
                at.left -= 1;
                if role == Role::MapValue {
                    read::string(&mut self.rest)?;
                }
                return Ok(true);
            }
            at.leave(stack);
            role = Row::get(rows, at.slot)?.role();
        }
        Ok(false)
    }
}
