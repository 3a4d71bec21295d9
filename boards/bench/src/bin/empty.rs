//! The program whose size is taken from that of the others.
#![no_std]
#![no_main]

bench::program!(|| {});
