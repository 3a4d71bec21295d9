//! Each function puts one value at the front of `out` and advances `out` past it.
//!
//! The only failure is [`ErrorKind::BufferTooSmall`], after which `out` is of no further use.

use crate::ErrorKind;

/// A `boolean`.
#[inline]
pub fn boolean(out: &mut &mut [u8], value: bool) -> Result<(), ErrorKind> {
    fixed(out, &[value.into()])
}

/// An `int`.
#[inline]
pub fn int(out: &mut &mut [u8], value: i32) -> Result<(), ErrorKind> {
    long(out, value.into())
}

/// A `long`.
#[inline]
pub fn long(out: &mut &mut [u8], value: i64) -> Result<(), ErrorKind> {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    while zigzag >= 0x80 {
        fixed(out, &[zigzag as u8 | 0x80])?;
        zigzag >>= 7;
    }
    fixed(out, &[zigzag as u8])
}

/// A `float`.
#[inline]
pub fn float(out: &mut &mut [u8], value: f32) -> Result<(), ErrorKind> {
    fixed(out, &value.to_le_bytes())
}

/// A `double`.
#[inline]
pub fn double(out: &mut &mut [u8], value: f64) -> Result<(), ErrorKind> {
    fixed(out, &value.to_le_bytes())
}

/// A `fixed`.
#[inline]
pub fn fixed(out: &mut &mut [u8], value: &[u8]) -> Result<(), ErrorKind> {
    let front = out.split_off_mut(..value.len()).ok_or(ErrorKind::BufferTooSmall)?;
    front.copy_from_slice(value);
    Ok(())
}

/// The length of a `string` or `bytes`, or the count of a block.
#[inline]
pub fn len(out: &mut &mut [u8], len: usize) -> Result<(), ErrorKind> {
    long(out, len as i64)
}

/// A `bytes` or a `string`.
#[inline]
pub fn bytes(out: &mut &mut [u8], value: &[u8]) -> Result<(), ErrorKind> {
    len(out, value.len())?;
    fixed(out, value)
}
