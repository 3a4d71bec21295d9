//! The standalone crates under boards/. Each names its target in its own .cargo/config.toml.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{executable, install, root, target_dir};

/// Every crate under boards/, by its folder's name.
pub fn boards() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in root().join("boards").read_dir().into_iter().flatten() {
        let entry = entry?;
        if entry.path().join("Cargo.toml").is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

/// `cargo WORDS` in `boards/BOARD`. All boards share `target/boards`.
pub fn cargo(board: &str, words: &str) -> Result<Command> {
    let dir = root().join("boards").join(board);
    install::rust_targets(&install::TARGETS)?;
    if let Some(target) = configured_target(&dir) {
        install::rust_targets(&[&target])?;
    }
    let mut command = super::cargo(words);
    command.current_dir(dir).env("CARGO_TARGET_DIR", target_dir("boards")?);
    Ok(command)
}

/// Builds one firmware in release mode and gives its ELF file. `args` are such as `["--bin", "x"]`.
///
/// For another profile or environment, pass a command from [`cargo`] to [`executable`].
pub fn build(board: &str, args: &[&str]) -> Result<PathBuf> {
    executable(cargo(board, "build --quiet --release")?.args(args))
}

fn configured_target(dir: &Path) -> Option<String> {
    let config = std::fs::read_to_string(dir.join(".cargo/config.toml")).ok()?;
    let value = config.lines().find_map(|line| line.strip_prefix("target = \""))?;
    Some(value.split('"').next()?.to_owned())
}
