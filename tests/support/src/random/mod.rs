//! Seeded random schemas, changes to them, values and chunkings.
//!
//! ```
//! use avrolet_test_support::random::{Model, Rng, Value};
//!
//! let rng = &mut Rng::with_seed(1);
//! let writer = Model::random(rng);
//! let reader = writer.evolve(rng);
//! let datum = Value::random(rng, writer.table().schema()).encode();
//! ```

mod events;
mod evolve;
mod model;
mod pieces;
mod value;

pub use events::{Assembler, events};
pub use fastrand::Rng;
pub use model::Model;
pub use pieces::{decode, decode_resolved, encode};
pub use value::Value;

/// Cuts `bytes` into pieces of random sizes, some of them empty.
pub fn chunks<'a>(rng: &mut Rng, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
    let longest = [1, 2, 5, 40, 4000][rng.usize(..5)];
    let mut pieces = Vec::new();
    while !bytes.is_empty() {
        pieces.extend(bytes.split_off(..rng.usize(..=longest).min(bytes.len())));
    }
    pieces
}

/// `bytes` with a few bytes changed, added or removed.
pub fn damage(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..=3) {
        let at = rng.usize(..=bytes.len());
        let byte = [0, 1, 0x7f, 0x80, 0xff, rng.u8(..)][rng.usize(..6)];
        match rng.u8(..8) {
            0 => bytes.truncate(at),
            1 | 2 if at < bytes.len() => drop(bytes.remove(at)),
            3..=5 if at < bytes.len() => bytes[at] = byte,
            _ => bytes.insert(at, byte),
        }
    }
    bytes
}
