//! An input is a few parts, such as a schema and a datum, with a separator between them.

use std::io::{self, Read};

use avrolet_test_support::random::{Model, Rng, Value};

const SEPARATOR: &[u8] = b"\n\xff--\n";

/// The parts of an input. Those that it lacks are empty.
pub fn split<const N: usize>(mut data: &[u8]) -> [&[u8]; N] {
    std::array::from_fn(|index| {
        let at = (index + 1 < N).then(|| memchr::memmem::find(data, SEPARATOR)).flatten();
        let part = &data[..at.unwrap_or(data.len())];
        data = data.get(part.len() + SEPARATOR.len()..).unwrap_or_default();
        part
    })
}

/// The source of chunkings and buffer sizes, such that an input always gets the same ones.
pub fn rng(data: &[u8]) -> Rng {
    Rng::with_seed(crc32fast::hash(data).into())
}

/// Changes one part, mostly the last, or else starts afresh. So no corpus has to be kept.
pub fn mutate<const N: usize>(
    data: &mut [u8],
    len: usize,
    most: usize,
    entropy: u32,
    seed: fn(&mut Rng) -> [Vec<u8>; N],
) -> usize {
    let rng = &mut Rng::with_seed(entropy.into());
    let mut parts = split::<N>(&data[..len]).map(Vec::from);
    if len < 8 && rng.bool() || rng.u8(..64) == 0 {
        parts = seed(rng);
    } else {
        let part = &mut parts[if rng.bool() { N - 1 } else { rng.usize(..N) }];
        let (len, room) = (part.len(), part.len() + 64);
        part.resize(room, 0);
        let len = libfuzzer_sys::fuzzer_mutate(part, len, room);
        part.truncate(len);
    }
    let joined = parts.join(SEPARATOR);
    let len = joined.len().min(most);
    data[..len].copy_from_slice(&joined[..len]);
    len
}

/// A random schema that is short enough to leave room for data.
pub(crate) fn model(rng: &mut Rng) -> Model {
    let mut models = std::iter::repeat_with(|| Model::random(rng));
    models.find(|model| model.text().len() < 1200).unwrap()
}

pub(crate) fn datum(rng: &mut Rng, model: &Model) -> Vec<u8> {
    Value::random(rng, model.table().schema()).encode_in_blocks(rng)
}

/// Gives bytes in pieces of random sizes.
pub(crate) struct Trickle<'a>(pub &'a [u8], pub Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let most = self.1.usize(1..40).min(buf.len());
        self.0.read(&mut buf[..most])
    }
}
