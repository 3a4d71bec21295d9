//! Avro's primitive types, and `fixed`, as [`Value`]s.

use heapless::String;
use heapless::string::StringView;
use heapless::vec::VecView;

use super::codec::{Form, Plain, Step, Value, ValueReader, ValueWriter};
use super::containers::{BLOCK, check_len, read_exactly, read_items, write_block, write_items};
use crate::ErrorKind;
use crate::wire::{raw, varint};

impl<'a> Value<'a> for () {
    const EMPTY: bool = true;

    #[inline]
    fn blank() {}

    #[inline(always)]
    fn write<F: Form>(&self, _: &mut impl ValueWriter) -> Step {
        Ok(())
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, _: &mut impl ValueReader<'a>) -> Step {
        Ok(())
    }
}

impl<'a> Value<'a> for bool {
    const RESERVED: usize = 1;

    #[inline]
    fn blank() -> Self {
        false
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        out.boolean(*self)
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        *self = input.boolean()?;
        Ok(())
    }
}

macro_rules! floats {
    ($($rust:ty: $name:ident),*) => {$(
        impl<'a> Value<'a> for $rust {
            const RESERVED: usize = size_of::<Self>();

            #[inline]
            fn blank() -> Self {
                Self::from_bits(1)
            }

            #[inline(always)]
            fn blank_array<const N: usize>() -> [Self; N] {
                [0.0; N]
            }

            #[inline(always)]
            fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
                out.$name(self)
            }

            #[inline(always)]
            fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
                input.float(self)
            }

            #[cfg(target_endian = "little")]
            #[inline(always)]
            fn write_vec<F: Form>(items: &[Self], out: &mut impl ValueWriter) -> Step {
                write_block::<Self, _>(items.len(), out, #[inline(always)] |out| {
                    if let Some(space) = out.space(size_of_val(items))? {
                        raw::put_floats(space, items);
                    }
                    Ok(())
                })
            }

            #[cfg(target_endian = "little")]
            #[inline(always)]
            fn read_vec<F: Form>(items: &mut VecView<Self>, input: &mut impl ValueReader<'a>) -> Step {
                input.blocks_onto(items, #[inline(always)] |input, items, count| {
                    raw::extend_floats(items, input.fixed(count.saturating_mul(size_of::<Self>()))?);
                    Ok(())
                })
            }

            #[inline(always)]
            fn read_array<F: Form>(items: &mut [Self], input: &mut impl ValueReader<'a>) -> Step {
                input.blocks_into(items, #[inline(always)] |input, block| {
                    let bytes = input.fixed(size_of_val(block))?.chunks_exact(size_of::<Self>());
                    block.iter_mut().zip(bytes).for_each(|(item, bytes)| raw::set_float(item, bytes));
                    Ok(())
                })
            }
        }
    )*};
}

floats!(f32: float, f64: double);

/// One of Rust's integer types, of up to 64 bits.
pub trait Integer:
    Copy + Default + TryFrom<i32> + TryFrom<i64> + TryInto<i32> + TryInto<i64>
{
    /// Its size in bits.
    const BITS: u32;
    /// Whether it can be negative.
    const SIGNED: bool;

    /// The low bits of `number`.
    fn truncate(number: i64) -> Self;

    /// The number, if it fits a `long` or, if not `is_long`, an `int`.
    #[inline(always)]
    fn widen(self, is_long: bool) -> Result<i64, ErrorKind> {
        if is_long { convert(self) } else { convert::<i32>(self).map(i64::from) }
    }

    /// How many bits can be in use, in a number that fits both this type and its Avro type.
    #[inline(always)]
    fn width(is_long: bool) -> u32 {
        let avro = if is_long { i64::BITS } else { i32::BITS };
        Self::BITS.min(avro - u32::from(!Self::SIGNED))
    }
}

/// Each integer type, and whether its [`Plain`] form is a `long`.
macro_rules! integers {
    ($($rust:ty: $long:literal $({ $($more:item)* })?),*) => {$(
        impl Integer for $rust {
            const BITS: u32 = <$rust>::BITS;
            const SIGNED: bool = <$rust>::MIN != 0;

            #[inline]
            fn truncate(number: i64) -> Self {
                number as Self
            }
        }

        impl<'a> Value<'a> for $rust {
            // The zigzag of an unsigned number has one more bit, for the sign.
            const RESERVED: usize = varint::most_bytes(Self::BITS + !Self::SIGNED as u32);

            #[inline]
            fn blank() -> Self {
                (1u64 << 32 | 1) as Self
            }

            #[inline(always)]
            fn blank_array<const N: usize>() -> [Self; N] {
                [0; N]
            }

            #[inline(always)]
            fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
                out.integer(*self, F::LONG.unwrap_or($long))
            }

            #[inline(always)]
            fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
                *self = input.integer(F::LONG.unwrap_or($long))?;
                Ok(())
            }

            $($($more)*)?
        }
    )*};
}

integers!(i8: false, i16: false, u16: false, i32: false, u32: true, i64: true, u64: true);

// Unless its form says that they are integers, a `Vec` of these is `bytes` and an array a `fixed`.
integers!(u8: false {
    const IS_BYTE: bool = true;

    #[inline(always)]
    fn write_vec<F: Form>(items: &[u8], out: &mut impl ValueWriter) -> Step {
        if F::LONG.is_none() {
            return items.write::<Plain>(out);
        }
        out.reserve(BLOCK - <&[u8]>::RESERVED)?;
        write_items::<F, u8>(items, out)
    }

    #[inline(always)]
    fn read_vec<F: Form>(items: &mut VecView<u8>, input: &mut impl ValueReader<'a>) -> Step {
        if F::LONG.is_none() { read_bytes(items, input) } else { read_items::<F, u8>(items, input) }
    }

    #[inline(always)]
    fn write_array<F: Form>(items: &[u8], out: &mut impl ValueWriter) -> Step {
        if F::LONG.is_some() {
            out.reserve(BLOCK)?;
            return write_items::<F, u8>(items, out);
        }
        out.fixed(items)
    }

    #[inline(always)]
    fn read_array<F: Form>(items: &mut [u8], input: &mut impl ValueReader<'a>) -> Step {
        if F::LONG.is_some() {
            return read_exactly::<F, u8>(items, input);
        }
        raw::copy(items, input.fixed(items.len())?);
        Ok(())
    }
});

#[inline]
pub(super) fn convert<T>(value: impl TryInto<T>) -> Result<T, ErrorKind> {
    value.try_into().map_err(|_| ErrorKind::Range)
}

impl<'a> Value<'a> for &'a [u8] {
    const RESERVED: usize = 1;

    #[inline]
    fn blank() -> Self {
        &[]
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        check_len::<u8>(self.len())?;
        out.bytes(self)
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        *self = input.shared(
            #[inline(always)]
            |input| input.bytes(usize::MAX),
        )?;
        Ok(())
    }
}

impl<'a> Value<'a> for &'a str {
    const RESERVED: usize = 1;

    #[inline]
    fn blank() -> Self {
        ""
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        self.as_bytes().write::<Plain>(out)
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        *self = input.shared(
            #[inline(always)]
            |input| raw::text(input.bytes(usize::MAX)?).ok_or(ErrorKind::Utf8),
        )?;
        Ok(())
    }
}

impl<'a, const N: usize> Value<'a> for String<N> {
    const RESERVED: usize = 1;

    #[inline]
    fn blank() -> Self {
        Self::new()
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        self.as_bytes().write::<Plain>(out)
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        read_text(self, input)
    }
}

#[inline(always)]
fn read_text<'a>(text: &mut StringView, input: &mut impl ValueReader<'a>) -> Step {
    input.shared(
        #[inline(always)]
        move |input| {
            let bytes = input.bytes(text.capacity())?;
            if raw::set_text(text, bytes) { Ok(()) } else { Err(ErrorKind::Utf8) }
        },
    )
}

#[inline(always)]
fn read_bytes<'a>(bytes: &mut VecView<u8>, input: &mut impl ValueReader<'a>) -> Step {
    input.shared(
        #[inline(always)]
        move |input| {
            raw::set_bytes(bytes, input.bytes(bytes.capacity())?);
            Ok(())
        },
    )
}
