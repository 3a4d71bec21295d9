//! `avrolet send`.

use anyhow::{Result, bail};

use crate::limits::Limits;

/// Sends records over a serial port or socket
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

impl Args {
    pub fn run(self, _limits: Limits) -> Result<()> {
        bail!("`send` is not built")
    }
}
