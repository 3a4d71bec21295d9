//! Arrays and maps that have no bound, and so borrow.

use core::fmt;
use core::marker::PhantomData;

use super::codec::{Form, Plain, Step, Value, ValueReader, ValueWriter, read_front};
use super::containers::{BLOCK, write_block, write_items};
use crate::ErrorKind;
use crate::wire::{MAX_LEN, read};

/// An array with no `maxItems`.
///
/// To encode one, make it from a slice. A decoded one points into the input, which has been
/// checked in full, and decodes each item again as you iterate.
///
/// ```
/// use avrolet::record::Array;
///
/// let samples: Array<'_, i32> = Array::new(&[3, 4]);
/// assert_eq!(samples.iter().sum::<i32>(), 7);
/// ```
///
/// The generator sets `F` where the items' Rust type can stand for two Avro types.
pub struct Array<'a, T, F = Plain> {
    items: Items<'a, T>,
    form: PhantomData<F>,
}

enum Items<'a, T> {
    Slice(&'a [T]),
    Encoded { blocks: &'a [u8], len: usize },
}

impl<'a, T, F> Array<'a, T, F> {
    /// An array of the caller's items.
    pub const fn new(items: &'a [T]) -> Self {
        Self { items: Items::Slice(items), form: PhantomData }
    }

    /// The number of items.
    pub const fn len(&self) -> usize {
        match self.items {
            Items::Slice(items) => items.len(),
            Items::Encoded { len, .. } => len,
        }
    }

    /// Whether there are no items.
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items, by value.
    pub const fn iter(&self) -> Iter<'a, T, F> {
        Iter { rest: *self, in_block: 0 }
    }
}

impl<'a, T: Value<'a> + Clone, G: Form> Value<'a> for Array<'a, T, G> {
    const HAS_FIELDS: bool = T::HAS_FIELDS;
    const RESERVED: usize = BLOCK;

    #[inline]
    fn blank() -> Self {
        Self::new(&[])
    }

    #[inline]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        match self.items {
            Items::Slice(items) => write_items::<G, T>(items, out),
            Items::Encoded { len, .. } => write_block::<(), _>(len, out, |out| {
                self.iter().try_for_each(|item| out.value::<G, _>(&item))
            }),
        }
    }

    #[inline]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        let (blocks, mut len) = (input.rest(), 0usize);
        input.blocks::<T>(usize::MAX, |input, count| {
            len = len.checked_add(count).filter(|&len| len <= MAX_LEN).ok_or(ErrorKind::Length)?;
            (0..count).try_for_each(|_| {
                input.part::<G, _>(&mut T::blank())?;
                input.check()
            })
        })?;
        self.items = Items::Encoded { blocks, len };
        Ok(())
    }
}

/// The items of an [`Array`].
pub struct Iter<'a, T, F = Plain> {
    rest: Array<'a, T, F>,
    in_block: usize,
}

impl<'a, T: Value<'a> + Clone, F: Form> Iterator for Iter<'a, T, F> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        match &mut self.rest.items {
            Items::Slice(items) => items.split_off_first().cloned(),
            Items::Encoded { blocks, len } => {
                *len = len.checked_sub(1)?;
                if self.in_block == 0 {
                    self.in_block = read::block(blocks).ok()?;
                }
                self.in_block = self.in_block.checked_sub(1)?;
                let mut item = T::blank();
                *blocks = read_front::<F>(&mut item, blocks).ok()?;
                Some(item)
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rest.len(), Some(self.rest.len()))
    }
}

impl<'a, T: Value<'a> + Clone, F: Form> ExactSizeIterator for Iter<'a, T, F> {}

impl<'a, T: Value<'a> + Clone, F: Form> IntoIterator for Array<'a, T, F> {
    type Item = T;
    type IntoIter = Iter<'a, T, F>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Value<'a> + Clone, F: Form> IntoIterator for &Array<'a, T, F> {
    type Item = T;
    type IntoIter = Iter<'a, T, F>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, F> From<&'a [T]> for Array<'a, T, F> {
    fn from(items: &'a [T]) -> Self {
        Self::new(items)
    }
}

impl<T, F> Default for Array<'_, T, F> {
    fn default() -> Self {
        Self::new(&[])
    }
}

// These are not derived, because they hold whatever `T` and `F` are.
impl<T, F> Copy for Array<'_, T, F> {}
impl<T> Copy for Items<'_, T> {}

impl<T, F> Clone for Array<'_, T, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Clone for Items<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Value<'a> + Clone + PartialEq, F: Form> PartialEq for Array<'a, T, F> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other)
    }
}

impl<'a, T: Value<'a> + Clone + Eq, F: Form> Eq for Array<'a, T, F> {}

impl<'a, T: Value<'a> + Clone + fmt::Debug, F: Form> fmt::Debug for Array<'a, T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

#[cfg(feature = "defmt")]
impl<'a, T: Value<'a> + Clone + defmt::Format, F: Form> defmt::Format for Array<'a, T, F> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "[");
        for (index, item) in self.iter().enumerate() {
            defmt::write!(f, "{=str}{}", if index == 0 { "" } else { ", " }, item);
        }
        defmt::write!(f, "]");
    }
}
