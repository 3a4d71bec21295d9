//! Nullable unions, and arrays and maps with a bound or a fixed length, as [`Value`]s.

use heapless::vec::VecView;
use heapless::{LinearMap, Vec};

use super::codec::{Form, Plain, Step, Value, ValueReader, ValueWriter};
use crate::ErrorKind;
use crate::wire::{MAX_LEN, raw};

/// An array of a fixed length up to this, such as the axes of a sensor, may be unrolled.
const SHORT: usize = 4;
/// The room that must be reserved for [`write_block`]: a byte for the count, and one for the end.
pub(super) const BLOCK: usize = 2;

impl<'a, T: Value<'a>> Value<'a> for Option<T> {
    const HAS_FIELDS: bool = T::HAS_FIELDS;
    // A union has already reserved the byte of the index.
    const RESERVED: usize = T::RESERVED + (T::BRANCH_COUNT == 1) as usize;

    #[inline]
    fn blank() -> Self {
        None
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        match self {
            None => out.index(F::NULL as usize),
            Some(value) => value.write_branch::<F::Some>(1 - F::NULL as usize, out),
        }
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        let index = input.index(1 + T::BRANCH_COUNT, ErrorKind::Branch)?;
        if index == F::NULL {
            *self = None;
            return Ok(());
        }
        self.insert(T::blank()).read_branch::<F::Some>(index.wrapping_sub(1 - F::NULL), input)
    }
}

impl<'a, T: Value<'a>, const N: usize> Value<'a> for Vec<T, N> {
    const HAS_FIELDS: bool = T::HAS_FIELDS;
    const RESERVED: usize = if T::IS_BYTE { 1 } else { BLOCK };

    #[inline]
    fn blank() -> Self {
        Self::new()
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        T::write_vec::<F>(self, out)
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        T::read_vec::<F>(self, input)
    }
}

impl<'a, T: Value<'a>, const N: usize> Value<'a> for [T; N] {
    const EMPTY: bool = N == 0;
    const HAS_FIELDS: bool = T::HAS_FIELDS;
    // This is the room for `write_exactly`. Bytes make sure of their own.
    const RESERVED: usize = match N {
        _ if T::IS_BYTE => 0,
        0 => 1,
        1..=SHORT => N * T::RESERVED + BLOCK,
        _ => BLOCK,
    };

    #[inline]
    fn blank() -> Self {
        T::blank_array()
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        T::write_array::<F>(self, out)
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        T::read_array::<F>(self, input)
    }
}

/// Reads an array that has as many items as `items`.
#[inline(always)]
pub(super) fn read_exactly<'a, F: Form, T: Value<'a>>(
    items: &mut [T],
    input: &mut impl ValueReader<'a>,
) -> Step {
    let is_short = items.len() <= SHORT;
    input.blocks_into(
        items,
        #[inline(always)]
        |input, block| {
            for item in block {
                input.part::<F, _>(item)?;
                if !is_short {
                    raw::keep_loop();
                }
            }
            Ok(())
        },
    )
}

/// Writes an array whose length is fixed.
#[inline(always)]
pub(super) fn write_exactly<'a, F: Form, T: Value<'a>>(
    items: &[T],
    out: &mut impl ValueWriter,
) -> Step {
    if items.len() > SHORT {
        return T::write_vec::<F>(items, out);
    }
    if !items.is_empty() {
        out.index(items.len())?;
    }
    for item in items {
        out.part::<F, _>(item)?;
    }
    out.index(0)
}

/// Refuses more items than Avro allows, which only a 64-bit processor has room for.
#[inline]
pub(super) fn check_len<T>(len: usize) -> Step {
    let possible = usize::BITS > 32 || size_of::<T>() == 0;
    if possible && len > MAX_LEN { Err(ErrorKind::Length) } else { Ok(()) }
}

/// Writes `count` items as one block, and the 0 that ends an array or map.
#[inline(always)]
pub(super) fn write_block<T, W: ValueWriter>(
    count: usize,
    out: &mut W,
    items: impl FnOnce(&mut W) -> Step,
) -> Step {
    if count != 0 {
        check_len::<T>(count)?;
        out.count(count)?;
        items(out)?;
    }
    out.index(0)
}

#[inline(always)]
pub(super) fn write_items<'a, F: Form, T: Value<'a>>(
    items: &[T],
    out: &mut impl ValueWriter,
) -> Step {
    write_block::<T, _>(
        items.len(),
        out,
        #[inline(always)]
        |out| out.items::<F, T>(items),
    )
}

#[inline(always)]
pub(super) fn read_items<'a, F: Form, T: Value<'a>>(
    items: &mut VecView<T>,
    input: &mut impl ValueReader<'a>,
) -> Step {
    input.blocks_onto(
        items,
        #[inline(always)]
        |input, items, count| {
            raw::extend(
                items,
                count,
                T::blank,
                #[inline(always)]
                |item| input.part::<F, _>(item),
            )
        },
    )
}

/// An entry of a map.
impl<'a, K: Value<'a>, V: Value<'a>> Value<'a> for (K, V) {
    const RESERVED: usize = K::RESERVED + V::RESERVED;
    const HAS_FIELDS: bool = V::HAS_FIELDS;

    #[inline]
    fn blank() -> Self {
        (K::blank(), V::blank())
    }

    #[inline]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        out.part::<Plain, _>(&self.0)?;
        out.part::<F, _>(&self.1)
    }

    #[inline]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        self.0.read::<Plain>(input)?;
        input.part::<F, _>(&mut self.1)
    }
}

impl<'a, K: Value<'a> + Eq, V: Value<'a>, const N: usize> Value<'a> for LinearMap<K, V, N> {
    const RESERVED: usize = BLOCK;
    const HAS_FIELDS: bool = V::HAS_FIELDS;

    #[inline]
    fn blank() -> Self {
        Self::new()
    }

    #[inline]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        write_block::<(K, V), _>(self.len(), out, |out| {
            self.iter().try_for_each(|(key, value)| {
                out.value::<Plain, _>(key)?;
                out.value::<F, _>(value)
            })
        })
    }

    #[inline]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        self.clear();
        // Repeated keys count towards the bound, so that it limits the work too.
        input.blocks::<(K, V)>(N, |input, count| {
            for _ in 0..count {
                let mut entry = <(K, V)>::blank();
                entry.read::<F>(input)?;
                self.insert(entry.0, entry.1).map_err(|_| ErrorKind::Bound)?;
            }
            Ok(())
        })
    }
}
