//! The exact pass of decoding: see [`passes`](super::passes).
//!
//! The code of each read exists once. On an error it notes the error and gives a blank value. A
//! field then takes only a call and a store, and [`Reader::settle`] finds the error at the end.

use heapless::vec::VecView;

use super::codec::{Form, NO_NODE, Place, Step, Value};
use super::passes::ValueReader;
use super::scalars::Integer;
use crate::wire::raw::{self, Float, Input};
use crate::wire::take;
use crate::{Error, ErrorKind};

/// Takes values off the front of a datum.
pub struct Reader<'a> {
    rest: Input<'a>,
    /// How many more items may take no bytes.
    empty: u32,
    /// The innermost field that is being read.
    node: u32,
    /// The address of the first byte, from which an error's offset is counted.
    start: usize,
    /// The first error that was noted and not returned.
    fault: Option<ErrorKind>,
    /// The node that `fault` is placed at. Apart from it, this can be set without a test.
    fault_node: u16,
    /// How many bytes had been read at `fault`.
    fault_offset: usize,
}

impl<'a> Reader<'a> {
    /// As many as the table-driven decoders allow at first. Five bytes can declare two billion.
    const MAX_EMPTY: u32 = 1 << 20;

    #[inline(never)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: Input::new(bytes),
            empty: Self::MAX_EMPTY,
            node: NO_NODE.into(),
            start: bytes.as_ptr().addr(),
            fault: None,
            fault_node: NO_NODE,
            fault_offset: 0,
        }
    }

    /// The result of reading a datum that must fill the input.
    #[inline(always)]
    pub(super) fn finish(&mut self, step: Step) -> Result<(), Error> {
        self.end(step);
        self.outcome()
    }

    #[inline(never)]
    fn end(&mut self, mut step: Step) {
        if step.is_ok() && !self.rest().is_empty() {
            self.node = NO_NODE.into();
            step = Err(ErrorKind::TrailingBytes);
        }
        self.or_blank(step);
    }

    /// The result of reading from the front of the input.
    #[inline(always)]
    pub(super) fn settle(&mut self, step: Step) -> Result<(), Error> {
        self.or_blank(step);
        self.outcome()
    }

    #[inline(always)]
    fn outcome(&self) -> Result<(), Error> {
        let Some(kind) = self.fault else { return Ok(()) };
        Err(Error::new(kind, self.fault_offset).at(self.fault_node))
    }

    #[inline(never)]
    fn note(&mut self, kind: ErrorKind) {
        if self.fault.is_none() {
            (self.fault, self.fault_node) = (Some(kind), self.node as u16);
            self.fault_offset = self.rest().as_ptr().addr().wrapping_sub(self.start);
        }
    }

    /// Notes an error, and gives a blank value in its place.
    #[inline]
    fn or_blank<T: Default>(&mut self, result: Result<T, ErrorKind>) -> T {
        result.unwrap_or_else(|kind| {
            self.note(kind);
            T::default()
        })
    }

    /// Runs `read` as a function of its own, which notes its error.
    #[inline(never)]
    fn call<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, ErrorKind>) -> T {
        let result = read(self);
        self.or_blank(result)
    }

    #[inline(never)]
    fn int(&mut self) -> i32 {
        self.varint(take::int)
    }

    #[inline(never)]
    fn long(&mut self) -> i64 {
        self.varint(take::long)
    }

    /// Gives `take` a copy of the cursor, which is then stored once and not for each byte.
    #[inline(always)]
    fn varint<T: Default>(&mut self, take: fn(&mut Input<'a>) -> Result<T, ErrorKind>) -> T {
        let mut rest = self.rest;
        let result = take(&mut rest);
        self.rest = rest;
        self.or_blank(result)
    }

    /// Reads the count of the next block, which must be at most `room`.
    #[inline(never)]
    fn count(&mut self, room: usize) -> usize {
        let mut rest = self.rest;
        match take::small(&mut rest).map(usize::from) {
            Some(count) if count <= room => {
                self.rest = rest;
                count
            }
            _ => self.any_count(room),
        }
    }

    /// [`count`](Self::count) where it is large, negative or wrong.
    #[cold]
    #[inline(never)]
    fn any_count(&mut self, room: usize) -> usize {
        let count = take::as_block(|| Ok(self.long()));
        self.or_blank(
            count.and_then(|count| if count <= room { Ok(count) } else { Err(ErrorKind::Bound) }),
        )
    }

    /// Counts `count` items towards the limit, if they take no bytes.
    #[inline(always)]
    fn allow<T: Value<'a>>(&mut self, count: usize) -> Step {
        if T::EMPTY {
            self.empty = self.empty.checked_sub(count as u32).ok_or(ErrorKind::TooManyEmpty)?;
        }
        Ok(())
    }

    /// Reads `value`, and moves any error within it to `node`, whether returned or noted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn as_a_whole<F: Form, T: Value<'a>>(&mut self, node: u16, value: &mut T) -> Step {
        let was_sound = self.fault.is_none();
        let step = self.part::<F, T>(value);
        self.node = node.into();
        if was_sound {
            self.fault_node = node;
        }
        step
    }

    /// A generated type's code is here once, wherever the type is used.
    pub(super) fn generated<F: Form>(&mut self, value: &mut impl Value<'a>) -> Step {
        value.read::<F>(self)
    }

    /// Reads a value that is no field, and returns any error.
    #[inline]
    pub fn value<F: Form, T: Value<'a>>(&mut self, value: &mut T) -> Step {
        self.part::<F, T>(value)?;
        self.check()
    }

    /// Reads the index of a union's branch, which must be below `count`, and returns any error.
    pub fn branch(&mut self, count: u32) -> Result<u32, ErrorKind> {
        let index = self.index(count, ErrorKind::Branch)?;
        self.check().map(|()| index)
    }
}

impl<'a> ValueReader<'a> for Reader<'a> {
    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.rest.as_slice()
    }

    #[inline]
    fn check(&self) -> Step {
        self.fault.map_or(Ok(()), Err)
    }

    #[inline]
    fn shared<T: Default>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, ErrorKind>,
    ) -> Result<T, ErrorKind> {
        Ok(self.call(read))
    }

    #[inline]
    fn boolean(&mut self) -> Result<bool, ErrorKind> {
        self.shared(|input| take::boolean(&mut input.rest))
    }

    #[inline(always)]
    fn integer<T: Integer>(&mut self, is_long: bool) -> Result<T, ErrorKind> {
        let number = if is_long { self.long() } else { self.int().into() };
        Ok(self.or_blank(T::try_from(number).map_err(|_| ErrorKind::Range)))
    }

    #[inline]
    fn float<T: Float>(&mut self, value: &mut T) -> Step {
        // With the number as a result, the optimiser sees that the blank one is not needed.
        *value = self.call(|input| {
            let mut value = T::default();
            raw::set_float(&mut value, input.fixed(size_of::<T>())?);
            Ok(value)
        });
        Ok(())
    }

    #[inline]
    fn index(&mut self, count: u32, unknown: ErrorKind) -> Result<u32, ErrorKind> {
        self.shared(move |input| {
            Some(input.int() as u32).filter(|&index| index < count).ok_or(unknown)
        })
    }

    #[inline]
    fn fixed(&mut self, size: usize) -> Result<&'a [u8], ErrorKind> {
        take::fixed(&mut self.rest, size)
    }

    #[inline(always)]
    fn bytes(&mut self, bound: usize) -> Result<&'a [u8], ErrorKind> {
        let len = take::as_len(self.long())?;
        if len <= bound { self.fixed(len) } else { Err(ErrorKind::Bound) }
    }

    #[inline(always)]
    fn blocks<T: Value<'a>>(
        &mut self,
        mut room: usize,
        mut items: impl FnMut(&mut Self, usize) -> Step,
    ) -> Step {
        while let count @ 1.. = self.count(room) {
            self.allow::<T>(count)?;
            room = room.wrapping_sub(count);
            items(self, count)?;
        }
        Ok(())
    }

    // The vector knows its room, so the loop needs no register for it.
    #[inline(always)]
    fn blocks_onto<T: Value<'a>>(
        &mut self,
        items: &mut VecView<T>,
        read: impl Fn(&mut Self, &mut VecView<T>, usize) -> Step,
    ) -> Step {
        items.clear();
        while let count @ 1.. = self.count(raw::spare(items).len()) {
            self.allow::<T>(count)?;
            read(self, items, count)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn blocks_into<T: Value<'a>>(
        &mut self,
        mut items: &mut [T],
        read: impl Fn(&mut Self, &mut [T]) -> Step,
    ) -> Step {
        while let Some(block @ [_, ..]) = items.split_off_mut(..self.count(items.len())) {
            self.allow::<T>(block.len())?;
            read(self, block)?;
        }
        if items.is_empty() { Ok(()) } else { Err(ErrorKind::TooFew) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part<F: Form, T: Value<'a>>(&mut self, value: &mut T) -> Step {
        if !T::GENERATED {
            return value.read::<F>(self);
        }
        let outer = self.node;
        self.generated::<F>(value)?;
        self.node = outer;
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn member<F: Form, T: Value<'a>>(&mut self, place: Place, value: &mut T) -> Step {
        match place {
            Place::Outermost(node) if T::HAS_FIELDS => self.as_a_whole::<F, T>(node, value),
            Place::Nowhere if T::HAS_FIELDS => self.as_a_whole::<F, T>(NO_NODE, value),
            Place::Unnamed | Place::Nowhere => self.part::<F, T>(value),
            Place::Field(node) | Place::Outermost(node) => {
                self.node = node.into();
                self.part::<F, T>(value)
            }
        }
    }
}
