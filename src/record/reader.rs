//! What generated code reads from.

use super::codec::{Form, NO_NODE, Plain, Step, Value};
use crate::wire::raw::{self, Input};
use crate::wire::take;
use crate::{Error, ErrorKind};

/// Takes values off the front of a datum.
#[derive(Clone)]
pub struct Reader<'a> {
    pub(super) rest: Input<'a>,
    /// How many more items may take no bytes.
    empty: u32,
    /// The innermost field that is being read.
    node: u32,
    /// Why a call that gives no [`Step`] failed.
    fault: ErrorKind,
}

impl<'a> Reader<'a> {
    /// As many as the table-driven decoders allow at first. Five bytes can declare two billion.
    const MAX_EMPTY: u32 = 1 << 20;

    #[cfg_attr(fast, inline(always))]
    #[cfg_attr(not(fast), inline(never))]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let (rest, fault) = (Input::new(bytes), ErrorKind::Truncated);
        Self { rest, empty: Self::MAX_EMPTY, node: NO_NODE.into(), fault }
    }

    /// The result of reading a datum that must fill `bytes`.
    #[inline(always)]
    pub(super) fn finish(&mut self, step: Step, bytes: &[u8]) -> Result<(), Error> {
        match step {
            Ok(()) if self.rest.as_slice().is_empty() => Ok(()),
            Ok(()) => {
                self.node = NO_NODE.into();
                Err(self.error(ErrorKind::TrailingBytes, bytes))
            }
            Err(kind) => Err(self.error(kind, bytes)),
        }
    }

    #[inline(always)]
    pub(super) fn error(&self, kind: ErrorKind, bytes: &[u8]) -> Error {
        let offset = bytes.len().wrapping_sub(self.rest.as_slice().len());
        Error::new(kind, offset).at(self.node as u16)
    }

    /// Reads the field that is `node` of the table.
    #[inline(always)]
    pub fn field(&mut self, node: u16, value: &mut impl Value<'a>) -> Step {
        self.field_as::<Plain>(node, value)
    }

    /// Reads a field of another form than [`Plain`].
    #[inline(always)]
    pub fn field_as<F: Form>(&mut self, node: u16, value: &mut impl Value<'a>) -> Step {
        self.node = node.into();
        self.value::<F, _>(value).inspect_err(
            #[inline(always)]
            |_| raw::failing(),
        )
    }

    /// Reads a value that is no field.
    #[inline(always)]
    pub fn value<F: Form, T: Value<'a>>(&mut self, value: &mut T) -> Step {
        if !T::GENERATED {
            return value.read::<F>(self);
        }
        let outer = self.node;
        self.generated::<F>(value)?;
        self.node = outer;
        Ok(())
    }

    /// The optimiser chooses whether to inline this. If it does not, a copy of `self` can still
    /// stay in registers.
    #[cfg_attr(fast, inline)]
    pub(super) fn generated<F: Form>(&mut self, value: &mut impl Value<'a>) -> Step {
        if !cfg!(fast) {
            return value.read::<F>(self);
        }
        let mut copy = self.clone();
        let step = value.read::<F>(&mut copy);
        *self = copy;
        step
    }

    /// Has `read` fill `place`. Where the user optimises for size, each `read` exists once, behind
    /// the shortest call there is.
    #[inline(always)]
    pub(super) fn leaf<T: ?Sized>(
        &mut self,
        place: &mut T,
        read: impl FnOnce(&mut T, &mut Input<'a>) -> Step,
    ) -> Step {
        #[inline(never)]
        fn call<'a, T: ?Sized>(
            place: &mut T,
            input: &mut Reader<'a>,
            read: impl FnOnce(&mut T, &mut Input<'a>) -> Step,
        ) -> u32 {
            read(place, &mut input.rest).map_err(|kind| input.fault = kind).is_err().into()
        }

        if cfg!(fast) {
            return read(place, &mut self.rest);
        }
        if call(place, self, read) == 0 { Ok(()) } else { Err(self.fault) }
    }

    /// Reads the index of an enum's symbol, which must be below `count`.
    #[inline(always)]
    pub fn symbol(&mut self, count: u32) -> Result<u32, ErrorKind> {
        self.index(count, ErrorKind::Symbol)
    }

    /// Reads the index of a union's branch, which must be below `count`.
    #[inline(always)]
    pub fn branch(&mut self, count: u32) -> Result<u32, ErrorKind> {
        self.index(count, ErrorKind::Branch)
    }

    #[inline(always)]
    fn index(&mut self, count: u32, unknown: ErrorKind) -> Result<u32, ErrorKind> {
        if cfg!(fast) {
            let index = take::index(&mut self.rest)?;
            return if index < count { Ok(index) } else { Err(unknown) };
        }
        let index = self.index_or_fault(count, unknown);
        self.unless_fault(index)
    }

    /// It shares the code of an `int`.
    #[inline(never)]
    fn index_or_fault(&mut self, count: u32, unknown: ErrorKind) -> i32 {
        let mut index = 0i32;
        match index.read::<Plain>(self) {
            Ok(()) if (index as u32) < count => index,
            step => self.fail(step.err().unwrap_or(unknown)),
        }
    }

    /// Reads the count of the next block of `T`.
    #[inline(always)]
    pub(super) fn block<T: Value<'a>>(&mut self) -> Result<usize, ErrorKind> {
        let count = if !cfg!(fast) {
            let count = self.count_or_fault();
            self.unless_fault(count)? as usize
        } else {
            take::block(&mut self.rest)?
        };
        if T::EMPTY {
            self.empty = self.empty.checked_sub(count as u32).ok_or(ErrorKind::TooManyEmpty)?;
        }
        Ok(count)
    }

    #[inline(never)]
    fn count_or_fault(&mut self) -> i32 {
        take::block(&mut self.rest).map_or_else(|kind| self.fail(kind), |count| count as i32)
    }

    /// A negative number stands for an error, since a `Result` would be returned through memory.
    #[inline(always)]
    fn fail(&mut self, kind: ErrorKind) -> i32 {
        self.fault = kind;
        -1
    }

    #[inline(always)]
    fn unless_fault(&self, number: i32) -> Result<u32, ErrorKind> {
        u32::try_from(number).map_err(|_| self.fault)
    }
}
