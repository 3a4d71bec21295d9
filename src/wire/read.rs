//! Each function takes one value off the front of `input`.
//!
//! On failure `input` is unchanged. [`ErrorKind::Truncated`] means that more input may help.

use super::{MAX_LEN, raw, varint};
use crate::ErrorKind;

/// A `boolean`.
#[inline]
pub fn boolean(input: &mut &[u8]) -> Result<bool, ErrorKind> {
    match **input {
        [byte @ (0 | 1), ref rest @ ..] => {
            *input = rest;
            Ok(byte == 1)
        }
        [] => Err(ErrorKind::Truncated),
        _ => Err(ErrorKind::Boolean),
    }
}

/// An `int`.
#[cfg_attr(fast, inline(always))]
pub fn int(input: &mut &[u8]) -> Result<i32, ErrorKind> {
    let value;
    (value, *input) = varint::take_int(input)?;
    Ok(value)
}

/// A `long`.
#[cfg_attr(fast, inline(always))]
pub fn long(input: &mut &[u8]) -> Result<i64, ErrorKind> {
    let value;
    (value, *input) = varint::take_long(input)?;
    Ok(value)
}

/// The index of an enum's symbol or a union's branch. A negative one is above any real index.
#[inline(always)]
pub fn index(input: &mut &[u8]) -> Result<u32, ErrorKind> {
    small_or(input, |input| int(input).map(|index| index as u32))
}

/// A `float`.
#[inline]
pub fn float(input: &mut &[u8]) -> Result<f32, ErrorKind> {
    array(input).map(|bytes| f32::from_le_bytes(*bytes))
}

/// A `double`.
#[inline]
pub fn double(input: &mut &[u8]) -> Result<f64, ErrorKind> {
    array(input).map(|bytes| f64::from_le_bytes(*bytes))
}

/// A `fixed` whose size is known when compiling.
#[inline]
pub fn array<'a, const N: usize>(input: &mut &'a [u8]) -> Result<&'a [u8; N], ErrorKind> {
    let (bytes, rest) = input.split_first_chunk().ok_or(ErrorKind::Truncated)?;
    *input = rest;
    Ok(bytes)
}

/// A `fixed` of `size` bytes.
#[inline]
pub fn fixed<'a>(input: &mut &'a [u8], size: usize) -> Result<&'a [u8], ErrorKind> {
    input.split_off(..size).ok_or(ErrorKind::Truncated)
}

/// The length that starts a `string` or `bytes`.
#[inline(always)]
pub fn len(input: &mut &[u8]) -> Result<usize, ErrorKind> {
    let len = small_or(input, |input| within_limit(long(input)? as u64))?;
    usize::try_from(len).map_err(|_| ErrorKind::Length)
}

/// A `bytes`.
#[cfg_attr(fast, inline(always))]
pub fn bytes<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], ErrorKind> {
    whole(input, |input| {
        let len = len(input)?;
        fixed(input, len)
    })
}

/// A `string`.
#[inline]
pub fn string<'a>(input: &mut &'a [u8]) -> Result<&'a str, ErrorKind> {
    whole(input, |input| raw::text(bytes(input)?).ok_or(ErrorKind::Utf8))
}

/// The number of items in the next block of an array or map; 0 ends it.
///
/// A negative count is followed by the block's size in bytes, which is read and dropped.
#[inline(always)]
pub fn block(input: &mut &[u8]) -> Result<usize, ErrorKind> {
    let count = small_or(input, |input| {
        let count = long(input)?;
        if count < 0 {
            within_limit(long(input)? as u64)?;
        }
        within_limit(count.unsigned_abs())
    })?;
    usize::try_from(count).map_err(|_| ErrorKind::Length)
}

#[inline(always)]
fn within_limit(len: u64) -> Result<u32, ErrorKind> {
    if len <= MAX_LEN as u64 { Ok(len as u32) } else { Err(ErrorKind::Length) }
}

/// Reads 0 to 63 in line, since most lengths and indices are that small, and leaves the rest to
/// `other`.
#[inline(always)]
fn small_or(
    input: &mut &[u8],
    other: impl FnOnce(&mut &[u8]) -> Result<u32, ErrorKind>,
) -> Result<u32, ErrorKind> {
    // It takes and gives the slice by value, so that the caller's can stay in registers.
    #[cold]
    #[inline(never)]
    fn apart(
        mut input: &[u8],
        read: impl FnOnce(&mut &[u8]) -> Result<u32, ErrorKind>,
    ) -> Result<(u32, &[u8]), ErrorKind> {
        Ok((read(&mut input)?, input))
    }

    let value;
    (value, *input) = match **input {
        [byte, ref rest @ ..] if byte & 0x81 == 0 => (u32::from(byte >> 1), rest),
        _ => apart(input, other)?,
    };
    Ok(value)
}

/// Advances `input` only if all of `read` succeeds.
#[inline(always)]
pub(crate) fn whole<'a, T>(
    input: &mut &'a [u8],
    read: impl FnOnce(&mut &'a [u8]) -> Result<T, ErrorKind>,
) -> Result<T, ErrorKind> {
    let mut rest = *input;
    let value = read(&mut rest)?;
    *input = rest;
    Ok(value)
}
