//! A cursor that fills a buffer, and is small enough to be passed and returned in registers.

use core::hint::cold_path;
use core::marker::PhantomData;

use super::{opaque_address, push};
use crate::wire::varint::{self, LONGEST, MORE, most_bytes};

/// Fills a buffer. Once that is full it only counts, so that an error can say what is needed.
pub(crate) struct Output<'b> {
    /// Where the next byte belongs. It goes on past `end`, and may wrap around, but it stops before
    /// [`room`](Self::room) would overflow.
    at: *mut u8,
    end: *const u8,
    buffer: PhantomData<&'b mut [u8]>,
}

impl<'b> Output<'b> {
    #[inline(always)]
    pub fn new(buffer: &'b mut [u8]) -> Self {
        let range = buffer.as_mut_ptr_range();
        Self { at: range.start, end: range.end, buffer: PhantomData }
    }

    /// How many bytes have been written or counted, if the buffer starts at `start`.
    #[inline(always)]
    pub fn len_from(&self, start: *const u8) -> usize {
        self.at.addr().wrapping_sub(start.addr())
    }

    /// Lends the cursor by value. A call that took a reference would keep it in memory.
    #[inline(always)]
    pub fn lend(&mut self, write: impl FnOnce(Self) -> Self) {
        *self = write(core::mem::replace(self, Self::new(&mut [])));
    }

    /// Runs `write` as a function of its own, which all its callers share.
    #[inline(always)]
    pub fn call<T>(&mut self, value: T, write: impl FnOnce(&mut Self, T)) {
        #[inline(never)]
        fn apart<O, T>(mut out: O, value: T, write: impl FnOnce(&mut O, T)) -> O {
            write(&mut out, value);
            out
        }

        self.lend(
            #[inline(always)]
            |out| apart(out, value, write),
        );
    }

    /// [`call`](Self::call) for a buffer that is full, or nearly so.
    #[inline(always)]
    fn call_seldom<T>(&mut self, value: T, write: impl FnOnce(&mut Self, T)) {
        cold_path();
        self.call(value, write);
        // If the call came last, it would become a jump, and the optimiser would then make the
        // caller's stack frame on its usual path too.
        self.end = opaque_address(self.end);
    }

    /// How many bytes are free or, if negative, how many did not fit.
    #[inline(always)]
    fn room(&self) -> isize {
        self.end.addr().wrapping_sub(self.at.addr()) as isize
    }

    /// The next `len` bytes of the buffer, if it has them.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Option<&mut [u8]> {
        let (start, size) = (self.at, isize::try_from(len).unwrap_or(isize::MAX));
        if self.room() < size {
            self.call_seldom(size, Self::overflow);
            return None;
        }
        // SAFETY: these bytes are in the buffer, and are handed out only once.
        unsafe {
            core::hint::assert_unchecked(!start.is_null());
            self.at = start.offset(size);
            Some(core::slice::from_raw_parts_mut(start, size as usize))
        }
    }

    /// Counts `size` bytes, for which there is no room.
    #[inline(always)]
    fn overflow(&mut self, size: isize) {
        let room = self.room().saturating_sub(size);
        self.at = self.at.with_addr(self.end.addr().wrapping_sub(room as usize));
    }

    /// A few bytes.
    #[inline(always)]
    pub fn array<const N: usize>(&mut self, bytes: [u8; N]) {
        if let Some(front) = self.take(N).and_then(<[u8]>::first_chunk_mut) {
            *front = bytes;
        }
    }

    /// An `int`, or a `long` that fits one.
    #[inline(always)]
    pub fn signed(&mut self, value: i32) {
        let bits = varint::zigzag32(value);
        if self.room() < most_bytes(u32::BITS) as isize {
            return self.call_seldom(bits.into(), Self::near_end);
        }
        // SAFETY: there is room for the most that it writes, as there is in the two below.
        let put = |byte| unsafe { push(&mut self.at, byte) };
        let Ok(()) = varint::emit_unrolled(bits, u32::BITS, put);
    }

    /// An `int` or a `long` that is not negative.
    #[inline(always)]
    pub fn unsigned(&mut self, value: u32) {
        if self.room() < most_bytes(u32::BITS + 1) as isize {
            return self.call_seldom(u64::from(value) << 1, Self::near_end);
        }
        let put = |byte| unsafe { push(&mut self.at, byte) };
        let Ok(()) = varint::emit_unsigned(value, u32::BITS, put);
    }

    /// Any `long`.
    #[inline(always)]
    pub fn long(&mut self, value: i64) {
        let bits = varint::zigzag64(value);
        if self.room() < LONGEST as isize {
            return self.call_seldom(bits, Self::near_end);
        }
        let Ok(()) = varint::emit64(bits, |byte| unsafe { push(&mut self.at, byte) });
    }

    /// A varint of these bits, which may not fit.
    #[inline(always)]
    fn near_end(&mut self, mut bits: u64) {
        loop {
            let low = bits as u8;
            bits >>= 7;
            // `array` would count too, but by a call, and `encoded_size` counts every byte.
            if self.room() > 0 {
                self.array([if bits == 0 { low } else { low | MORE }]);
            } else {
                self.overflow(1);
            }
            if bits == 0 {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_that_would_wrap_around_never_finds_room_again() {
        let mut memory = [0; 32];
        let start = memory.as_ptr();
        let mut out = Output::new(&mut memory[..16]);
        for len in [isize::MAX as usize, isize::MAX as usize, 2, usize::MAX, 0] {
            assert_eq!(out.take(len), None);
            out.array([1]);
            out.signed(-1);
            out.unsigned(1);
            out.long(-1);
        }
        assert!(out.len_from(start) > isize::MAX as usize);
        assert_eq!(memory, [0; 32]);
    }
}
