//! `cargo xtask bench cli`: the `avrolet` command beside warm Java, and at two sizes of input.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use avrolet::Record;
use avrolet::container::{Codec, FileHeader, FileWriter};
use sensors::{Env, Imu, Sample, Track, Wave};

use crate::tools::{self, Run, install, java, target_dir};

/// Measures both, or with `java` or `scale` one. With `--check`, a missed target is an error.
pub fn run(args: &[String]) -> Result<()> {
    let has = |word: &str| args.iter().any(|arg| arg == word);
    let bench = Bench { avrolet: &tools::cli(true)?, dir: &target_dir("cli-bench")? };
    let missed = if has("scale") { 0 } else { bench.beside_java()? };
    if !has("java") {
        bench.at_two_sizes()?;
    }
    std::fs::remove_dir_all(bench.dir)?;
    ensure!(missed == 0 || !has("--check"), "{missed} targets are missed");
    Ok(())
}

struct Bench<'a> {
    avrolet: &'a Path,
    dir: &'a Path,
}

impl Bench<'_> {
    fn beside_java(&self) -> Result<usize> {
        type Writer = fn(&Path, Codec, u32) -> Result<()>;
        let cases: [(&str, Writer, Codec, u32); 5] = [
            ("imu", write::<Imu>, Codec::Null, 2_000_000),
            ("imu", write::<Imu>, Codec::Deflate, 2_000_000),
            ("env", write::<Env>, Codec::Null, 1_000_000),
            ("track", write::<Track>, Codec::Null, 1_000_000),
            ("wave", write::<Wave>, Codec::Null, 200_000),
        ];
        println!("ns a record, best of 7; avrolet's include starting the process");
        let mut missed = 0;
        for (name, write, codec, count) in cases {
            let log = self.dir.join("log.avro");
            write(&log, codec, count)?;
            let answer = java::command("avrolet.ReadBench")?.arg(&log).read()?;
            let (read, json) = answer.trim().split_once(' ').context("Java gave no times")?;
            for (command, theirs, target) in [("check", read, 2.0), ("tojson", json, 3.0)] {
                let (theirs, mut ours): (f64, f64) = (theirs.parse()?, f64::MAX);
                for _ in 0..7 {
                    let started = Instant::now();
                    Command::new(self.avrolet)
                        .arg(command)
                        .arg(&log)
                        .stdout(Stdio::null())
                        .run()?;
                    ours = ours.min(started.elapsed().as_secs_f64());
                }
                let (ratio, each) = (theirs / ours, 1e9 / f64::from(count));
                let verdict = if ratio >= target { "met" } else { "MISSED" };
                missed += usize::from(ratio < target);
                println!(
                    "{command:<7}{name:<6}{codec:<8} avrolet {:>5.0}  Java {:>5.0}  {ratio:>4.1}x  target {target}x {verdict}",
                    ours * each,
                    theirs * each
                );
            }
        }
        Ok(missed)
    }

    fn at_two_sizes(&self) -> Result<()> {
        // Each line is a command and, if another reads it, the file that keeps its output.
        const COMMANDS: [&str; 16] = [
            "info log.avro",
            "check log.avro",
            "count log.avro",
            "tojson log.avro > log.json",
            "tojson --plain log.avro",
            "tocsv log.avro",
            "fromjson --schema-file imu.avsc log.json",
            "jsontofrag --schema-file imu.avsc log.json > log.bin",
            "fragtojson --schema-file imu.avsc --no-pretty log.bin",
            "cat log.avro -",
            "concat log.avro -",
            "recodec --codec snappy log.avro -",
            "repair log.avro -",
            "recover log.avro --out found",
            "plot log.avro --fields ax,temp --out plot.png",
            "random --schema-file imu.avsc --codec null --count COUNT -",
        ];
        install::programs(&[("time", "time")])?;
        std::fs::write(self.dir.join("imu.avsc"), Imu::SCHEMA_TEXT)?;
        let mut lines = COMMANDS.map(|command| format!("{command:<60}"));
        for count in [1_000_000, 10_000_000] {
            write::<Imu>(&self.dir.join("log.avro"), Codec::Null, count)?;
            for (command, line) in COMMANDS.iter().zip(&mut lines) {
                *line += &self.time(&command.replace("COUNT", &count.to_string()))?;
            }
            std::fs::remove_dir_all(self.dir.join("found"))?;
        }
        println!("\n{:<60}{:>18}{:>18}", "CPU time and peak memory", "1 M imu records", "10 M");
        println!("{}", lines.join("\n"));
        Ok(())
    }

    fn time(&self, line: &str) -> Result<String> {
        let (words, stdout) = match line.split_once(" > ") {
            Some((words, file)) => (words, File::create(self.dir.join(file))?.into()),
            None => (line, Stdio::null()),
        };
        install::program("time")?
            .current_dir(self.dir)
            .args(["--format", "%U %S %M", "--output", "time.txt"])
            .arg(self.avrolet)
            .args(words.split(' '))
            .stdout(stdout)
            .stderr(Stdio::null())
            .run()?;
        let text = std::fs::read_to_string(self.dir.join("time.txt"))?;
        let figures = text.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let [user, system, kib] = figures[..].try_into()?;
        Ok(format!("{:>8.2} s{:>4.0} MiB", user + system, kib / 1024.0))
    }
}

fn write<T: Record<'static> + Sample>(path: &Path, codec: Codec, count: u32) -> Result<()> {
    let header = FileHeader::new(T::SCHEMA_TEXT, codec);
    let mut writer = FileWriter::new(BufWriter::new(File::create(path)?), header)?;
    (0..count).try_for_each(|index| writer.append(&T::sample(index)))?;
    Ok(writer.flush()?)
}
