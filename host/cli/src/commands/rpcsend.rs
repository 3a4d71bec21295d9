//! `avrolet rpcsend`.

use anyhow::{Result, bail};

use crate::limits::Limits;

/// Makes an Avro RPC call
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

impl Args {
    pub fn run(self, _limits: Limits) -> Result<()> {
        bail!("`rpcsend` is not built")
    }
}
