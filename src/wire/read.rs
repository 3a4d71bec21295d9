//! Each function takes one value off the front of `input`.
//!
//! On failure `input` is unchanged. [`ErrorKind::Truncated`] means that more input may help.

use super::MAX_LEN;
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
#[inline]
pub fn int(input: &mut &[u8]) -> Result<i32, ErrorKind> {
    let mut rest = *input;
    let mut zigzag = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *rest.split_off_first().ok_or(ErrorKind::Truncated)?;
        if shift == 28 && byte > 0x0f {
            break;
        }
        zigzag |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            *input = rest;
            return Ok((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32));
        }
    }
    Err(ErrorKind::Varint)
}

/// A `long`.
#[inline]
pub fn long(input: &mut &[u8]) -> Result<i64, ErrorKind> {
    let mut rest = *input;
    let mut zigzag = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first().ok_or(ErrorKind::Truncated)?;
        if shift == 63 && byte > 1 {
            break;
        }
        zigzag |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            *input = rest;
            return Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
        }
    }
    Err(ErrorKind::Varint)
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
#[inline]
pub fn len(input: &mut &[u8]) -> Result<usize, ErrorKind> {
    whole(input, |input| {
        let len = usize::try_from(long(input)?).ok();
        len.filter(|&len| len <= MAX_LEN).ok_or(ErrorKind::Length)
    })
}

/// A `bytes`.
#[inline]
pub fn bytes<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], ErrorKind> {
    whole(input, |input| {
        let len = len(input)?;
        fixed(input, len)
    })
}

/// A `string`.
#[inline]
pub fn string<'a>(input: &mut &'a [u8]) -> Result<&'a str, ErrorKind> {
    whole(input, |input| str::from_utf8(bytes(input)?).map_err(|_| ErrorKind::Utf8))
}

/// The number of items in the next block of an array or map; 0 ends it.
///
/// A negative count is followed by the block's size in bytes, which is read and dropped.
#[inline]
pub fn block(input: &mut &[u8]) -> Result<usize, ErrorKind> {
    whole(input, |input| {
        let count = long(input)?;
        if count < 0 {
            len(input)?;
        }
        let count = usize::try_from(count.unsigned_abs()).ok();
        count.filter(|&count| count <= MAX_LEN).ok_or(ErrorKind::Length)
    })
}

/// Advances `input` only if all of `read` succeeds.
#[inline]
fn whole<'a, T>(
    input: &mut &'a [u8],
    read: impl FnOnce(&mut &'a [u8]) -> Result<T, ErrorKind>,
) -> Result<T, ErrorKind> {
    let mut rest = *input;
    let value = read(&mut rest)?;
    *input = rest;
    Ok(value)
}
