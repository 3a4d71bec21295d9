//! The device's deflate compressor alone.
//!
//! flash m4-s,m0-s 2048
#![no_std]
#![no_main]

use avrolet::container::compress::{Compressor, Deflate};
use bench::unknown;

bench::program!(|| {
    let mut codec = Deflate::new(unknown::<&mut [u8]>());
    codec.compress(unknown::<&[u8]>());
    codec.write(unknown::<&[u8]>(), unknown());
});
