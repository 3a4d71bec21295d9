//! How many bytes a value takes.

/// An `int` or a `long`.
pub const fn long(value: i64) -> usize {
    let zigzag = ((value << 1) ^ (value >> 63)) as u64;
    (zigzag | 1).ilog2() as usize / 7 + 1
}

/// A `bytes` or a `string` of `len` bytes.
pub const fn bytes(len: usize) -> usize {
    long(len as i64) + len
}
