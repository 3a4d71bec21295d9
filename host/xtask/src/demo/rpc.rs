//! `cargo xtask demo rpc`.

use anyhow::{Result, bail};

/// Runs the whole job.
pub fn run(_args: &[String]) -> Result<()> {
    bail!("`demo rpc` is not built")
}

/// The job's part of `cargo xtask test`.
pub fn ci() -> Result<()> {
    println!("skipped: `demo rpc` is not built");
    Ok(())
}
