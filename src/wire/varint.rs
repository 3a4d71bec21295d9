//! Zigzag varints, in groups of four bytes: 28 bits, so that 32-bit processors use one register.

use core::hint::cold_path;

use crate::ErrorKind;

const GROUP_BITS: u32 = 28;
/// The bit of a byte that says that another follows.
const MORE: u8 = 0x80;

/// Somewhere to put a few bytes.
pub(crate) trait Sink {
    fn put<const N: usize>(&mut self, bytes: [u8; N]) -> Result<(), ErrorKind>;
}

#[inline(always)]
pub(crate) fn put_int(out: &mut impl Sink, value: i32) -> Result<(), ErrorKind> {
    put_u32(out, ((value << 1) ^ (value >> 31)) as u32)
}

#[inline(always)]
pub(crate) fn put_long(out: &mut impl Sink, value: i64) -> Result<(), ErrorKind> {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    while zigzag >> 32 != 0 {
        let low = zigzag as u32;
        out.put([more(low, 0), more(low, 1), more(low, 2), more(low, 3)])?;
        zigzag >>= GROUP_BITS;
    }
    put_u32(out, zigzag as u32)
}

/// A length, count or index. Most take one byte, so only that case is inlined.
#[inline(always)]
pub(crate) fn put_len(out: &mut impl Sink, len: usize) -> Result<(), ErrorKind> {
    if cfg!(fast) && len < 64 {
        return out.put([len as u8 * 2]);
    }
    cold_path();
    let mut zigzag = len.wrapping_mul(2);
    while zigzag >= MORE.into() {
        out.put([zigzag as u8 | MORE])?;
        zigzag >>= 7;
    }
    out.put([zigzag as u8])
}

#[cfg_attr(fast, inline(always))]
fn put_u32(out: &mut impl Sink, bits: u32) -> Result<(), ErrorKind> {
    let last = |index: u32| (bits >> (7 * index)) as u8;
    if bits >> 14 == 0 {
        if bits >> 7 == 0 { out.put([last(0)]) } else { out.put([more(bits, 0), last(1)]) }
    } else if bits >> 21 == 0 {
        out.put([more(bits, 0), more(bits, 1), last(2)])
    } else if bits >> 28 == 0 {
        out.put([more(bits, 0), more(bits, 1), more(bits, 2), last(3)])
    } else {
        out.put([more(bits, 0), more(bits, 1), more(bits, 2), more(bits, 3), last(4)])
    }
}

/// Byte `index` of a varint that goes on after it.
#[inline(always)]
fn more(bits: u32, index: u32) -> u8 {
    (bits >> (7 * index)) as u8 | MORE
}

/// An `int`, and the bytes that follow it.
#[inline(always)]
pub(crate) fn take_int(input: &[u8]) -> Result<(i32, &[u8]), ErrorKind> {
    let (zigzag, rest) = match take_group(input)? {
        Group::Last(bits, rest) => (bits, rest),
        Group::More(bits, [top @ ..0x10, rest @ ..]) => {
            (bits | u32::from(*top) << GROUP_BITS, rest)
        }
        Group::More(_, []) => return Err(ErrorKind::Truncated),
        Group::More(..) => return Err(ErrorKind::Varint),
    };
    Ok(((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32), rest))
}

/// A `long`, and the bytes that follow it.
#[inline(always)]
pub(crate) fn take_long(input: &[u8]) -> Result<(i64, &[u8]), ErrorKind> {
    let signed = |zigzag: u64| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64);
    let (low, rest) = match take_group(input)? {
        Group::Last(bits, rest) => return Ok((signed(bits.into()), rest)),
        Group::More(bits, rest) => (u64::from(bits), rest),
    };
    let (low, rest) = match take_group(rest)? {
        Group::Last(bits, rest) => return Ok((signed(low | u64::from(bits) << GROUP_BITS), rest)),
        Group::More(bits, rest) => (low | u64::from(bits) << GROUP_BITS, rest),
    };
    let (top, rest) = match *rest {
        [ninth @ ..MORE, ref rest @ ..] => (ninth, rest),
        [ninth, tenth @ (0 | 1), ref rest @ ..] => (ninth & !MORE | tenth << 7, rest),
        [] | [_] => return Err(ErrorKind::Truncated),
        _ => return Err(ErrorKind::Varint),
    };
    Ok((signed(low | u64::from(top) << (2 * GROUP_BITS)), rest))
}

/// The bits of up to four bytes, and the bytes that follow them.
enum Group<'a> {
    Last(u32, &'a [u8]),
    More(u32, &'a [u8]),
}

#[inline(always)]
fn take_group(input: &[u8]) -> Result<Group<'_>, ErrorKind> {
    // Each byte is added with its `MORE` bit, and those are taken away together at the end.
    let (mut sum, mut flags) = (0u32, 0u32);
    let mut rest = input;
    for shift in [0, 7, 14, 21] {
        let Some(&byte) = rest.split_off_first() else {
            cold_path();
            return Err(ErrorKind::Truncated);
        };
        sum = sum.wrapping_add(u32::from(byte) << shift);
        if byte < MORE {
            return Ok(Group::Last(sum.wrapping_sub(flags), rest));
        }
        flags |= u32::from(MORE) << shift;
    }
    Ok(Group::More(sum.wrapping_sub(flags), rest))
}
