//! `cargo xtask fuzz`.

use anyhow::{Result, bail};

/// Runs the whole job.
pub fn run(_args: &[String]) -> Result<()> {
    bail!("`fuzz` is not built")
}

/// The job's part of `cargo xtask test`.
pub fn ci() -> Result<()> {
    println!("skipped: `fuzz` is not built");
    Ok(())
}
