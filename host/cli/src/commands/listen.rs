//! `avrolet listen`.

use anyhow::{Result, bail};

use crate::limits::Limits;

/// Receives records from a serial port or socket
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

impl Args {
    pub fn run(self, _limits: Limits) -> Result<()> {
        bail!("`listen` is not built")
    }
}
