//! Encoding and decoding the four sensors with generated types.
//!
//! flash m4-s,m0-s 3250
#![no_std]
#![no_main]

use core::hint::black_box;

use bench::{Subject, unknown};
use sensors::{Env, Imu, Track, Wave};

bench::program!(|| (both::<Imu>(), both::<Env>(), both::<Track>(), both::<Wave>()));

fn both<T: Subject>() {
    black_box(unknown::<T>().encode(unknown::<&mut [u8]>()).map_or(0, <[u8]>::len));
    black_box(&T::decode(unknown::<&[u8]>()));
}
