//! `cargo xtask fuzz`: builds the targets in fuzz/ and runs them.
//!
//! It passes the flags that cargo-fuzz would, so that nothing has to be installed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::tools::{FOR_SPEED, Run, cargo, root, target_dir};

const USAGE: &str = "usage: cargo xtask fuzz [--seconds N] [--address] [--fast] [TARGET...]";

const COVERAGE: &str = "--cfg fuzzing -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

/// How many inputs each target gets in CI.
const CI_RUNS: u32 = 2000;

/// Runs the named targets, or all, for five minutes each. `--address` adds the address sanitizer,
/// and `--fast` builds the core for speed, with which it takes other paths.
pub fn run(args: &[String]) -> Result<()> {
    let (all, mut chosen) = (targets()?, Vec::new());
    let (mut seconds, mut address, mut fast, mut args) = (300u32, false, false, args.iter());
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--address" => address = true,
            "--fast" => fast = true,
            "--seconds" => seconds = args.next().and_then(|it| it.parse().ok()).context(USAGE)?,
            _ if all.contains(arg) => chosen.push(arg.clone()),
            _ => bail!("{USAGE}\nThe targets are: {}", all.join(" ")),
        }
    }
    let programs = build(address, fast)?;
    fuzz(&programs, if chosen.is_empty() { &all } else { &chosen }, |target| {
        let corpus = target_dir(&format!("fuzz/corpus/{target}"))?;
        Ok([format!("-max_total_time={seconds}"), corpus.display().to_string()])
    })
}

/// Runs every target briefly, from a fixed seed and no corpus.
pub fn ci() -> Result<()> {
    fuzz(&build(false, false)?, &targets()?, |_| Ok([format!("-runs={CI_RUNS}"), "-seed=1".into()]))
}

fn targets() -> Result<Vec<String>> {
    let name = |file: fs::DirEntry| Some(file.path().file_stem()?.to_str()?.to_owned());
    let files = root().join("fuzz/fuzz_targets").read_dir()?;
    let mut names: Vec<_> = files.flatten().filter_map(name).collect();
    names.sort();
    Ok(names)
}

/// Gives the folder of the programs.
fn build(address: bool, fast: bool) -> Result<PathBuf> {
    let dir = target_dir(if address { "fuzz/address" } else { "fuzz/plain" })?;
    let host = Command::new("rustc").args(["--print", "host-tuple"]).read()?;
    // With a target named, the flags do not reach build scripts.
    let mut build = cargo("build --quiet --manifest-path fuzz/Cargo.toml --target");
    build.arg(host.trim()).arg("--target-dir").arg(&dir).env("RUSTFLAGS", COVERAGE);
    if address {
        let flags = format!("{COVERAGE} -Zsanitizer=address");
        build.env("RUSTFLAGS", flags).env("RUSTC_BOOTSTRAP", "1");
    }
    if fast {
        build.args(FOR_SPEED);
    }
    build.run()?;
    Ok(dir.join(host.trim()).join("debug"))
}

fn fuzz(
    programs: &Path,
    targets: &[String],
    options: impl Fn(&str) -> Result<[String; 2]>,
) -> Result<()> {
    let (found, mut failed) = (target_dir("fuzz/found")?, Vec::new());
    for target in targets {
        let (program, log) = (programs.join(target), found.join(format!("{target}.log")));
        let status = Command::new(&program)
            .args(["-max_len=8192", "-timeout=20", "-rss_limit_mb=1024"])
            .arg(format!("-artifact_prefix={}-", found.join(target).display()))
            .args(options(target)?)
            .stderr(File::create(&log)?)
            .status()?;
        let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        // libFuzzer starts each line of progress with the number of inputs so far.
        let is_progress = |&at: &usize| log[at + 2..].starts_with(|it: char| it.is_ascii_digit());
        let last = log.rmatch_indices("\n#").map(|(at, _)| at).find(is_progress);
        let last = &log[last.map_or(0, |at| at + 1)..];
        if status.success() {
            println!("{target:<10} {}", last.lines().next().unwrap_or_default());
        } else {
            eprintln!("{last}\n{status}. To repeat it, pass that file to {}", program.display());
            failed.push(target.as_str());
        }
    }
    ensure!(failed.is_empty(), "these targets found a fault: {}", failed.join(" "));
    Ok(())
}
