//! The contents of a `Capture`, which are computed since they do not fit in memory.

/// The size of every buffer that the record passes through.
pub const BUFFER: usize = 64;

pub const IMAGE_BYTES: u32 = 600 << 10;
pub const SAMPLES: u32 = 150_000;
/// The log is this text again and again. Buffers end inside its characters.
pub const LINE: &str = "21.5 °C, 3 €, 🛰\n";
pub const LINES: u32 = 5_000;

pub fn image_byte(index: u32) -> u8 {
    (index.wrapping_mul(0x9e37_79b9) >> 24) as u8
}

pub fn sample(index: u32) -> i32 {
    index.wrapping_mul(0x85eb_ca6b) as i32 >> 17
}
