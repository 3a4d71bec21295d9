//! [`read`](super::read) on a cursor.
//!
//! After a failure, `input` is somewhere within the value.

use super::raw::{Input, opaque};
use super::{MAX_LEN, varint};
use crate::ErrorKind;

#[inline]
pub fn boolean(input: &mut Input<'_>) -> Result<bool, ErrorKind> {
    match input.next() {
        // `byte == 1` takes more instructions on Arm.
        Some(byte @ (0 | 1)) => Ok(byte & 1 != 0),
        Some(_) => Err(ErrorKind::Boolean),
        None => Err(ErrorKind::Truncated),
    }
}

#[inline(always)]
pub fn int(input: &mut Input<'_>) -> Result<i32, ErrorKind> {
    varint::signed(i32::BITS, || varint_byte(input))
}

#[inline(always)]
pub fn long(input: &mut Input<'_>) -> Result<i64, ErrorKind> {
    varint::long(|| varint_byte(input))
}

#[inline]
fn varint_byte(input: &mut Input<'_>) -> Result<u32, ErrorKind> {
    input.next().map(|byte| opaque(byte.into())).ok_or(ErrorKind::Truncated)
}

#[inline]
pub fn float(input: &mut Input<'_>) -> Result<f32, ErrorKind> {
    array(input).map(|bytes| f32::from_le_bytes(*bytes))
}

#[inline]
pub fn double(input: &mut Input<'_>) -> Result<f64, ErrorKind> {
    array(input).map(|bytes| f64::from_le_bytes(*bytes))
}

#[inline]
pub fn array<'a, const N: usize>(input: &mut Input<'a>) -> Result<&'a [u8; N], ErrorKind> {
    fixed(input, N)?.first_chunk().ok_or(ErrorKind::Truncated)
}

#[inline]
pub fn fixed<'a>(input: &mut Input<'a>, size: usize) -> Result<&'a [u8], ErrorKind> {
    input.split(size).ok_or(ErrorKind::Truncated)
}

#[inline(always)]
pub fn index(input: &mut Input<'_>) -> Result<u32, ErrorKind> {
    small_or(input, |input| int(input).map(|index| index as u32))
}

#[inline(always)]
pub fn len(input: &mut Input<'_>) -> Result<usize, ErrorKind> {
    size(small_or(input, |input| Ok(as_len(long(input)?)? as u32))?)
}

#[inline(always)]
pub fn block(input: &mut Input<'_>) -> Result<usize, ErrorKind> {
    size(small_or(input, |input| Ok(as_block(|| long(input))? as u32))?)
}

/// [`len`], from a `long` that has been read.
#[inline]
pub fn as_len(long: i64) -> Result<usize, ErrorKind> {
    if long as u64 <= MAX_LEN as u64 { size(long as u32) } else { Err(ErrorKind::Length) }
}

/// [`block`], from the one or two numbers that `long` reads.
#[inline(always)]
pub fn as_block(mut long: impl FnMut() -> Result<i64, ErrorKind>) -> Result<usize, ErrorKind> {
    let mut count = long()?;
    if count < 0 {
        as_len(long()?)?;
        count = count.wrapping_neg();
    }
    as_len(count)
}

#[inline(always)]
pub fn bytes<'a>(input: &mut Input<'a>) -> Result<&'a [u8], ErrorKind> {
    let len = len(input)?;
    fixed(input, len)
}

#[inline(always)]
pub fn string<'a>(input: &mut Input<'a>) -> Result<&'a str, ErrorKind> {
    super::raw::text(bytes(input)?).ok_or(ErrorKind::Utf8)
}

#[inline]
fn size(len: u32) -> Result<usize, ErrorKind> {
    usize::try_from(len).map_err(|_| ErrorKind::Length)
}

/// Reads a number from 0 to 63, which takes one byte. It leaves anything else in `input`.
#[inline(always)]
pub fn small(input: &mut Input<'_>) -> Option<u8> {
    let mut rest = *input;
    let first = rest.next().filter(|first| first & 0x81 == 0)?;
    *input = rest;
    Some(first >> 1)
}

/// Reads 0 to 63 in line, since most lengths and indices are that small, and leaves the rest to
/// `other`.
#[inline(always)]
fn small_or<'a>(
    input: &mut Input<'a>,
    other: impl FnOnce(&mut Input<'a>) -> Result<u32, ErrorKind>,
) -> Result<u32, ErrorKind> {
    #[cold]
    #[inline(never)]
    fn apart<T>(job: impl FnOnce() -> T) -> T {
        job()
    }

    if let Some(number) = small(input) {
        return Ok(number.into());
    }
    // With a copy for the call, the caller's input can stay in registers.
    let mut rest = *input;
    // The input advances after an error too, so that its offset is the same at every opt-level.
    let value = apart(|| other(&mut rest)).inspect_err(|_| *input = rest)?;
    fixed(input, input.as_slice().len().wrapping_sub(rest.as_slice().len()))?;
    Ok(value)
}
