//! `cargo xtask bench`.

use anyhow::{Result, bail};

/// Runs the whole job.
pub fn run(_args: &[String]) -> Result<()> {
    bail!("`bench` is not built")
}

/// The job's part of `cargo xtask test`.
pub fn ci() -> Result<()> {
    println!("skipped: `bench` is not built");
    Ok(())
}
