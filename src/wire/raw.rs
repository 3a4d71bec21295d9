//! Copying and checking short strings, and filling containers in place. All `unsafe` is here.
//!
//! For ten bytes, `memcpy` and `str::from_utf8` each take longer than the rest of a small record,
//! and `Vec::push` checks again, for each item, a capacity that was checked for the whole block.
#![allow(unsafe_code)]

use core::mem::MaybeUninit;
use core::sync::atomic::{Ordering, compiler_fence};

use heapless::string::StringView;
use heapless::vec::VecView;

const WORD: usize = size_of::<usize>();
const HIGH_BITS: usize = usize::from_ne_bytes([0x80; WORD]);

/// Copies as much of `from` as fits in `to`.
#[cfg_attr(fast, inline(always))]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    // SAFETY: the layouts are equal, and `fill` writes only initialised bytes.
    fill(unsafe { &mut *(core::ptr::from_mut(to) as *mut [MaybeUninit<u8>]) }, from);
}

/// `bytes` as text, if they are UTF-8.
#[cfg_attr(fast, inline(always))]
pub(crate) fn text(bytes: &[u8]) -> Option<&str> {
    let mut seen = 0;
    match bytes.last_chunk() {
        Some(last) if !cfg!(aligned) => {
            seen = usize::from_ne_bytes(*last);
            bytes.as_chunks().0.iter().for_each(|word| seen |= usize::from_ne_bytes(*word));
        }
        _ => bytes.iter().for_each(|&byte| seen |= usize::from(byte)),
    }
    // SAFETY: `seen` has the bits of every byte, so the bytes are ASCII or were checked.
    is_text(bytes, seen).then(|| unsafe { str::from_utf8_unchecked(bytes) })
}

/// Replaces the contents of `to` with as much of `from` as fits.
#[cfg_attr(fast, inline(always))]
pub(crate) fn set_bytes(to: &mut VecView<u8>, from: &[u8]) -> usize {
    to.clear();
    let room = to.spare_capacity_mut();
    let len = room.len().min(from.len());
    let seen = fill(room, from);
    // SAFETY: `fill` wrote `len` bytes, within the capacity.
    unsafe { to.set_len(len) };
    seen
}

/// Replaces the contents of `to` with as much of `from` as fits. If that is not UTF-8, it leaves
/// `to` empty and gives `false`.
#[cfg_attr(fast, inline(always))]
pub(crate) fn set_text(to: &mut StringView, from: &[u8]) -> bool {
    // SAFETY: the bytes are checked, and cleared if they are not UTF-8. Nothing between can unwind.
    let bytes = unsafe { to.as_mut_vec() };
    let seen = set_bytes(bytes, from);
    let valid = is_text(bytes, seen);
    if !valid {
        bytes.clear();
    }
    valid
}

/// Appends up to `count` items, as many as fit. `make` initialises each in its place.
#[inline(always)]
pub(crate) fn extend<T, E>(
    to: &mut VecView<T>,
    count: usize,
    blank: impl Fn() -> T,
    mut make: impl FnMut(&mut T) -> Result<(), E>,
) -> Result<(), E> {
    let len = to.len();
    let room = to.spare_capacity_mut();
    let count = count.min(room.len());
    for slot in room.get_mut(..count).unwrap_or_default() {
        if cfg!(fast) && size_of::<T>() <= 16 {
            // It stays in registers, which saves storing the blank.
            let mut item = blank();
            make(&mut item)?;
            slot.write(item);
        } else {
            make(slot.write(blank()))?;
        }
    }
    // SAFETY: the loop initialised `count` more items, within the capacity.
    unsafe { to.set_len(len + count) };
    Ok(())
}

#[inline(always)]
fn is_text(bytes: &[u8], seen: usize) -> bool {
    seen & HIGH_BITS == 0 || {
        core::hint::cold_path();
        str::from_utf8(bytes).is_ok()
    }
}

/// Copies as much of `from` as fits in `to`, and gives the OR of those bytes, in any lanes.
#[inline(always)]
fn fill(to: &mut [MaybeUninit<u8>], from: &[u8]) -> usize {
    let len = to.len().min(from.len());
    let (Some(to), Some(from)) = (to.get_mut(..len), from.get(..len)) else { return 0 };
    let mut seen = 0;
    // The last word overlaps the one before it, which leaves no odd bytes.
    if let (false, Some(end), Some(last)) = (cfg!(aligned), to.last_chunk_mut(), from.last_chunk())
    {
        *end = last.map(MaybeUninit::new);
        seen = usize::from_ne_bytes(*last);
        for (to, word) in to.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0) {
            *to = word.map(MaybeUninit::new);
            seen |= usize::from_ne_bytes(*word);
            keep_loop();
        }
    } else {
        for (to, &byte) in to.iter_mut().zip(from) {
            to.write(byte);
            seen |= usize::from(byte);
            keep_loop();
        }
    }
    seen
}

/// Stops the optimiser from replacing a loop with `memcpy`, which is slow on small processors.
#[inline(always)]
pub(crate) fn keep_loop() {
    if WORD < 8 {
        compiler_fence(Ordering::SeqCst);
    }
}
