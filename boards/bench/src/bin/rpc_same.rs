//! The demo's RPC server on a stream, for its own version only.
//!
//! flash m4-s
#![no_std]
#![no_main]

#[path = "../rpc_parts.rs"]
mod rpc_parts;

use avrolet::rpc::{SameVersion, Stream};

bench::program!(|| rpc_parts::serve(Stream::stateful(), SameVersion::new()));
