//! Keeps our figures from getting worse than those in boards/bench/recorded.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use super::cases::{self, Case};
use super::figures::{Figure, Figures};
use crate::tools::Run;

/// Counts repeat exactly, but an edit elsewhere can move a register or a branch.
const SLACK_PERCENT: u64 = 3;
const SLACK: u64 = 8;

pub fn record(cases: &[Case], figures: &Figures) -> Result<()> {
    for case in cases.iter().filter(|case| !case.targets.is_empty()) {
        let mut recorded = Figures::read(&path(case)).unwrap_or_default();
        own(case, figures).try_for_each(|figure| recorded.add(&figure.to_string()))?;
        let lines: String = own(case, &recorded).map(|figure| format!("{figure}\n")).collect();
        fs::write(path(case), heading()? + &lines)?;
    }
    Ok(())
}

pub fn check(cases: &[Case], figures: &Figures) -> Result<()> {
    let (heading, mut worse) = (heading()?, Vec::new());
    for case in cases.iter().filter(|case| !case.targets.is_empty()) {
        let recorded = Figures::read(&path(case))?;
        if !fs::read_to_string(path(case))?.starts_with(&heading) {
            println!("skipped: the figures of {} were recorded with another compiler", case.name);
            continue;
        }
        for figure in own(case, figures) {
            match recorded.get(&figure.build, &figure.name, &figure.workload) {
                Some(old) if figure.value <= old + SLACK.max(old * SLACK_PERCENT / 100) => {}
                Some(old) => worse.push(format!("{figure}, and was {old}")),
                None => worse.push(format!("{figure}, and is not on record")),
            }
        }
    }
    let worse = worse.join("\n");
    ensure!(worse.is_empty(), "{worse}\nIf that is meant: cargo xtask bench --record");
    Ok(())
}

fn own<'f>(case: &Case, figures: &'f Figures) -> impl Iterator<Item = &'f Figure> {
    let is_own =
        |figure: &&Figure| case.targets_in(&figure.build).any(|it| it.figure == figure.name);
    figures.0.iter().filter(is_own)
}

fn path(case: &Case) -> PathBuf {
    cases::dir().join(format!("recorded/{}.txt", case.name))
}

fn heading() -> Result<String> {
    let version = Command::new("rustc").arg("--version").read()?;
    Ok(format!("# Recorded with Rust {}\n", version.split(' ').nth(1).unwrap_or_default()))
}
