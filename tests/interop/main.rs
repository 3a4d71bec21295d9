//! Other implementations read what we write, and the reverse. `cargo xtask interop` runs it all.

mod fleet;
mod java;
