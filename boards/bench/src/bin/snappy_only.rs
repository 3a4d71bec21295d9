//! The device's snappy compressor alone.
//!
//! flash m4-s
#![no_std]
#![no_main]

use avrolet::container::compress::{Compressor, Snappy};
use bench::unknown;

bench::program!(|| {
    let mut codec = Snappy::new(unknown::<&mut [u8]>());
    codec.compress(unknown::<&[u8]>());
    codec.write(unknown::<&[u8]>(), unknown());
});
