//! A cursor that checks its room once for many values.
//!
//! A caller reserves the most bytes that its next values can take, and each write uses up its own
//! most. The count of reserved bytes is a field, so a caller that reserves too little gets an error
//! and never writes out of bounds. The count costs nothing when the program runs: all these
//! functions are inlined, and the optimiser works it out.

use core::convert::Infallible;
use core::marker::PhantomData;

use super::{keep_loop, push};
use crate::ErrorKind;
use crate::wire::varint::{self, LONGEST};

type Step = Result<(), ErrorKind>;
const NO_ROOM: ErrorKind = ErrorKind::BufferTooSmall;

/// The buffer from `at` up to `end`, which has at least `reserved` bytes.
pub struct QuickOutput<'id> {
    at: *mut u8,
    end: usize,
    reserved: usize,
    /// Each cursor has a lifetime of its own, so that safe code cannot swap two of them.
    id: PhantomData<fn(&'id ()) -> &'id ()>,
}

impl QuickOutput<'_> {
    /// Gives the bytes that `write` writes to the front of `buffer` or, if it fails, the buffer.
    #[inline(always)]
    pub(crate) fn fill(
        buffer: &mut [u8],
        write: impl FnOnce(&mut QuickOutput<'_>) -> Step,
    ) -> Result<&[u8], &mut [u8]> {
        let range = buffer.as_mut_ptr_range();
        // SAFETY: the range is the buffer, and `at` stays within it.
        unsafe {
            match run(range.start, range.end.addr(), 0, write) {
                Ok(at) => Ok(buffer.get_unchecked(..at.offset_from_unsigned(range.start))),
                Err(_) => Err(buffer),
            }
        }
    }

    /// Reserves `size` more bytes.
    #[inline]
    pub(crate) fn reserve_more(&mut self, size: usize) -> Step {
        let wanted = self.reserved.saturating_add(size);
        if size != 0 && wanted > self.end.wrapping_sub(self.at.addr()) {
            return Err(NO_ROOM);
        }
        self.reserved = wanted;
        Ok(())
    }

    /// Uses up `size` reserved bytes, which may then be written at `at`.
    #[inline]
    fn spend(&mut self, size: usize) -> Step {
        self.reserved = self.reserved.checked_sub(size).ok_or(NO_ROOM)?;
        Ok(())
    }

    /// Where the room ends that is not reserved.
    #[inline]
    fn spare_end(&self) -> usize {
        self.end.wrapping_sub(self.reserved)
    }

    /// The next `len` bytes of the buffer. They need not be reserved.
    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Result<&mut [u8], ErrorKind> {
        let start = self.at;
        if len > self.spare_end().wrapping_sub(start.addr()) {
            return Err(NO_ROOM);
        }
        // SAFETY: these bytes are in the buffer, and are handed out only once.
        unsafe {
            core::hint::assert_unchecked(!start.is_null());
            self.at = start.add(len);
            Ok(core::slice::from_raw_parts_mut(start, len))
        }
    }

    /// Hands `size` reserved bytes to `write`, which may reserve more. Afterwards the count is the
    /// same whichever branches `write` took, so the optimiser still knows it.
    #[inline(always)]
    pub(crate) fn lend(
        &mut self,
        size: usize,
        write: impl FnOnce(&mut QuickOutput<'_>) -> Step,
    ) -> Step {
        self.spend(size)?;
        // SAFETY: `size` bytes were reserved beside those that still are.
        self.at = unsafe { run(self.at, self.spare_end(), size, write)? };
        Ok(())
    }

    /// [`lend`](Self::lend) for much code, which the optimiser may keep as a function.
    #[inline(always)]
    pub(crate) fn lend_to_call(
        &mut self,
        size: usize,
        write: impl FnOnce(&mut QuickOutput<'_>) -> Step,
    ) -> Step {
        self.spend(size)?;
        let (at, end) = (self.at, self.spare_end());
        // SAFETY: as in `lend`.
        self.at = super::maybe_inline(move || unsafe { run(at, end, size, write) })?;
        Ok(())
    }

    /// Calls `write` for each item, with `size` bytes reserved. One check covers all the items.
    #[inline(always)]
    pub(crate) fn each<T>(
        &mut self,
        items: &[T],
        size: usize,
        write: impl Fn(&mut QuickOutput<'_>, &T) -> Step,
    ) -> Step {
        let total = items.len().wrapping_mul(size);
        let overflows = usize::MAX.checked_div(size).is_some_and(|most| items.len() > most);
        if overflows || total > self.spare_end().wrapping_sub(self.at.addr()) {
            return Err(NO_ROOM);
        }
        let mut end = self.spare_end().wrapping_sub(total);
        for item in items {
            // `at` is at most `end`, beyond which each item that is left has its `size`.
            end = end.wrapping_add(size);
            // SAFETY: so this item has at least `size` bytes.
            self.at = unsafe {
                run(
                    self.at,
                    end,
                    size,
                    #[inline(always)]
                    |out| write(out, item),
                )?
            };
            keep_loop();
        }
        Ok(())
    }

    /// Writes a few bytes, which are reserved.
    #[inline]
    pub(crate) fn array<const N: usize>(&mut self, bytes: [u8; N]) -> Step {
        self.spend(N)?;
        // SAFETY: there is room for them.
        unsafe {
            self.at.cast::<[u8; N]>().write(bytes);
            self.at = self.at.add(N);
        }
        Ok(())
    }

    /// Writes a number that fits a signed integer of `width` bits, from 8 to 32.
    #[inline(always)]
    pub(crate) fn signed(&mut self, value: i32, width: u32) -> Step {
        // SAFETY: it writes no more than that, and nor do the two below.
        let put = unsafe { self.bytes(varint::most_bytes(width))? };
        let Ok(()) = varint::emit_unrolled(varint::zigzag32(value), width, put);
        Ok(())
    }

    /// Writes a number that fits an unsigned integer of `width` bits, from 7 to 32.
    #[inline(always)]
    pub(crate) fn unsigned(&mut self, value: u32, width: u32) -> Step {
        let put = unsafe { self.bytes(varint::most_bytes(width + 1))? };
        let Ok(()) = varint::emit_unsigned(value, width, put);
        Ok(())
    }

    /// Writes a varint of these bits.
    #[inline(always)]
    pub(crate) fn varint64(&mut self, bits: u64) -> Step {
        let mut put = unsafe { self.bytes(LONGEST)? };
        let Ok(rest) = varint::emit_groups(bits, &mut put);
        let Ok(()) = varint::emit_unrolled(rest, u32::BITS, put);
        Ok(())
    }

    /// Uses up `most` reserved bytes, and gives a function that writes one byte.
    ///
    /// # Safety
    /// It must be called at most `most` times.
    #[inline]
    unsafe fn bytes(
        &mut self,
        most: usize,
    ) -> Result<impl FnMut(u8) -> Result<(), Infallible>, ErrorKind> {
        self.spend(most)?;
        Ok(
            #[inline(always)]
            // SAFETY: the caller's promise.
            |byte| unsafe { push(&mut self.at, byte) },
        )
    }
}

/// Gives `write` a cursor, and returns where that ends up.
///
/// # Safety
/// From `at` up to `end` must be ours to write, and have at least `reserved` bytes.
#[inline(always)]
unsafe fn run(
    at: *mut u8,
    end: usize,
    reserved: usize,
    write: impl FnOnce(&mut QuickOutput<'_>) -> Step,
) -> Result<*mut u8, ErrorKind> {
    let mut out = QuickOutput { at, end, reserved, id: PhantomData };
    write(&mut out)?;
    Ok(out.at)
}
