//! Four sensor schemas, their generated types, and sample values for examples and benchmarks.
//!
//! ```
//! use avrolet::Record;
//! use sensors::{Imu, Sample};
//!
//! let mut buf = [0; Imu::MAX_SIZE];
//! let bytes = Imu::sample(7).encode(&mut buf)?;
//! assert_eq!(Imu::decode(bytes)?.seq, 100_007);
//! # Ok::<(), avrolet::Error>(())
//! ```
#![no_std]

mod samples;

avrolet::include_schemas!();

pub use samples::{Noise, Sample};

pub use self::sensors::*;
