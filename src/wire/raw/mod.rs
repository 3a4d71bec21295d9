//! All the crate's `unsafe`, each part here because the benchmark shows the need.
//!
//! - [`Input`] and [`Output`] advance one register where a slice needs two. `Output` checks its room
//!   once for a value, and not for each byte.
//! - [`QuickInput`] checks for its end once for a varint, and [`QuickOutput`] once for a record.
//! - For ten bytes, `memcpy` and `str::from_utf8` each take longer than the rest of a small
//!   record, and together they take more flash than four generated types.
//! - `Vec::push` checks again, for each item, a capacity that was checked for the whole block.
//! - A card charges by the command, so a buffer has to reach its driver whole and with no copy.
#![allow(unsafe_code)]

#[cfg(feature = "embedded-sdmmc")]
mod blocks;
mod copy;
mod hints;
mod input;
mod output;
mod quick_input;
mod quick_output;

use core::convert::Infallible;
use core::mem::MaybeUninit;

#[cfg(feature = "embedded-sdmmc")]
pub(crate) use blocks::{as_blocks, as_blocks_mut};
use heapless::string::StringView;
use heapless::vec::VecView;
use hints::opaque_address;
pub(crate) use hints::{keep_loop, maybe_inline, opaque};
pub(crate) use input::Input;
pub(crate) use output::Output;
pub(crate) use quick_input::QuickInput;
pub(crate) use quick_output::QuickOutput;

use super::utf8;
use crate::ErrorKind;

/// Writes a byte at `at`, where there must be room, and advances.
#[inline]
unsafe fn push(at: &mut *mut u8, byte: u8) -> Result<(), Infallible> {
    // SAFETY: the caller's promise.
    unsafe {
        at.write(byte);
        *at = opaque_address(at.add(1)).cast_mut();
    }
    Ok(())
}

/// Copies as much of `from` as fits in `to`.
#[inline(always)]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    // SAFETY: both have that many bytes, and a `&mut` overlaps nothing.
    unsafe { copy::bytes(to.as_mut_ptr(), from.as_ptr(), to.len().min(from.len())) };
}

/// [`copy`] in more flash, and in less time for a run that may be hundreds of bytes long.
#[inline(always)]
pub(crate) fn copy_long(to: &mut [u8], from: &[u8]) {
    // SAFETY: both have that many bytes, and a `&mut` overlaps nothing.
    unsafe { copy::long(to.as_mut_ptr(), from.as_ptr(), to.len().min(from.len())) };
}

/// `bytes` as text, if they are UTF-8.
#[cfg_attr(fast, inline(always))]
pub(crate) fn text(bytes: &[u8]) -> Option<&str> {
    // SAFETY: the bytes have just been checked.
    utf8::is_valid(bytes, utf8::bits(bytes)).then(|| unsafe { str::from_utf8_unchecked(bytes) })
}

/// Replaces the contents of `to` with as much of `from` as fits, and gives their [`utf8::bits`].
#[inline(always)]
pub(crate) fn set_bytes(to: &mut VecView<u8>, from: &[u8]) -> usize {
    let len = to.capacity().min(from.len());
    // SAFETY: `len` is within both, and the copy initialises that many bytes.
    unsafe {
        let bits = copy::bytes(to.as_mut_ptr(), from.as_ptr(), len);
        to.set_len(len);
        bits
    }
}

/// Replaces the contents of `to` with as much of `from` as fits. If that is not UTF-8, it leaves
/// `to` empty and gives `false`.
#[inline(always)]
pub(crate) fn set_text(to: &mut StringView, from: &[u8]) -> bool {
    // SAFETY: the bytes are checked, and cleared if they are not UTF-8. Nothing between can unwind.
    let bytes = unsafe { to.as_mut_vec() };
    let bits = set_bytes(bytes, from);
    let valid = utf8::is_valid(bytes, bits);
    if !valid {
        bytes.clear();
    }
    valid
}

/// Appends `count` items, each of which `make` fills in its place.
///
/// If they do not fit, that is [`ErrorKind::Bound`]. When `make` fails, every item that has to be
/// dropped is either in `to` or dropped already.
#[inline(always)]
pub(crate) fn extend<T>(
    to: &mut VecView<T>,
    count: usize,
    blank: impl Fn() -> T,
    mut make: impl FnMut(&mut T) -> Result<(), ErrorKind>,
) -> Result<(), ErrorKind> {
    let len = to.len();
    let slots = spare(to).get_mut(..count).ok_or(ErrorKind::Bound)?;
    if core::mem::needs_drop::<T>() {
        // The length grows with each item, so that the vector owns it before `make` can fail.
        for len in len..len + count {
            let slot = spare(to).first_mut().ok_or(ErrorKind::Bound)?;
            slot.write(blank());
            // SAFETY: the item after the last one has just been initialised.
            make(unsafe {
                to.set_len(len + 1);
                to.get_unchecked_mut(len)
            })?;
            keep_loop();
        }
        return Ok(());
    }
    for slot in slots {
        if size_of::<T>() <= 8 {
            // It stays in registers, which saves storing the blank.
            let mut item = blank();
            make(&mut item)?;
            slot.write(item);
        } else {
            make(slot.write(blank()))?;
        }
        keep_loop();
    }
    // SAFETY: the loop initialised `count` more items, within the capacity.
    unsafe { to.set_len(len + count) };
    Ok(())
}

/// `spare_capacity_mut`, without the check that it could panic on.
#[inline]
pub(crate) fn spare<T>(items: &mut VecView<T>) -> &mut [MaybeUninit<T>] {
    let (len, capacity) = (items.len(), items.capacity());
    // SAFETY: a length is never above the capacity.
    unsafe {
        core::slice::from_raw_parts_mut(
            items.as_mut_ptr().add(len).cast(),
            capacity.unchecked_sub(len),
        )
    }
}

/// Gives what `make` gives, after `change` has had it.
///
/// Written plainly, that is built on the stack and then copied. A value that only one call fills
/// is built where the caller wants it.
#[inline(always)]
pub(crate) fn in_place<'a, T>(
    bytes: &'a [u8],
    make: impl FnOnce() -> T,
    change: impl FnOnce(&mut T, &'a [u8]),
) -> T {
    #[inline(never)]
    fn fill<'a, T>(
        place: &mut MaybeUninit<T>,
        bytes: &'a [u8],
        make: impl FnOnce() -> T,
        change: impl FnOnce(&mut T, &'a [u8]),
    ) {
        change(place.write(make()), bytes);
    }

    let mut place = MaybeUninit::uninit();
    fill(&mut place, bytes, make, change);
    // SAFETY: `fill` wrote it.
    unsafe { place.assume_init() }
}

/// A number that is the same bytes in memory as in Avro, on a little-endian processor.
///
/// # Safety
/// It is whole, aligned 32-bit words with no padding, and any bytes are a value of it.
pub unsafe trait Float: Copy + Default {}

// SAFETY: true of both, but for the alignment on 16-bit processors, where no word is read.
unsafe impl Float for f32 {}
unsafe impl Float for f64 {}

/// Sets `value` from its little-endian `bytes`, if that is their number.
#[inline(always)]
pub(crate) fn set_float<T: Float>(value: &mut T, bytes: &[u8]) {
    // SAFETY: any bytes are a `T`.
    let to = unsafe { core::slice::from_raw_parts_mut((&raw mut *value).cast(), size_of::<T>()) };
    if to.len() != bytes.len() {
        return;
    }
    if cfg!(aligned) {
        // Copying each byte takes fewer instructions than putting a word together.
        copy(to, bytes);
    } else {
        to.copy_from_slice(bytes);
    }
    if cfg!(target_endian = "big") {
        to.reverse();
    }
}

/// Copies the bytes of `items` to `to`, if that is their number.
#[inline(always)]
pub(crate) fn put_floats<T: Float>(to: &mut [u8], items: &[T]) {
    if to.len() == size_of_val(items) {
        // SAFETY: both have that many bytes, all initialised, and a `&mut` overlaps nothing.
        unsafe { copy::words(to.as_mut_ptr(), items.as_ptr().cast(), to.len()) };
    }
}

/// Appends the whole items that are in `bytes`, as many as fit.
#[inline(always)]
pub(crate) fn extend_floats<T: Float>(to: &mut VecView<T>, bytes: &[u8]) {
    let len = to.len();
    let room = spare(to);
    let count = room.len().min(bytes.len() / size_of::<T>());
    // SAFETY: `count` items are within both, and any bytes are a `T`.
    unsafe {
        copy::long(room.as_mut_ptr().cast(), bytes.as_ptr(), count * size_of::<T>());
        to.set_len(len + count);
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use heapless::Vec;

    use super::*;

    #[test]
    fn extend_leaks_nothing_on_an_error() {
        let (counter, mut made) = (Rc::new(()), 0);
        let mut items = Vec::<Rc<()>, 4>::new();
        let fail_the_third = |_: &mut Rc<()>| {
            made += 1;
            if made < 3 { Ok(()) } else { Err(ErrorKind::Truncated) }
        };
        let result = extend(&mut items, 4, || counter.clone(), fail_the_third);
        assert_eq!(result, Err(ErrorKind::Truncated));
        drop(items);
        assert_eq!(Rc::strong_count(&counter), 1);
    }

    #[test]
    fn extend_refuses_items_that_do_not_fit() {
        let mut items = Vec::<u8, 3>::from_array([7]);
        assert_eq!(extend(&mut items, 3, || 0, |_| Ok(())), Err(ErrorKind::Bound));
        assert_eq!(extend(&mut items, 2, || 0, |_| Ok(())), Ok(()));
        assert_eq!(items, [7, 0, 0]);
    }
}
