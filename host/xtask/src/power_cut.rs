//! `cargo xtask power-cut`.

use anyhow::{Result, bail};

/// Runs the whole job.
pub fn run(_args: &[String]) -> Result<()> {
    bail!("`power-cut` is not built")
}

/// The job's part of `cargo xtask test`.
pub fn ci() -> Result<()> {
    println!("skipped: `power-cut` is not built");
    Ok(())
}
