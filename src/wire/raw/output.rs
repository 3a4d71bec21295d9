//! A cursor that fills a buffer.

use core::convert::Infallible;
use core::hint::cold_path;
use core::marker::PhantomData;

use crate::wire::varint;

/// The longest varint.
const WINDOW: usize = 10;

/// Fills a buffer. Once that is full it only counts, so that an error can say what is needed.
pub(crate) struct Output<'b> {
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
        Self { at, roomy: end.saturating_sub(WINDOW), end, over: 0, buffer: PhantomData }
    }

    /// How many bytes are free.
    #[inline(always)]
    pub fn room(&self) -> usize {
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
        if len <= room {
            self.at = start.wrapping_add(len);
            // SAFETY: these bytes are in the buffer, and are handed out only once.
            return Some(unsafe { core::slice::from_raw_parts_mut(start, len) });
        }
        cold_path();
        self.at = start.wrapping_add(room);
        self.over = self.over.saturating_add(len - room);
        None
    }

    /// The same for a few bytes, with a cheaper check.
    #[inline(always)]
    pub fn take_small<const N: usize>(&mut self) -> Option<&mut [u8; N]> {
        if N > WINDOW || !cfg!(fast) || self.at.addr() >= self.roomy {
            cold_path();
            return self.take(N)?.first_chunk_mut();
        }
        let start = self.at;
        self.at = start.wrapping_add(N);
        // SAFETY: they fit the window, and are handed out only once.
        Some(unsafe { &mut *start.cast() })
    }

    /// A varint of these bits.
    #[cfg_attr(fast, inline(always))]
    pub fn varint32(&mut self, bits: u32) {
        if self.at.addr() >= self.roomy {
            return self.near_end(bits.into());
        }
        // SAFETY: a varint fits the window.
        let Ok(()) = varint::emit32(bits, |byte| unsafe { self.push(byte) });
    }

    /// A varint of these bits.
    #[cfg_attr(fast, inline(always))]
    pub fn varint64(&mut self, bits: u64) {
        if self.at.addr() >= self.roomy {
            return self.near_end(bits);
        }
        // SAFETY: a varint fits the window.
        let Ok(()) = varint::emit64(bits, |byte| unsafe { self.push(byte) });
    }

    /// There must be room.
    #[inline(always)]
    unsafe fn push(&mut self, byte: u8) -> Result<(), Infallible> {
        // SAFETY: the caller's promise.
        unsafe {
            self.at.write(byte);
            self.at = self.at.add(1);
        }
        Ok(())
    }

    #[inline(always)]
    fn near_end(&mut self, bits: u64) {
        // It is given no `self`, which can then stay in registers. It gives the varint's length.
        #[cold]
        #[inline(never)]
        fn put(room: &mut [u8], mut bits: u64) -> usize {
            let mut len = 0;
            loop {
                let more = bits > 0x7f;
                if let Some(byte) = room.get_mut(len) {
                    *byte = bits as u8 | u8::from(more) << 7;
                }
                (len, bits) = (len + 1, bits >> 7);
                if !more {
                    return len;
                }
                super::keep_loop();
            }
        }

        // SAFETY: these are the free bytes of the buffer.
        let len = put(unsafe { core::slice::from_raw_parts_mut(self.at, self.room()) }, bits);
        let fits = len.min(self.room());
        self.at = self.at.wrapping_add(fits);
        self.over = self.over.saturating_add(len - fits);
    }
}
