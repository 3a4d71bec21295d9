//! `cargo xtask portability`: no panics, other processors, and the tests as 32-bit code.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tools::qemu::Qemu;
use crate::tools::{Run, cargo, executable, firmware, install};

const CORTEX_M0: &str = "thumbv6m-none-eabi";
const RISC_V: &str = "riscv32imac-unknown-none-elf";
const X86: &str = "i686-unknown-linux-gnu";

/// Runs the whole job.
pub fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`portability` takes no arguments");
    tour(&[(CORTEX_M0, "release"), (CORTEX_M0, "fast"), (RISC_V, "release"), (RISC_V, "fast")])?;
    tests_as_32_bit()
}

/// The job's part of `cargo xtask test`: each processor once, and each opt-level once.
pub fn ci() -> Result<()> {
    tour(&[(CORTEX_M0, "release"), (RISC_V, "fast")])?;
    println!("skipped: the tests as 32-bit x86 code, which `cargo xtask portability` runs");
    Ok(())
}

/// Links boards/tour, which proves that it cannot panic, and runs it.
fn tour(builds: &[(&str, &str)]) -> Result<()> {
    let control = "build --quiet --release --bin would_panic --features would-panic";
    let complaint = firmware::cargo("tour", control)?.output()?.stderr;
    let complaint = String::from_utf8_lossy(&complaint);
    ensure!(complaint.contains("a_panic_is_reachable"), "a panic went unnoticed\n{complaint}");

    for (target, profile) in builds {
        let build = format!("build --quiet --bin layers --target {target} --profile {profile}");
        let elf = executable(&mut firmware::cargo("tour", &build)?)?;
        let board = match *target {
            CORTEX_M0 => Qemu::arm("microbit", &elf),
            _ => Qemu::riscv32("virt", &elf),
        };
        board.run().context("the exit code is the number of the part that failed")?;
        println!("{target}, {profile} profile: no panic is reachable, and every layer works");
    }
    Ok(())
}

fn tests_as_32_bit() -> Result<()> {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        println!("skipped: the tests as 32-bit code need Linux on x86-64");
        return Ok(());
    }
    if !Path::new("/usr/lib32/crt1.o").exists() {
        install::apt(&["gcc-multilib"])?;
    }
    let mut test = cargo("test --quiet --package avrolet --lib --tests --no-fail-fast --target");
    test.arg(X86);
    let rustup = Command::new("rustup").args(["target", "add", X86]).output();
    if !rustup.is_ok_and(|output| output.status.success()) {
        test.arg("-Zbuild-std")
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", install::rust_source()?);
    }
    test.run()
}
