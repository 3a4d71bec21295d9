//! Copying bytes.
//!
//! # Safety
//! Each function needs `len` bytes to read at `from`, and `len` others to write at `to`.

use super::keep_loop;

const WORD: usize = size_of::<usize>();

/// Gives the OR of all the bytes, in any lanes, from which a caller can tell ASCII.
#[inline(always)]
pub unsafe fn bytes(to: *mut u8, from: *const u8, len: usize) -> usize {
    // SAFETY: the caller's promise, and each `chunks` is given at least one chunk.
    unsafe {
        if cfg!(aligned) && len >= 4 && cfg!(fast) {
            chunks::<u8, 4>(to, from, len)
        } else if !cfg!(aligned) && len >= 4 * WORD && cfg!(fast) {
            chunks::<usize, 4>(to, from, len)
        } else if !cfg!(aligned) && len >= 4 && WORD >= 4 {
            chunks::<u32, 1>(to, from, len)
        } else {
            singly(to, from, len)
        }
    }
}

/// For runs that are seldom short.
#[inline(always)]
pub unsafe fn long(to: *mut u8, from: *const u8, len: usize) {
    // SAFETY: the caller's promise, and each callee is given the length that it needs.
    unsafe {
        if WORD > 4 {
            to.copy_from_nonoverlapping(from, len);
        } else if len < 16 {
            singly(to, from, len);
        } else if cfg!(all(aligned, target_endian = "little")) {
            shifting(to, from, len);
        } else {
            chunks::<u32, 4>(to, from, len);
        }
    }
}

#[inline(always)]
unsafe fn singly(to: *mut u8, from: *const u8, mut len: usize) -> usize {
    let mut bits = 0;
    while len != 0 {
        len -= 1;
        // SAFETY: the index is below the length.
        bits |= unsafe { chunk::<u8, 1>(to.add(len), from.add(len)) };
        keep_loop();
    }
    bits
}

/// `len` is at least one chunk. The last overlaps the one before it, which leaves no odd bytes.
#[inline(always)]
unsafe fn chunks<T: Lanes, const N: usize>(
    mut to: *mut u8,
    mut from: *const u8,
    len: usize,
) -> usize {
    let size = size_of::<[T; N]>();
    // SAFETY: each chunk starts at most `len - size` bytes in.
    unsafe {
        let last = from.add(len - size);
        let mut bits = chunk::<T, N>(to.add(len - size), last);
        while from < last {
            bits |= chunk::<T, N>(to, from);
            (to, from) = (to.add(size), from.add(size));
            keep_loop();
        }
        bits
    }
}

/// `N` is 1 or 4.
#[inline(always)]
unsafe fn chunk<T: Lanes, const N: usize>(to: *mut u8, from: *const u8) -> usize {
    #[inline(always)]
    unsafe fn one<T: Lanes>(to: *mut u8, from: *const u8, index: usize) -> usize {
        // SAFETY: the caller gives room for `T`, which is an integer.
        let lanes = unsafe {
            let lanes = from.cast::<T>().add(index).read_unaligned();
            to.cast::<T>().add(index).write_unaligned(lanes);
            lanes
        };
        // Else four bytes are put together into a word, only to be taken apart again.
        if cfg!(aligned) {
            keep_loop();
        }
        lanes.widen()
    }

    // SAFETY: the caller gives room for `N`. A loop would stay one at opt-level s.
    unsafe {
        let first = one::<T>(to, from, 0);
        if N == 1 {
            return first;
        }
        first | one::<T>(to, from, 1) | one::<T>(to, from, 2) | one::<T>(to, from, 3)
    }
}

/// Copies at least 16 bytes with aligned words only, on a little-endian processor.
#[inline(never)]
unsafe fn shifting(to: *mut u8, from: *const u8, len: usize) {
    // One more word of head lets the first word that is read start within `from`.
    let head = to.addr().wrapping_neg() % 4;
    let head = head + if from.addr().wrapping_add(head) % 4 > head { 4 } else { 0 };
    let skew = from.addr().wrapping_add(head) % 4;
    let words = (len - head + skew) / 4 - 1;
    let done = head + 4 * words;
    // SAFETY: it reads `words + 1` aligned words from `head - skew`, which is at least 0, up to at
    // most `len`. It writes `words` aligned ones from `head`, which end before those do.
    unsafe {
        singly(to, from, head);
        singly(to.add(done), from.add(done), len - done);
        let (to, from) = (to.add(head).cast::<u32>(), from.add(head - skew).cast::<u32>());
        match skew {
            0 => shifted::<0>(to, from, words),
            1 => shifted::<8>(to, from, words),
            2 => shifted::<16>(to, from, words),
            _ => shifted::<24>(to, from, words),
        }
    }
}

#[inline(always)]
unsafe fn shifted<const BITS: u32>(mut to: *mut u32, mut from: *const u32, words: usize) {
    // SAFETY: as in `shifting`.
    unsafe {
        let (end, mut low) = (to.add(words), from.read());
        let mut step = |to: &mut *mut u32| {
            from = from.add(1);
            let high = from.read();
            to.write(low >> BITS | high.unbounded_shl(32 - BITS));
            (*to, low) = (to.add(1), high);
        };
        for _ in 0..words % 4 {
            step(&mut to);
            keep_loop();
        }
        while to != end {
            step(&mut to);
            step(&mut to);
            step(&mut to);
            step(&mut to);
            keep_loop();
        }
    }
}

trait Lanes: Copy {
    fn widen(self) -> usize;
}

macro_rules! lanes {
    ($($int:ty),*) => {$(
        impl Lanes for $int {
            #[inline(always)]
            fn widen(self) -> usize {
                self as usize
            }
        }
    )*};
}

lanes!(u8, u32, usize);

#[cfg(test)]
mod tests {
    use super::*;

    /// A PC takes few of the paths that small processors do, so this calls each by name.
    #[test]
    fn each_way_copies_just_its_bytes_at_any_alignment() {
        type Copy = unsafe fn(*mut u8, *const u8, usize);
        // SAFETY: each is only given room, and at least the length beside it.
        let ways: [(usize, Copy); 5] = [
            (0, |to, from, len| _ = unsafe { bytes(to, from, len) }),
            (0, long),
            (4, |to, from, len| _ = unsafe { chunks::<u8, 4>(to, from, len) }),
            (4 * WORD, |to, from, len| _ = unsafe { chunks::<usize, 4>(to, from, len) }),
            (16, shifting),
        ];
        let from: [u8; 80] = core::array::from_fn(|index| index as u8 + 1);
        for (least, copy) in ways {
            for (len, start) in (least..70).flat_map(|len| (0..16).map(move |start| (len, start))) {
                let (from, at) = (&from[start / 4..][..len], start % 4);
                let (mut to, mut expected) = ([0; 80], [0; 80]);
                expected[at..][..len].copy_from_slice(from);
                // SAFETY: both slices have `len` bytes.
                unsafe { copy(to[at..][..len].as_mut_ptr(), from.as_ptr(), len) };
                assert_eq!(to, expected);
            }
        }
    }
}
