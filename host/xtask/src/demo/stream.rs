//! `cargo xtask demo stream`: a record of over 1 MiB crosses a Cortex-M0 with 16 KiB of RAM.

use std::fs;

use anyhow::{Error, Result, ensure};

use crate::tools::qemu::Qemu;
use crate::tools::{firmware, java, root, target_dir};

/// Runs the whole job.
pub fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`demo stream` takes no arguments");
    // The firmware names its two files relative to QEMU's working directory.
    std::env::set_current_dir(root())?;
    let folder = target_dir("demo")?;
    let boot = |bin| Qemu::arm("microbit", &firmware::build("tour", &["--bin", bin])?).run();

    boot("send")?;
    let sent = fs::read(folder.join("capture.sent"))?;
    ensure!(sent.len() >= 1 << 20, "the record has only {} bytes", sent.len());
    println!("The firmware encoded one record of {} bytes through 64-byte buffers.", sent.len());

    let schema = fs::read_to_string("boards/tour/schemas/capture.avsc")?;
    let again = java::oracle()?.reencode(&schema, &sent).map_err(Error::msg)?;
    fs::write(folder.join("capture.received"), &again)?;
    println!("Java decoded it, and encoded it again in {} bytes.", again.len());

    boot("receive")?;
    println!("The firmware decoded that 64 bytes at a time, and every value was right.");
    Ok(())
}

/// The job's part of `cargo xtask test`.
pub fn ci() -> Result<()> {
    run(&[])
}
