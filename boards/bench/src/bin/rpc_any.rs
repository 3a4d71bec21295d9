//! The demo's RPC server on checked frames, for any version.
//!
//! flash m4-s
#![no_std]
#![no_main]

#[path = "../rpc_parts.rs"]
mod rpc_parts;

use avrolet::rpc::{AnyVersion, Frames};

bench::program!(|| rpc_parts::serve(Frames::new(), AnyVersion::new(bench::unknown::<&mut [u8]>())));
