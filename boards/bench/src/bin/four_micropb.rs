//! Encoding and decoding the four sensors with micropb.
//!
//! flash m4-s,m0-s
#![no_std]
#![no_main]

use core::hint::black_box;

use bench::{Subject, unknown};
use micropb::{MessageDecode, MessageEncode, PbEncoder};
use sensors::{Env, Imu, Track, Wave};

bench::program!(|| (both::<Imu>(), both::<Env>(), both::<Track>(), both::<Wave>()));

fn both<T: Subject>() {
    let mut encoder = PbEncoder::new(&mut **unknown::<&mut [u8]>());
    black_box(
        unknown::<T::Twin>().encode(&mut encoder).map_or(0, |()| encoder.into_writer().len()),
    );
    let mut twin = T::Twin::default();
    if twin.decode_from_bytes(unknown::<&[u8]>()).is_ok() {
        black_box(&twin);
    }
}
