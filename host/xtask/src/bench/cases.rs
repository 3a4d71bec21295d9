//! Finding, building and running the cases.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use object::{Object, ObjectSegment};

use super::figures::Figures;
use super::targets::Target;
use crate::tools::qemu::Qemu;
use crate::tools::{Run, firmware, root, target_dir};

/// A processor and an opt-level.
pub const BUILDS: [&str; 4] = ["m4-3", "m0-3", "m4-s", "m0-s"];

pub fn dir() -> PathBuf {
    root().join("boards/bench")
}

/// One file in boards/bench/src/bin.
pub struct Case {
    pub name: String,
    pub targets: Vec<Target>,
}

impl Case {
    pub fn all() -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for entry in dir().join("src/bin").read_dir()? {
            let path = entry?.path();
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let text = fs::read_to_string(&path)?;
            let lines = text.lines().filter_map(|line| line.strip_prefix("//! "));
            let targets = lines.filter_map(|line| Target::parse(&name, line).transpose());
            let targets =
                targets.collect::<Result<_>>().with_context(|| format!("in {name}.rs"))?;
            cases.push(Self { name, targets });
        }
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(cases)
    }

    pub fn targets_in(&self, build: &str) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(move |target| target.builds.iter().any(|it| it == build))
    }

    fn is_program(&self) -> bool {
        self.targets.iter().any(|target| target.figure == format!("{}.flash", self.name))
    }
}

/// Builds the cases that name `build`, and adds their figures.
pub fn run(cases: &[Case], build: &str, figures: &mut Figures) -> Result<()> {
    let cases = cases.iter().filter(|case| case.targets_in(build).next().is_some());
    let (programs, others): (Vec<_>, Vec<_>) = cases.partition(|case| case.is_program());
    let programs: Vec<_> = programs.iter().map(|case| case.name.as_str()).collect();
    let mut runs: Vec<_> = others.iter().map(|case| case.name.as_str()).collect();
    // A case may be compared with these.
    if !runs.is_empty() {
        runs.extend(["peers", "generated"]);
        runs.sort_unstable();
        runs.dedup();
    }

    let (cpu, opt_level) = build.split_once('-').context("a build is such as m4-3")?;
    let triple = if cpu == "m4" { "thumbv7em-none-eabihf" } else { "thumbv6m-none-eabi" };
    let mut cargo =
        firmware::cargo("bench", &format!("build --quiet --release --target {triple}"))?;
    let bins = programs.iter().chain(&runs).chain(&["empty"]).map(|bin| format!("--bin={bin}"));
    cargo.args(bins).env("CARGO_PROFILE_RELEASE_OPT_LEVEL", opt_level).run()?;

    let built = target_dir("boards")?.join(triple).join("release");
    for program in programs {
        let size = flash(&built.join(program))? - flash(&built.join("empty"))?;
        figures.add(&format!("{build} {program}.flash all {size}"))?;
    }
    for case in runs {
        let qemu = Qemu::arm("mps2-an386", &built.join(case)).args(["-icount", "shift=0"]);
        for line in qemu.timeout(Duration::from_secs(300)).run()?.lines() {
            figures.add(&format!("{build} {line}"))?;
        }
    }
    Ok(())
}

fn flash(elf: &Path) -> Result<u64> {
    let bytes = fs::read(elf)?;
    Ok(object::File::parse(&*bytes)?.segments().map(|segment| segment.file_range().1).sum())
}
