//! Encoding and decoding the four sensors with postcard.
//!
//! flash m4-s,m0-s
#![no_std]
#![no_main]

use core::hint::black_box;

use bench::{Subject, unknown};
use sensors::{Env, Imu, Track, Wave};

bench::program!(|| (both::<Imu>(), both::<Env>(), both::<Track>(), both::<Wave>()));

fn both<T: Subject>() {
    let encoded = postcard::to_slice(unknown::<T>(), unknown::<&mut [u8]>());
    black_box(encoded.map_or(0, |bytes| bytes.len()));
    black_box(&postcard::from_bytes::<T>(unknown::<&[u8]>()));
}
