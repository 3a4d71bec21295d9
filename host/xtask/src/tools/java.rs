//! Apache Avro's Java library, and our classes in tests/java.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use avrolet_test_support::{Oracle, java};

use super::{Run, install, root, target_dir};

/// The class path. Maven fetches the jars and compiles tests/java when anything there has changed.
pub fn class_path() -> Result<String> {
    if let Some(class_path) = java::class_path() {
        return Ok(class_path);
    }
    println!("building tests/java");
    install::program("javac")?;
    install::program("mvn")?
        .current_dir(root().join("tests/java"))
        .env("MAVEN_OPTS", std::env::var("MAVEN_OPTS").unwrap_or("-XX:TieredStopAtLevel=1".into()))
        .args(["--batch-mode", "--quiet", "compiler:compile", "dependency:build-classpath"])
        .read()?;
    let built = target_dir("java")?;
    let jars = fs::read_to_string(built.join("jars.txt"))?;
    // avro-tools holds a copy of everything, so it goes last.
    let mut paths: Vec<_> = std::env::split_paths(jars.trim()).collect();
    paths.sort_by_key(|jar| jar.to_string_lossy().contains("avro-tools-"));
    paths.insert(0, built.join("classes"));
    let class_path = std::env::join_paths(paths)?.to_string_lossy().into_owned();
    fs::write(java::class_path_file(), &class_path)?;
    Ok(class_path)
}

/// `java` for a main class such as `avrolet.Oracle`.
pub fn command(main_class: &str) -> Result<Command> {
    class_path()?;
    java::command(main_class).context("tests/java changed while it was built")
}

/// The oracle that the tests use.
pub fn oracle() -> Result<&'static Oracle> {
    class_path()?;
    avrolet_test_support::oracle().context("tests/java changed while it was built")
}
