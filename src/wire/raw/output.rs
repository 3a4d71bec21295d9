//! A cursor that fills a buffer.

use core::convert::Infallible;
use core::hint::cold_path;
use core::marker::PhantomData;

use crate::wire::varint;

/// The longest varint.
const WINDOW: usize = 10;

/// Fills a buffer. Once that is full it only counts, so that an error can say what is needed.
pub(crate) struct Output<'b> {
    start: *const u8,
    /// From here up to `end` is ours to write.
    at: *mut u8,
    /// While `at` is below this address, more than [`WINDOW`] bytes are free.
    roomy: usize,
    end: usize,
    over: usize,
    buffer: PhantomData<&'b mut [u8]>,
}

impl<'b> Output<'b> {
    #[inline(always)]
    pub fn new(buffer: &'b mut [u8]) -> Self {
        let range = buffer.as_mut_ptr_range();
        let (at, end) = (range.start, range.end.addr());
        Self { start: at, at, roomy: end.saturating_sub(WINDOW), end, over: 0, buffer: PhantomData }
    }

    /// The bytes so far.
    #[inline(always)]
    pub fn into_filled(self) -> &'b [u8] {
        // SAFETY: they are the front of the buffer, to which nothing writes any more.
        unsafe { core::slice::from_raw_parts(self.start, self.at.addr() - self.start.addr()) }
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.end.wrapping_sub(self.at.addr())
    }

    /// How many bytes did not fit.
    #[inline(always)]
    pub fn over(&self) -> usize {
        self.over
    }

    /// The next `len` bytes of the buffer, if it has them.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Option<&mut [u8]> {
        let (start, room) = (self.at, self.room());
        if len > room {
            cold_path();
            self.overflow(len);
            return None;
        }
        // SAFETY: these bytes are in the buffer, and are handed out only once.
        unsafe {
            core::hint::assert_unchecked(!start.is_null());
            self.at = start.add(len);
            Some(core::slice::from_raw_parts_mut(start, len))
        }
    }

    /// Counts `len` bytes, for which there is no room.
    #[cfg_attr(fast, inline(always))]
    #[cfg_attr(not(fast), inline(never))]
    fn overflow(&mut self, len: usize) {
        self.over = self.over.saturating_add(len.wrapping_sub(self.room()));
        self.at = self.at.wrapping_add(self.room());
    }

    /// A few bytes.
    #[inline(always)]
    pub fn array<const N: usize>(&mut self, bytes: [u8; N]) {
        if N <= WINDOW && cfg!(fast) && self.at.addr() < self.roomy {
            // SAFETY: they fit the window.
            unsafe {
                self.at.cast::<[u8; N]>().write(bytes);
                self.at = self.at.add(N);
            }
            return;
        }
        cold_path();
        if let Some(front) = self.take(N).and_then(<[u8]>::first_chunk_mut) {
            *front = bytes;
        }
    }

    /// A varint of these bits.
    #[cfg_attr(fast, inline(always))]
    #[cfg_attr(not(fast), inline(never))]
    pub fn varint32(&mut self, bits: u32) {
        if self.at.addr() >= self.roomy {
            return self.near_end(bits.into());
        }
        let mut at = self.at;
        // SAFETY: a varint fits the window.
        let Ok(()) = varint::emit32(bits, |byte| unsafe { push(&mut at, byte) });
        self.at = at;
    }

    /// A varint of the `bits` of each item, if there is room for the longest. Else nothing.
    #[cfg(fast)]
    #[inline(always)]
    pub fn try_varints<T>(&mut self, items: &[T], bits: impl Fn(&T) -> u32) -> bool {
        if items.len().saturating_mul(5) > self.room() {
            cold_path();
            return false;
        }
        let mut at = self.at;
        for item in items {
            // SAFETY: each has 5 bytes.
            let Ok(()) = varint::emit32(bits(item), |byte| unsafe { push(&mut at, byte) });
            super::keep_loop();
        }
        self.at = at;
        true
    }

    /// A varint of these bits.
    #[inline(always)]
    pub fn varint64(&mut self, bits: u64) {
        if self.at.addr() >= self.roomy {
            return self.near_end(bits);
        }
        let mut at = self.at;
        // SAFETY: a varint fits the window.
        let Ok(()) = varint::emit64(bits, |byte| unsafe { push(&mut at, byte) });
        self.at = at;
    }

    #[inline(always)]
    fn near_end(&mut self, bits: u64) {
        if !cfg!(fast) {
            return self.singly(bits);
        }
        // With a copy for the call, `self` can stay in registers.
        let mut copy = Self { start: core::ptr::null(), roomy: 0, ..*self };
        copy.singly(bits);
        (self.at, self.over) = (copy.at, copy.over);
    }

    #[cold]
    #[inline(never)]
    fn singly(&mut self, mut bits: u64) {
        loop {
            let more = bits > 0x7f;
            if let Some([byte]) = self.take(1) {
                *byte = bits as u8 | u8::from(more) << 7;
            }
            bits >>= 7;
            if !more {
                return;
            }
            super::keep_loop();
        }
    }
}

/// There must be room at `at`.
#[inline(always)]
unsafe fn push(at: &mut *mut u8, byte: u8) -> Result<(), Infallible> {
    // SAFETY: the caller's promise.
    unsafe {
        at.write(byte);
        *at = at.add(1);
        // Processors that need alignment also lack a store that advances its address.
        if !cfg!(aligned) {
            *at = super::opaque_address(*at).cast_mut();
        }
    }
    Ok(())
}
