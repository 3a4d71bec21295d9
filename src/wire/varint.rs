//! Zigzag varints. A `long` goes in groups of four bytes, whose 28 bits fit one register.
//!
//! The cursors in `raw` check their bounds once for a whole varint. They rely on what each function
//! here says about the number of bytes that it takes or gives.

use super::raw::{keep_loop, opaque};
use crate::ErrorKind;

const GROUP_BITS: u32 = 28;
/// The bit of a byte that says that another follows.
pub(super) const MORE: u8 = 0x80;
/// Numbers from 0 up to this one, without it, take one byte.
pub(crate) const ONE_BYTE: usize = 64;
/// The most bytes that a varint has.
pub(super) const LONGEST: usize = 10;

/// Repeats some statements four times. At opt-level `s` a loop would stay one, and shifting by a
/// variable doubles the cost of each byte.
macro_rules! four_times {
    ($($body:tt)*) => {
        $($body)* $($body)* $($body)* $($body)*
    };
}

/// The most bytes of a varint of `width` bits.
pub(crate) const fn most_bytes(width: u32) -> usize {
    width.div_ceil(7) as usize
}

#[inline]
pub(crate) const fn zigzag32(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

#[inline]
pub(crate) const fn zigzag64(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// The bytes of a `long` and their number, for the compiler to work out.
pub(crate) const fn constant(value: i64) -> ([u8; 10], usize) {
    let (mut bytes, mut last, mut bits) = ([0; 10], 0, zigzag64(value));
    while bits >= MORE as u64 {
        bytes[last] = bits as u8 | MORE;
        (bits, last) = (bits >> 7, last + 1);
    }
    bytes[last] = bits as u8;
    (bytes, last + 1)
}

/// Gives `put` at most 5 bytes.
#[inline(always)]
pub(super) fn emit32<E>(mut bits: u32, mut put: impl FnMut(u8) -> Result<(), E>) -> Result<(), E> {
    while bits >= MORE.into() {
        put(bits as u8 | MORE)?;
        bits = opaque(bits >> 7);
        keep_loop();
    }
    put(bits as u8)
}

/// Gives `put` each byte of a length or a count, which an `int` must be able to hold.
#[inline(always)]
pub(crate) fn emit_len(len: usize, mut put: impl FnMut(u8)) {
    let mut bits = (len as u32) << 1;
    // Unlike `emit32`, this calls `put` in only one place, which takes less flash.
    loop {
        put(if bits < MORE.into() { bits as u8 } else { bits as u8 | MORE });
        bits = opaque(bits >> 7);
        if bits == 0 {
            return;
        }
    }
}

/// [`emit32`] for `width` bits, in more flash and less time. Gives `put` at most [`most_bytes`].
#[inline(always)]
pub(super) fn emit_unrolled<E>(
    mut bits: u32,
    mut width: u32,
    mut put: impl FnMut(u8) -> Result<(), E>,
) -> Result<(), E> {
    four_times! {
        // On Arm this shift also says whether anything is left, which saves a comparison.
        let rest = bits >> 7;
        width = width.saturating_sub(7);
        if width == 0 || rest == 0 {
            return put(bits as u8);
        }
        put(bits as u8 | MORE)?;
        bits = opaque(rest);
    }
    put(bits as u8)
}

/// [`emit_unrolled`] for the zigzag of `value`, which has one more bit than `width` and so may not
/// fit a register.
#[inline(always)]
pub(super) fn emit_unsigned<E>(
    value: u32,
    width: u32,
    mut put: impl FnMut(u8) -> Result<(), E>,
) -> Result<(), E> {
    if width < u32::BITS {
        return emit_unrolled(value << 1, width + 1, put);
    }
    if value >> 6 == 0 {
        return put((value << 1) as u8);
    }
    put((value << 1) as u8 | MORE)?;
    emit_unrolled(opaque(value >> 6), width - 6, put)
}

/// Gives `put` at most [`LONGEST`] bytes.
#[inline(always)]
pub(super) fn emit64<E>(bits: u64, mut put: impl FnMut(u8) -> Result<(), E>) -> Result<(), E> {
    emit32(emit_groups(bits, &mut put)?, put)
}

/// Gives `put` groups of four bytes until the rest of `bits` fits a register, and returns that rest.
#[inline(always)]
pub(super) fn emit_groups<E>(
    bits: u64,
    put: &mut impl FnMut(u8) -> Result<(), E>,
) -> Result<u32, E> {
    let (mut low, mut high) = (opaque(bits as u32), opaque((bits >> 32) as u32));
    while high != 0 {
        four_times! {
            put(low as u8 | MORE)?;
            // Shifting in place takes fewer registers, and so less stack.
            low = opaque(low >> 7);
        }
        (low, high) = (low | high << (32 - GROUP_BITS), high >> GROUP_BITS);
        keep_loop();
    }
    Ok(low)
}

/// Gives the next byte of the input. The functions below stop calling it at the first byte that has
/// no [`MORE`], and after [`LONGEST`] bytes at most.
pub(super) trait NextByte: FnMut() -> Result<u32, ErrorKind> {}

impl<F: FnMut() -> Result<u32, ErrorKind>> NextByte for F {}

/// Reads a number that fits a signed integer of `width` bits, from 8 to 32.
#[inline(always)]
pub(super) fn signed(width: u32, mut next: impl NextByte) -> Result<i32, ErrorKind> {
    let mut bits = next()?;
    if bits >= MORE.into() {
        bits = later_bytes(bits, 7, width, next)?;
    }
    if width < u32::BITS && !cfg!(aligned) {
        // This takes one instruction less, and leaves only the top bit wrong.
        let turned = opaque(bits.rotate_right(1)) as i32;
        return Ok((turned ^ turned >> 31) << 1 >> 1);
    }
    Ok((bits >> 1 ^ sign(bits)) as i32)
}

/// Reads a number that fits an unsigned integer of `width` bits, from 7 to 32.
#[inline(always)]
pub(super) fn unsigned(width: u32, mut next: impl NextByte) -> Result<u32, ErrorKind> {
    let first = next()?;
    if cfg!(aligned) {
        if first & 1 != 0 {
            return Err(ErrorKind::Range);
        }
        let bits = opaque(first >> 1);
        return if first < MORE.into() { Ok(bits) } else { later_bytes(bits, 6, width, next) };
    }
    // The lowest bit is the sign. With that turned to the top, one comparison finds a number that
    // has one byte and is not negative. Small processors have no short way to turn a number.
    let bits = opaque(first.rotate_right(1));
    if bits < u32::from(MORE >> 1) {
        Ok(bits)
    } else if first & 1 == 0 {
        later_bytes(bits, 6, width, next)
    } else {
        Err(ErrorKind::Range)
    }
}

/// Appends the rest of a varint to its first `shift` bits. More than `width` bits are an error.
#[inline(always)]
fn later_bytes(
    mut bits: u32,
    mut shift: u32,
    width: u32,
    mut next: impl NextByte,
) -> Result<u32, ErrorKind> {
    // At most four bytes lie between the first and the last of 32 bits.
    four_times! {
        if shift + 7 < width.min(u32::BITS) {
            let byte = next()?;
            bits = append(bits, byte, shift);
            if byte < MORE.into() {
                return Ok(bits);
            }
            shift += 7;
        }
    }
    let last = next()?;
    if last >> (width - shift) == 0 {
        Ok(append(bits, opaque(last), shift))
    } else {
        Err(ErrorKind::Varint)
    }
}

/// Reads any `long`.
#[inline(always)]
pub(super) fn long(next: impl NextByte) -> Result<i64, ErrorKind> {
    let (low, high) = halves(next)?;
    let sign = sign(low);
    Ok(join((low >> 1 | high << 31) ^ sign, high >> 1 ^ sign))
}

/// Reads a `long` that is not negative.
#[inline(always)]
pub(super) fn unsigned_long(next: impl NextByte) -> Result<i64, ErrorKind> {
    let (low, high) = halves(next)?;
    if low & 1 == 0 { Ok(join(low >> 1 | high << 31, high >> 1)) } else { Err(ErrorKind::Range) }
}

const fn join(low: u32, high: u32) -> i64 {
    ((high as u64) << 32 | low as u64) as i64
}

/// The low and the high 32 bits of a varint.
#[inline(always)]
fn halves(mut next: impl NextByte) -> Result<(u32, u32), ErrorKind> {
    let mut byte = next()?;
    let (mut low, mut shift) = (byte, 0);
    four_times! {
        if byte < MORE.into() {
            return Ok((low, 0));
        }
        (byte, shift) = (next()?, shift + 7);
        low = append(low, byte, shift);
    }
    // The fifth byte has four bits of the low half, and three of the high one.
    let high = opaque(byte >> 4);
    Ok((low, if byte < MORE.into() { high } else { later_bytes(high, 3, u32::BITS, next)? }))
}

/// Puts the byte `next` at `shift`, in place of the [`MORE`] that `bits` has there.
#[inline]
fn append(bits: u32, next: u32, shift: u32) -> u32 {
    if cfg!(aligned) {
        bits.wrapping_add(opaque(next.wrapping_sub(1)) << shift)
    } else {
        // Larger Arm processors have one instruction for this.
        let field = 0xff << shift;
        opaque(bits & !field | next << shift & field)
    }
}

/// All ones for a negative number's zigzag.
#[inline]
fn sign(zigzag: u32) -> u32 {
    (opaque(zigzag << 31) as i32 >> 31) as u32
}
