//! The quick pass: see [`passes`](super::passes).
//!
//! Its errors are dropped, so it keeps no place, and their kinds need not be right. What it does
//! accept must give the very bytes or value that the exact pass gives.

use super::codec::{Form, Place, Plain, Step, Value};
use super::passes::{ValueReader, ValueWriter};
use super::scalars::{Integer, convert};
use crate::ErrorKind;
use crate::wire::raw::{self, Float, QuickInput, QuickOutput};
use crate::wire::varint::{self, ONE_BYTE};

/// The bits of a length or a count, which is an `int` and not negative.
const LEN_BITS: u32 = 31;
const GIVE_UP: ErrorKind = ErrorKind::Mismatch;

/// Gives the datum or, if the pass gives up, the buffer.
#[inline(always)]
pub fn encode<'a, 'b, T: Value<'a>>(
    value: &T,
    buf: &'b mut [u8],
) -> Result<&'b [u8], &'b mut [u8]> {
    QuickOutput::fill(
        buf,
        #[inline(always)]
        |out| {
            out.reserve(T::RESERVED)?;
            value.write::<Plain>(out)
        },
    )
}

/// Decodes over `value`, and gives the bytes after it, unless the pass gives up.
#[inline(always)]
pub fn decode<'a, F: Form>(value: &mut impl Value<'a>, bytes: &'a [u8]) -> Option<&'a [u8]> {
    let mut input = QuickInput::new(bytes);
    value.read::<F>(&mut input).ok()?;
    Some(input.rest())
}

impl ValueWriter for QuickOutput<'_> {
    #[inline]
    fn reserve(&mut self, size: usize) -> Step {
        self.reserve_more(size)
    }

    #[inline]
    fn boolean(&mut self, value: bool) -> Step {
        self.array([value.into()])
    }

    #[inline(always)]
    fn integer<T: Integer>(&mut self, value: T, is_long: bool) -> Step {
        let number = value.widen(is_long)?;
        match (T::width(is_long), T::SIGNED) {
            (width @ ..=32, true) => self.signed(number as i32, width),
            (width @ ..=32, false) => self.unsigned(number as u32, width),
            _ => self.varint64(varint::zigzag64(number)),
        }
    }

    #[inline(always)]
    fn float(&mut self, value: &f32) -> Step {
        self.array(value.to_le_bytes())
    }

    #[inline]
    fn double(&mut self, value: &f64) -> Step {
        // As one number it would pass through the floating-point unit and the stack of a Cortex-M4.
        let bits = value.to_bits();
        self.array(raw::opaque(bits as u32).to_le_bytes())?;
        self.array(raw::opaque((bits >> 32) as u32).to_le_bytes())
    }

    #[inline(always)]
    fn index(&mut self, index: usize) -> Step {
        if index < ONE_BYTE {
            return self.array([(index as u8) << 1]);
        }
        core::hint::cold_path();
        self.reserve(varint::most_bytes(LEN_BITS + 1) - 1)?;
        self.unsigned(index as u32, LEN_BITS)
    }

    #[inline]
    fn space(&mut self, len: usize) -> Result<Option<&mut [u8]>, ErrorKind> {
        self.take(len).map(Some)
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) -> Step {
        self.index(bytes.len())?;
        self.fixed(bytes)
    }

    #[inline(always)]
    fn items<'a, F: Form, T: Value<'a>>(&mut self, items: &[T]) -> Step {
        self.each(
            items,
            T::RESERVED,
            #[inline(always)]
            |out, item| out.part::<F, T>(item),
        )
    }

    #[inline(always)]
    fn part<'a, F: Form, T: Value<'a>>(&mut self, value: &T) -> Step {
        if T::GENERATED {
            self.lend_to_call(
                T::RESERVED,
                #[inline(always)]
                |out| value.write::<F>(out),
            )
        } else {
            self.lend(
                T::RESERVED,
                #[inline(always)]
                |out| value.write::<F>(out),
            )
        }
    }

    #[inline(always)]
    fn member<'a, F: Form, T: Value<'a>>(&mut self, _: Place, value: &T) -> Step {
        self.part::<F, T>(value)
    }
}

/// Reads an index, a length or a count of at most `most`.
#[inline(always)]
fn at_most(input: &mut QuickInput<'_>, most: usize) -> Result<usize, ErrorKind> {
    let number = match most {
        // The lowest bit is the sign. Turning it to the top makes a negative number too large.
        ..ONE_BYTE => input.byte()?.rotate_right(1),
        _ => input.unsigned(LEN_BITS.min(most.ilog2() + 1))?,
    };
    usize::try_from(number).ok().filter(|&number| number <= most).ok_or(GIVE_UP)
}

/// Reads a count that must be `count`.
#[inline(always)]
fn expect(input: &mut QuickInput<'_>, count: usize) -> Step {
    if at_most(input, count)? == count { Ok(()) } else { Err(GIVE_UP) }
}

impl<'a> ValueReader<'a> for QuickInput<'a> {
    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.as_slice()
    }

    #[inline]
    fn check(&self) -> Step {
        Ok(())
    }

    #[inline(always)]
    fn shared<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, ErrorKind>,
    ) -> Result<T, ErrorKind> {
        read(self)
    }

    #[inline]
    fn boolean(&mut self) -> Result<bool, ErrorKind> {
        let byte @ (0 | 1) = self.byte()? else { return Err(GIVE_UP) };
        Ok(byte & 1 != 0)
    }

    #[inline(always)]
    fn integer<T: Integer>(&mut self, is_long: bool) -> Result<T, ErrorKind> {
        Ok(T::truncate(match (T::width(is_long), T::SIGNED) {
            (width @ ..=32, true) => self.signed(width)?.into(),
            (width @ ..=32, false) => self.unsigned(width)?.into(),
            (_, true) => self.long()?,
            (_, false) => self.unsigned_long()?,
        }))
    }

    #[inline(always)]
    fn float<T: Float>(&mut self, value: &mut T) -> Step {
        raw::set_float(value, self.split(size_of::<T>())?);
        Ok(())
    }

    #[inline(always)]
    fn index(&mut self, count: u32, _: ErrorKind) -> Result<u32, ErrorKind> {
        Ok(at_most(self, convert(count.checked_sub(1).ok_or(GIVE_UP)?)?)? as u32)
    }

    #[inline(always)]
    fn fixed(&mut self, size: usize) -> Result<&'a [u8], ErrorKind> {
        self.split(size)
    }

    #[inline(always)]
    fn bytes(&mut self, bound: usize) -> Result<&'a [u8], ErrorKind> {
        let len = at_most(self, bound)?;
        self.split(len)
    }

    #[inline(always)]
    fn blocks<T: Value<'a>>(
        &mut self,
        bound: usize,
        mut items: impl FnMut(&mut Self, usize) -> Step,
    ) -> Step {
        // Items that take no bytes have a limit, which only the exact pass counts towards.
        let count = at_most(self, if T::EMPTY { 0 } else { bound })?;
        if count == 0 {
            return Ok(());
        }
        items(self, count)?;
        expect(self, 0)
    }

    #[inline(always)]
    fn blocks_into<T: Value<'a>>(
        &mut self,
        items: &mut [T],
        read: impl Fn(&mut Self, &mut [T]) -> Step,
    ) -> Step {
        if !items.is_empty() {
            if T::EMPTY {
                return Err(GIVE_UP);
            }
            expect(self, items.len())?;
            read(self, items)?;
        }
        expect(self, 0)
    }

    #[inline(always)]
    fn part<F: Form, T: Value<'a>>(&mut self, value: &mut T) -> Step {
        if !T::GENERATED {
            return value.read::<F>(self);
        }
        // If this is kept as a function, a copy lets both it and its caller use registers.
        let mut copy = *self;
        *self = raw::maybe_inline(move || value.read::<F>(&mut copy).map(|()| copy))?;
        Ok(())
    }

    #[inline(always)]
    fn member<F: Form, T: Value<'a>>(&mut self, _: Place, value: &mut T) -> Step {
        self.part::<F, T>(value)
    }
}
