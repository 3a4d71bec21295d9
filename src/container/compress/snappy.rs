//! Snappy's raw format, followed by Avro's CRC-32.

use super::Compressor;
use super::matches::{Finder, Match};
use crate::bytes::CRC32;
use crate::container::{Codec, Window};

/// The `snappy` codec. Its checksum lets readers detect flipped bits.
///
/// A block is written as one literal unless it gets smaller and fits the output buffer.
#[derive(Debug)]
pub struct Snappy<'a> {
    finder: Finder,
    out: &'a mut [u8],
    len: Option<usize>,
    crc: u32,
}

impl<'a> Snappy<'a> {
    /// Compresses into `out`, which is best as large as the block's buffer.
    pub const fn new(out: &'a mut [u8]) -> Self {
        Self { finder: Finder::new(), out, len: None, crc: 0 }
    }
}

impl Compressor for Snappy<'_> {
    const CODEC: Codec = Codec::Snappy;

    fn compress(&mut self, plain: &[u8]) {
        let room = self.out.len().min(plain.len());
        let mut out = Window::new(self.out, 0);
        let done = self.finder.split(plain, 4, |literals, found| {
            literal(literals, &mut out);
            copy(found, &mut out);
            (out.total() <= room).then_some(())
        });
        self.len = done.map(|()| out.total());
        self.crc = CRC32.checksum(plain);
    }

    fn write(&self, plain: &[u8], out: &mut Window<'_>) {
        // Snappy's varint has no zigzag.
        let mut len = plain.len();
        while len >= 0x80 {
            out.put(&[len as u8 | 0x80]);
            len >>= 7;
        }
        out.put(&[len as u8]);
        match self.len.and_then(|len| self.out.get(..len)) {
            Some(data) => out.put(data),
            None => literal(plain, out),
        }
        out.put(&self.crc.to_be_bytes());
    }
}

fn literal(bytes: &[u8], out: &mut Window<'_>) {
    let Some(last) = (bytes.len() as u32).checked_sub(1) else { return };
    match last.to_le_bytes() {
        [a @ ..60, 0, 0, 0] => out.put(&[a << 2]),
        [a, 0, 0, 0] => out.put(&[60 << 2, a]),
        [a, b, c, d] => out.put(&[63 << 2, a, b, c, d]),
    }
    out.put(bytes);
}

fn copy(Match { mut len, distance }: Match, out: &mut Window<'_>) {
    let [low, high] = (distance as u16).to_le_bytes();
    while len > 0 {
        let part = len.min(64) as u8;
        match (part, high) {
            (4..12, ..8) => out.put(&[high << 5 | (part - 4) << 2 | 1, low]),
            _ => out.put(&[(part - 1) << 2 | 2, low, high]),
        }
        len -= usize::from(part);
    }
}
