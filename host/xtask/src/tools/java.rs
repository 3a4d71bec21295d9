//! Apache Avro's Java library, and our classes in tests/java.

use std::process::Command;

use anyhow::Result;

use super::install;

/// The class path. Maven fetches the jars and compiles tests/java when anything there has changed.
pub fn class_path() -> Result<String> {
    install::program("javac")?;
    install::program("mvn")?;
    anyhow::bail!("tests/java is not built")
}

/// `java` for a main class such as `avrolet.Oracle`.
pub fn command(main_class: &str) -> Result<Command> {
    let mut command = Command::new("java");
    command.arg("-cp").arg(class_path()?).arg(main_class);
    Ok(command)
}
