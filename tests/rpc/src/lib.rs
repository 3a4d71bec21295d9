//! The generated code that the RPC tests call.
#![no_std]

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rpc.md")]
struct Manual;

/// The first version of the meter's protocol.
pub mod old {
    avrolet::include_schemas!("old.rs");
    pub use lab::*;
}

/// The second version.
pub mod new {
    avrolet::include_schemas!("new.rs");
    pub use lab::*;
}

avrolet::include_schemas!("device.rs");
avrolet::include_schemas!("other.rs");
