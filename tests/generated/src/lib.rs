//! Generated types to test. That this compiles without a warning is itself a test.

mod cases;

pub use cases::*;

avrolet::include_schemas!();

/// The user's own names must not disturb the generated code.
pub type Result = ();
