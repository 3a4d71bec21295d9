//! Each function takes one value off the front of `input`.
//!
//! On failure `input` is unchanged. [`ErrorKind::Truncated`] means that more input may help.

use super::raw::Input;
use super::take;
use crate::ErrorKind;

/// Advances `input` only if all of `take` succeeds. A function would not be inlined.
macro_rules! whole {
    ($input:ident, $take:path) => {{
        let mut rest = Input::new($input);
        let value = $take(&mut rest)?;
        *$input = rest.as_slice();
        Ok(value)
    }};
}

/// A `boolean`.
#[inline]
pub fn boolean(input: &mut &[u8]) -> Result<bool, ErrorKind> {
    whole!(input, take::boolean)
}

/// An `int`.
#[cfg_attr(fast, inline(always))]
pub fn int(input: &mut &[u8]) -> Result<i32, ErrorKind> {
    whole!(input, take::int)
}

/// A `long`.
#[cfg_attr(fast, inline(always))]
pub fn long(input: &mut &[u8]) -> Result<i64, ErrorKind> {
    whole!(input, take::long)
}

/// The index of an enum's symbol or a union's branch. A negative one is above any real index.
#[cfg_attr(fast, inline(always))]
pub fn index(input: &mut &[u8]) -> Result<u32, ErrorKind> {
    whole!(input, take::index)
}

/// A `float`.
#[inline]
pub fn float(input: &mut &[u8]) -> Result<f32, ErrorKind> {
    whole!(input, take::float)
}

/// A `double`.
#[inline]
pub fn double(input: &mut &[u8]) -> Result<f64, ErrorKind> {
    whole!(input, take::double)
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
#[cfg_attr(fast, inline(always))]
pub fn len(input: &mut &[u8]) -> Result<usize, ErrorKind> {
    whole!(input, take::len)
}

/// A `bytes`.
#[cfg_attr(fast, inline(always))]
pub fn bytes<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], ErrorKind> {
    whole!(input, take::bytes)
}

/// A `string`.
#[inline]
pub fn string<'a>(input: &mut &'a [u8]) -> Result<&'a str, ErrorKind> {
    whole!(input, take::string)
}

/// The number of items in the next block of an array or map; 0 ends it.
///
/// A negative count is followed by the block's size in bytes, which is read and dropped.
#[cfg_attr(fast, inline(always))]
pub fn block(input: &mut &[u8]) -> Result<usize, ErrorKind> {
    whole!(input, take::block)
}
