//! Avro's primitive types, and `fixed`, as [`Value`]s.

use heapless::String;
use heapless::string::StringView;
use heapless::vec::VecView;

use super::codec::{Form, Plain, Reader, Step, Value, Writer};
use super::containers::{read_items, write_items};
use crate::ErrorKind;
use crate::wire::varint::{self, Sink};
use crate::wire::{raw, read};

impl<'a> Value<'a> for () {
    const EMPTY: bool = true;

    #[inline(always)]
    fn blank() {}

    #[inline(always)]
    fn write<F: Form>(&self, _: &mut Writer<'_>) -> Step {
        Ok(())
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, _: &mut Reader<'a>) -> Step {
        Ok(())
    }
}

/// Types that are spelt as a few bytes.
macro_rules! plain {
    ($($rust:ty: $read:path, $bytes:expr;)*) => {$(
        impl<'a> Value<'a> for $rust {
            #[inline(always)]
            fn blank() -> Self {
                Self::default()
            }

            #[cfg_attr(fast, inline(always))]
            fn write<F: Form>(&self, out: &mut Writer<'_>) -> Step {
                out.put($bytes(*self))
            }

            #[inline(always)]
            fn read<F: Form>(&mut self, input: &mut Reader<'a>) -> Step {
                *self = $read(&mut input.rest)?;
                Ok(())
            }
        }
    )*};
}

plain! {
    bool: read::boolean, |value| [u8::from(value)];
    f32: read::float, f32::to_le_bytes;
    f64: read::double, f64::to_le_bytes;
}

/// Each integer type, and whether its [`Plain`] form is a `long`.
macro_rules! integers {
    ($($rust:ty: $long:literal $({ $($more:item)* })?),*) => {$(
        impl<'a> Value<'a> for $rust {
            #[inline(always)]
            fn blank() -> Self {
                0
            }

            #[cfg_attr(fast, inline(always))]
            fn write<F: Form>(&self, out: &mut Writer<'_>) -> Step {
                if F::LONG.unwrap_or($long) {
                    varint::put_long(out, convert(*self)?)
                } else {
                    varint::put_int(out, convert(*self)?)
                }
            }

            #[inline(always)]
            fn read<F: Form>(&mut self, input: &mut Reader<'a>) -> Step {
                // The input is not advanced until the value is known to fit.
                (*self, input.rest) = if F::LONG.unwrap_or($long) {
                    let (value, rest) = varint::take_long(input.rest)?;
                    (convert(value)?, rest)
                } else {
                    let (value, rest) = varint::take_int(input.rest)?;
                    (convert(value)?, rest)
                };
                Ok(())
            }

            $($($more)*)?
        }
    )*};
}

integers!(i8: false, i16: false, u16: false, i32: false, u32: true, i64: true, u64: true);

// Unless its form says that they are integers, a `Vec` of these is `bytes`.
integers!(u8: false {
    #[inline(always)]
    fn write_vec<F: Form>(items: &[u8], out: &mut Writer<'_>) -> Step {
        if F::LONG.is_none() { items.write::<Plain>(out) } else { write_items::<F, u8>(items, out) }
    }

    #[inline(always)]
    fn read_vec<F: Form>(items: &mut VecView<u8>, input: &mut Reader<'a>) -> Step {
        if F::LONG.is_none() { read_bytes(items, input) } else { read_items::<F, u8>(items, input) }
    }
});

#[inline(always)]
fn convert<T>(value: impl TryInto<T>) -> Result<T, ErrorKind> {
    value.try_into().map_err(|_| ErrorKind::Range)
}

impl<'a, const N: usize> Value<'a> for [u8; N] {
    const EMPTY: bool = N == 0;

    #[inline(always)]
    fn blank() -> Self {
        [0; N]
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut Writer<'_>) -> Step {
        out.fixed(self);
        Ok(())
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut Reader<'a>) -> Step {
        raw::copy(self, read::array::<N>(&mut input.rest)?);
        Ok(())
    }
}

impl<'a> Value<'a> for &'a [u8] {
    #[inline(always)]
    fn blank() -> Self {
        &[]
    }

    #[cfg_attr(fast, inline(always))]
    fn write<F: Form>(&self, out: &mut Writer<'_>) -> Step {
        out.len(self.len())?;
        out.fixed(self);
        Ok(())
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut Reader<'a>) -> Step {
        *self = read::bytes(&mut input.rest)?;
        Ok(())
    }
}

impl<'a> Value<'a> for &'a str {
    #[inline(always)]
    fn blank() -> Self {
        ""
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut Writer<'_>) -> Step {
        self.as_bytes().write::<Plain>(out)
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut Reader<'a>) -> Step {
        *self = read::string(&mut input.rest)?;
        Ok(())
    }
}

impl<'a, const N: usize> Value<'a> for String<N> {
    #[inline(always)]
    fn blank() -> Self {
        Self::new()
    }

    #[inline(always)]
    fn write<F: Form>(&self, out: &mut Writer<'_>) -> Step {
        self.as_bytes().write::<Plain>(out)
    }

    #[inline(always)]
    fn read<F: Form>(&mut self, input: &mut Reader<'a>) -> Step {
        read_text(self, input)
    }
}

#[cfg_attr(fast, inline(always))]
fn read_text(text: &mut StringView, input: &mut Reader<'_>) -> Step {
    read::whole(&mut input.rest, |rest| {
        let bytes = bounded(rest, text.capacity())?;
        if raw::set_text(text, bytes) { Ok(()) } else { Err(ErrorKind::Utf8) }
    })
}

#[cfg_attr(fast, inline(always))]
fn read_bytes(bytes: &mut VecView<u8>, input: &mut Reader<'_>) -> Step {
    read::whole(&mut input.rest, |rest| {
        raw::set_bytes(bytes, bounded(rest, bytes.capacity())?);
        Ok(())
    })
}

#[inline(always)]
fn bounded<'a>(input: &mut &'a [u8], bound: usize) -> Result<&'a [u8], ErrorKind> {
    match read::len(input)? {
        len if len <= bound => read::fixed(input, len),
        _ => Err(ErrorKind::Bound),
    }
}
