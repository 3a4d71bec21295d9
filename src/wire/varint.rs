//! Zigzag varints. A `long` goes in groups of four bytes, whose 28 bits fit one register.

use core::slice::Iter;

use super::raw::keep_loop;
use crate::ErrorKind;

const GROUP_BITS: u32 = 28;
const GROUP_MASK: u32 = (1 << GROUP_BITS) - 1;
/// The bit of a byte that says that another follows.
const MORE: u8 = 0x80;

#[inline(always)]
pub(crate) const fn zigzag32(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

#[inline(always)]
pub(crate) const fn zigzag64(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// Gives `put` at most 5 bytes.
#[inline(always)]
pub(super) fn emit32<E>(mut bits: u32, mut put: impl FnMut(u8) -> Result<(), E>) -> Result<(), E> {
    if bits >= MORE.into() {
        put(bits as u8 | MORE)?;
        bits >>= 7;
        while bits >= MORE.into() {
            put(bits as u8 | MORE)?;
            bits >>= 7;
            keep_loop();
        }
    }
    put(bits as u8)
}

/// Gives `put` at most 10 bytes.
#[inline(always)]
pub(super) fn emit64<E>(mut bits: u64, mut put: impl FnMut(u8) -> Result<(), E>) -> Result<(), E> {
    while bits >> 32 != 0 {
        let low = bits as u32;
        put(low as u8 | MORE)?;
        put((low >> 7) as u8 | MORE)?;
        put((low >> 14) as u8 | MORE)?;
        put((low >> 21) as u8 | MORE)?;
        bits >>= GROUP_BITS;
        keep_loop();
    }
    emit32(bits as u32, put)
}

#[inline(always)]
pub(super) fn int(input: &mut Iter<'_, u8>) -> Result<i32, ErrorKind> {
    let mut bits = group(input)? as u32;
    if (bits as i32) < 0 {
        let top @ ..0x10 = byte(input)? as u32 else { return Err(ErrorKind::Varint) };
        bits = bits & GROUP_MASK | top << GROUP_BITS;
    }
    Ok((bits >> 1) as i32 ^ -((bits & 1) as i32))
}

#[inline(always)]
pub(super) fn long(input: &mut Iter<'_, u8>) -> Result<i64, ErrorKind> {
    let (mut low, mut high) = (group(input)? as u32, 0);
    if (low as i32) < 0 {
        let second = group(input)?;
        low = low & GROUP_MASK | (second as u32) << GROUP_BITS;
        high = second as u32 >> 4;
        if second < 0 {
            let mut top = byte(input)?;
            if top < 0 {
                let tenth @ (0 | 1) = byte(input)? else { return Err(ErrorKind::Varint) };
                top = top & 0x7f | tenth << 7;
            }
            high = high & 0xff_ffff | (top as u32) << 24;
        }
    }
    let sign = (low & 1).wrapping_neg();
    let (low, high) = ((low >> 1 | high << 31) ^ sign, high >> 1 ^ sign);
    Ok((u64::from(high) << 32 | u64::from(low)) as i64)
}

/// The bits of up to four bytes. It is negative if the varint goes on.
#[inline(always)]
fn group(input: &mut Iter<'_, u8>) -> Result<i32, ErrorKind> {
    let (mut bits, mut shift) = (byte(input)?, 7);
    while bits < 0 && shift < GROUP_BITS {
        bits = bits & !(-1 << shift) | byte(input)? << shift;
        shift += 7;
    }
    Ok(bits)
}

/// The next byte, with [`MORE`] as its sign.
#[inline(always)]
fn byte(input: &mut Iter<'_, u8>) -> Result<i32, ErrorKind> {
    match input.next() {
        Some(&byte) => Ok((byte as i8).into()),
        None => {
            core::hint::cold_path();
            Err(ErrorKind::Truncated)
        }
    }
}
