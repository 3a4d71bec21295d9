//! Checking text, in less time than `core` takes for short strings and in a fifth of its flash.

use super::raw::keep_loop;

const WORD: usize = size_of::<usize>();

/// The OR of all the bytes, in any lanes.
#[inline(always)]
pub(super) fn bits(bytes: &[u8]) -> usize {
    let mut bits = 0;
    let mut note = |lanes| {
        bits |= lanes;
        keep_loop();
    };
    match bytes.last_chunk() {
        Some(last) if !cfg!(aligned) => {
            note(usize::from_ne_bytes(*last));
            bytes.as_chunks().0.iter().for_each(|word| note(usize::from_ne_bytes(*word)));
        }
        _ => bytes.iter().for_each(|&byte| note(byte.into())),
    }
    bits
}

/// Whether `bytes`, which have these [`bits`], are UTF-8.
#[inline(always)]
pub(super) fn is_valid(bytes: &[u8], bits: usize) -> bool {
    bits & usize::from_ne_bytes([0x80; WORD]) == 0 || {
        core::hint::cold_path();
        if WORD > 4 { str::from_utf8(bytes).is_ok() } else { is_well_formed(bytes) }
    }
}

/// Follows the Unicode Standard's table of well-formed byte sequences.
#[inline(never)]
fn is_well_formed(bytes: &[u8]) -> bool {
    let mut rest = bytes.iter();
    while let Some(&lead) = rest.find(|byte| !byte.is_ascii()) {
        if !(0xc2..=0xf4).contains(&lead) {
            return false;
        }
        // The second byte rules out long forms, surrogates, and what lies above U+10FFFF.
        let mut least = if lead == 0xe0 {
            0xa0
        } else if lead == 0xf0 {
            0x90
        } else {
            0x80
        };
        let mut most = if lead == 0xed {
            0x9f
        } else if lead == 0xf4 {
            0x8f
        } else {
            0xbf
        };
        // Each 1 after the first stands for one more byte.
        let mut ones = lead << 1;
        while ones >= 0x80 {
            if rest.next().is_none_or(|&byte| byte < least || byte > most) {
                return false;
            }
            (ones, least, most) = (ones << 1, 0x80, 0xbf);
        }
    }
    true
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_core() {
        let edges = [0, 0x7f, 0x80, 0xbf, 0xc0, 0xc2];
        for [first, second] in (0..=u16::MAX).map(u16::to_be_bytes).filter(|it| it[0] >= 0x7f) {
            for (third, fourth) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
                let bytes = [first, second, third, fourth];
                for bytes in (1..=4).map(|len| &bytes[..len]) {
                    assert_eq!(super::is_well_formed(bytes), str::from_utf8(bytes).is_ok());
                }
            }
        }
    }
}
