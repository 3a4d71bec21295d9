//! What generated code writes to and reads from.

use core::hint::cold_path;

use super::codec::{Form, Plain, Step, Value};
use crate::wire::raw::{self, Output};
use crate::wire::{MAX_LEN, take, varint};
use crate::{Error, ErrorKind};

/// The node of the innermost field that failed.
#[derive(Clone, Copy)]
struct Blame(u16);

impl Blame {
    const NONE: Self = Self(u16::MAX);

    #[inline(always)]
    fn note(&mut self, step: Step, node: u16) -> Step {
        if step.is_err() {
            cold_path();
            if self.0 == Self::NONE.0 {
                self.0 = node;
            }
        }
        step
    }
}

/// Fills a buffer with a datum.
pub struct Writer<'b> {
    pub(super) bytes: Output<'b>,
    blame: Blame,
}

impl<'b> Writer<'b> {
    #[inline(always)]
    pub(super) fn new(buf: &'b mut [u8]) -> Self {
        Self { bytes: Output::new(buf), blame: Blame::NONE }
    }

    /// The length of the datum, in a buffer of `size` bytes.
    #[inline(always)]
    pub(super) fn finish(&self, step: Step, size: usize) -> Result<usize, Error> {
        let len = size.wrapping_sub(self.bytes.room());
        match (step, self.bytes.over()) {
            (Ok(()), 0) => Ok(len),
            (Ok(()), over) => Err(Error::too_small(len.saturating_add(over))),
            (Err(kind), over) => Err(Error::new(kind, len.saturating_add(over)).at(self.blame.0)),
        }
    }

    /// Writes a record's fields, through a copy of `self` that can stay in registers.
    #[inline(always)]
    pub fn record(&mut self, fields: impl FnOnce(&mut Self) -> Step) -> Step {
        if !cfg!(fast) {
            return fields(self);
        }
        let mut copy = core::mem::replace(self, Self::new(&mut []));
        let step = fields(&mut copy);
        *self = copy;
        step
    }

    /// Writes the field that is `node` of the table.
    #[inline(always)]
    pub fn field<'a>(&mut self, node: u16, value: &impl Value<'a>) -> Step {
        self.field_as::<Plain>(node, value)
    }

    /// Writes a field of another form than [`Plain`].
    #[inline(always)]
    pub fn field_as<'a, F: Form>(&mut self, node: u16, value: &impl Value<'a>) -> Step {
        let step = value.write::<F>(self);
        self.blame.note(step, node)
    }

    /// Writes a value that is no field.
    #[inline(always)]
    pub fn value<'a, F: Form>(&mut self, value: &impl Value<'a>) -> Step {
        value.write::<F>(self)
    }

    /// Writes branch `index` of a union.
    #[inline(always)]
    pub fn branch<'a, F: Form>(&mut self, index: usize, value: &impl Value<'a>) -> Step {
        self.len(index);
        value.write::<F>(self)
    }

    /// Writes the index of a symbol or branch.
    #[inline(always)]
    pub fn index(&mut self, index: usize) -> Step {
        self.len(index);
        Ok(())
    }

    /// Refuses more items than Avro allows, which only a 64-bit processor has room for.
    #[inline(always)]
    pub(super) fn check_len<T>(len: usize) -> Step {
        let possible = usize::BITS > 32 || size_of::<T>() == 0;
        if possible && len > MAX_LEN { Err(ErrorKind::Length) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn len(&mut self, len: usize) {
        self.bytes.varint32((len as u32) << 1);
    }

    #[cfg_attr(fast, inline(always))]
    pub(super) fn int(&mut self, value: i32) {
        self.bytes.varint32(varint::zigzag32(value));
    }

    #[cfg_attr(fast, inline(always))]
    pub(super) fn long(&mut self, value: i64) {
        self.bytes.varint64(varint::zigzag64(value));
    }

    #[inline(always)]
    pub(super) fn byte(&mut self, byte: u8) {
        self.bytes.varint32(byte.into());
    }

    #[inline(always)]
    pub(super) fn array<const N: usize>(&mut self, bytes: [u8; N]) {
        if let Some(front) = self.bytes.take_small::<N>() {
            *front = bytes;
        }
    }

    #[inline(always)]
    pub(super) fn fixed(&mut self, bytes: &[u8]) {
        if let Some(front) = self.bytes.take(bytes.len()) {
            raw::copy(front, bytes);
        }
    }

    /// A length, and then the bytes.
    #[cfg_attr(fast, inline(always))]
    pub(super) fn framed(&mut self, bytes: &[u8]) {
        self.len(bytes.len());
        self.fixed(bytes);
    }
}

/// Takes values off the front of a datum.
#[derive(Clone)]
pub struct Reader<'a> {
    pub(super) rest: take::Input<'a>,
    /// How many more items may take no bytes.
    empty: u32,
    blame: Blame,
}

impl<'a> Reader<'a> {
    /// As many as the table-driven decoders allow at first. Five bytes can declare two billion.
    const MAX_EMPTY: u32 = 1 << 20;

    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes.iter(), empty: Self::MAX_EMPTY, blame: Blame::NONE }
    }

    /// The result of reading a datum that must fill `bytes`.
    #[cfg_attr(fast, inline(always))]
    pub(super) fn finish(&self, step: Step, bytes: &[u8]) -> Result<(), Error> {
        match step {
            Ok(()) if self.rest.len() == 0 => Ok(()),
            _ => Err(self.error(step.err().unwrap_or(ErrorKind::TrailingBytes), bytes)),
        }
    }

    #[inline(always)]
    pub(super) fn error(&self, kind: ErrorKind, bytes: &[u8]) -> Error {
        Error::new(kind, bytes.len().wrapping_sub(self.rest.len())).at(self.blame.0)
    }

    /// Reads a record's fields, through a copy of `self` that can stay in registers.
    #[inline(always)]
    pub fn record(&mut self, fields: impl FnOnce(&mut Self) -> Step) -> Step {
        if !cfg!(fast) {
            return fields(self);
        }
        let mut copy = self.clone();
        let step = fields(&mut copy);
        *self = copy;
        step
    }

    /// Reads the field that is `node` of the table.
    #[inline(always)]
    pub fn field(&mut self, node: u16, value: &mut impl Value<'a>) -> Step {
        self.field_as::<Plain>(node, value)
    }

    /// Reads a field of another form than [`Plain`].
    #[inline(always)]
    pub fn field_as<F: Form>(&mut self, node: u16, value: &mut impl Value<'a>) -> Step {
        let step = value.read::<F>(self);
        self.blame.note(step, node)
    }

    /// Reads a value that is no field.
    #[inline(always)]
    pub fn value<F: Form>(&mut self, value: &mut impl Value<'a>) -> Step {
        value.read::<F>(self)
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

    #[cfg_attr(fast, inline(always))]
    fn index(&mut self, count: u32, unknown: ErrorKind) -> Result<u32, ErrorKind> {
        let index = if cfg!(fast) {
            take::index(&mut self.rest)?
        } else {
            let mut index = 0i32;
            index.read::<Plain>(self)?;
            index as u32
        };
        if index < count { Ok(index) } else { Err(unknown) }
    }

    /// Reads a `bytes` or `string` of at most `bound` bytes.
    #[inline(always)]
    pub(super) fn bytes(&mut self, bound: usize) -> Result<&'a [u8], ErrorKind> {
        match take::len(&mut self.rest)? {
            len if len <= bound => take::fixed(&mut self.rest, len),
            _ => Err(ErrorKind::Bound),
        }
    }

    /// Reads the count of the next block of `T`, which may be at most `room`.
    #[inline(always)]
    pub(super) fn block<T: Value<'a>>(&mut self, room: usize) -> Result<usize, ErrorKind> {
        let count = self.count(room)?;
        if T::EMPTY {
            self.empty = self.empty.checked_sub(count as u32).ok_or(ErrorKind::TooManyEmpty)?;
        }
        Ok(count)
    }

    #[cfg_attr(fast, inline(always))]
    fn count(&mut self, room: usize) -> Result<usize, ErrorKind> {
        match take::block(&mut self.rest)? {
            count if count <= room => Ok(count),
            _ => Err(ErrorKind::Bound),
        }
    }
}
