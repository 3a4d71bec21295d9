//! The jobs of `cargo xtask`, one module each, and the [`tools`] that they share.
//!
//! A job has `run(args)` for the command line and `ci()`, its part of `cargo xtask test`.

pub mod bench;
pub mod cli_bench;
pub mod demo;
pub mod fuzz;
pub mod interop;
pub mod portability;
pub mod power_cut;
pub mod setup;
pub mod test;
pub mod tools;
