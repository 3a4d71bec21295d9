//! Runs firmware under QEMU, with semihosting and a time limit.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::{Run, cargo, install, target_dir};

/// An emulated board, ready to start.
pub struct Qemu {
    program: &'static str,
    machine: String,
    elf: PathBuf,
    args: Vec<OsString>,
    timeout: Duration,
    defmt: bool,
}

impl Qemu {
    /// An Arm machine such as `lm3s6965evb`. It has 60 seconds, and no serial port until
    /// [`args`](Self::args) adds one.
    pub fn arm(machine: &str, elf: &Path) -> Self {
        Self {
            program: "qemu-system-arm",
            machine: machine.to_owned(),
            elf: elf.to_owned(),
            args: Vec::new(),
            timeout: Duration::from_secs(60),
            defmt: false,
        }
    }

    /// A 32-bit RISC-V machine such as `virt`, with no boot loader.
    pub fn riscv32(machine: &str, elf: &Path) -> Self {
        Self { program: "qemu-system-riscv32", ..Self::arm(machine, elf) }.args(["-bios", "none"])
    }

    /// More arguments for QEMU.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// How long the firmware may run.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Decodes the firmware's output as defmt, giving each message without level or time.
    pub fn defmt(self) -> Self {
        Self { defmt: true, ..self }
    }

    /// Runs the firmware until it exits, and gives what it printed. See [`Running::wait`].
    pub fn run(self) -> Result<String> {
        self.spawn()?.wait()
    }

    /// Starts the firmware.
    pub fn spawn(self) -> Result<Running> {
        static RUNS: AtomicU32 = AtomicU32::new(0);
        let run = format!("{}-{}", std::process::id(), RUNS.fetch_add(1, Ordering::Relaxed));
        let stdout = target_dir("qemu")?.join(run).with_extension("out");
        let stderr = stdout.with_extension("err");
        let child = install::program(self.program)?
            .args(["-M", &self.machine, "-nodefaults", "-display", "none"])
            .args(["-semihosting-config", "enable=on,target=native", "-kernel"])
            .arg(&self.elf)
            .args(&self.args)
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()
            .with_context(|| format!("cannot start {}", self.program))?;
        Ok(Running { child, stdout, stderr, started: Instant::now(), qemu: self })
    }
}

/// A running board. Dropping it cuts the power.
pub struct Running {
    child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
    started: Instant,
    qemu: Qemu,
}

impl Running {
    /// What the firmware has printed to semihosting's standard output so far.
    pub fn output(&self) -> Result<String> {
        if !self.qemu.defmt {
            return Ok(String::from_utf8_lossy(&fs::read(&self.stdout)?).into_owned());
        }
        cargo("run --quiet --package xtask --features defmt --bin decode-defmt")
            .args([&self.qemu.elf, &self.stdout])
            .read()
    }

    /// Waits for the firmware to exit, and gives what it printed.
    ///
    /// It is an error, which quotes the output, if time runs out or the exit code is not 0.
    pub fn wait(mut self) -> Result<String> {
        let failure = loop {
            match self.child.try_wait()? {
                Some(status) if status.success() => return self.output(),
                Some(status) => break format!("failed ({status})"),
                None if self.started.elapsed() > self.qemu.timeout => {
                    self.child.kill()?;
                    break format!("did not end within {:?}", self.qemu.timeout);
                }
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        };
        let complaints = String::from_utf8_lossy(&fs::read(&self.stderr)?).into_owned();
        bail!("{} {failure}\n{}{complaints}", self.qemu.elf.display(), self.output()?)
    }

    /// Cuts the power, and gives what the firmware had printed.
    pub fn stop(mut self) -> Result<String> {
        self.child.kill()?;
        self.child.wait()?;
        self.output()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = fs::remove_file(&self.stdout);
        let _ = fs::remove_file(&self.stderr);
    }
}
