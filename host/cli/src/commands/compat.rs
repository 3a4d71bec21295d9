//! `compat`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use avrolet::resolve::compat::{self, MAX_SCRATCH, Mode};

use super::{example, print};
use crate::schemas::Loaded;
use crate::{input, report};

/// Fails, with each reason, if a new schema cannot live with the old ones
#[derive(clap::Args)]
#[command(after_help = example(&["compat v1.avsc v2.avsc imu.avsc --mode full-transitive"]))]
pub struct Args {
    /// The earlier schemas, oldest first
    #[arg(required = true)]
    old: Vec<PathBuf>,
    /// The new schema
    new: PathBuf,
    /// `backward`: NEW reads old data. `forward`: the old schema reads new data. `full`: both.
    /// Each looks at the last OLD alone or, with `-transitive` added, at all
    #[arg(long, default_value = "backward-transitive")]
    mode: Mode,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let loaded = self.old.iter().map(|path| Loaded::read(path)).collect::<Result<Vec<_>>>()?;
        let old: Vec<_> = loaded.iter().map(|it| it.table.schema()).collect();
        let (new, name, mode) =
            (Loaded::read(&self.new)?, input::name(&self.new), self.mode.name());
        let scratch = &mut vec![0; MAX_SCRATCH];
        let compatible = compat::check(&old, new.table.schema(), self.mode, scratch, |finding| {
            report::note(format_args!("{}: {finding}", input::name(&self.old[finding.old])));
        })?;
        ensure!(compatible, "{name} is not {mode} compatible");
        print(format!("{name} is {mode} compatible\n"))
    }
}
