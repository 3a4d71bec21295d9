//! `cargo xtask portability`.

use anyhow::{Result, bail};

/// Runs the whole job.
pub fn run(_args: &[String]) -> Result<()> {
    bail!("`portability` is not built")
}

/// The job's part of `cargo xtask test`.
pub fn ci() -> Result<()> {
    println!("skipped: `portability` is not built");
    Ok(())
}
