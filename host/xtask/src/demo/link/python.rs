//! Our frames and messages, as Python programs read them.

use std::fs::{self, File};

use anyhow::{Context, Result, ensure};
use avrolet::Record;
use avrolet::link::{Catalog, Header, Sender, buffer_size};
use sensors::{Imu, Sample, Wave};
use serde_json::{Value, json};

use crate::tools::{Run, python, root, target_dir};

/// Runs examples/receiver.py on a noisy stream, in which an update swaps the schemas' ids.
pub fn receiver() -> Result<()> {
    const OLD: Catalog = avrolet::catalog![1 => Imu, 2 => Wave];
    const NEW: Catalog = avrolet::catalog![2 => Imu, 1 => Wave];
    let mut rng = fastrand::Rng::with_seed(6);
    let (mut line, mut expected, mut lost) = (b"boot loader\r\n".to_vec(), Vec::new(), 0);
    for catalog in [OLD, NEW] {
        let mut sender = Sender::new(catalog, [0; buffer_size(Wave::MAX_SIZE)]);
        for index in 0..1000 {
            sender.flush(&mut line)?;
            let (imu, mut wave) = (Imu::sample(index), Wave::sample(index));
            // With no zero for 254 bytes, COBS takes its other path.
            wave.samples.iter_mut().for_each(|sample| *sample |= 0x4000);
            let (mut frame, field) = match index % 10 {
                0 => (sender.frame(&wave)?.to_vec(), ("samples", json!(wave.samples[..]))),
                _ => (sender.frame(&imu)?.to_vec(), ("seq", json!(imu.seq))),
            };
            if index < 999 && rng.u8(..10) == 0 {
                let at = rng.usize(..frame.len() - 1);
                frame[at] ^= rng.u8(1..);
                lost += 1;
            } else {
                expected.push(field);
            }
            line.extend(frame);
        }
    }
    expected.push(("frames lost", json!(lost)));

    let recording = target_dir("demo")?.join("link.bin");
    fs::write(&recording, line)?;
    let script = root().join("examples/receiver.py");
    let output = python::command()?.arg(script).stdin(File::open(recording)?).read()?;
    ensure!(output.lines().count() == expected.len(), "receiver.py printed:\n{output}");
    for (line, (name, value)) in output.lines().zip(&expected) {
        ensure!(serde_json::from_str::<Value>(line)?[name] == *value, "no {value} in {line}");
    }
    println!("receiver.py read {} records and counted {lost} lost", expected.len() - 1);
    Ok(())
}

/// Crosses Confluent's form with the `confluent-kafka` package, in both directions.
pub fn confluent() -> Result<()> {
    let call = |verb, value: &str| {
        let script = root().join("tests/python/confluent.py");
        python::command()?.arg(script).args([verb, Imu::SCHEMA_TEXT, value]).read()
    };
    let as_json = |Imu { t, seq, ax, ay, az, gx, gy, gz, temp }| json!({"t": t.0, "seq": seq, "ax": ax, "ay": ay, "az": az, "gx": gx, "gy": gy, "gz": gz, "temp": temp});
    let written = call("write", &as_json(Imu::sample(1)).to_string())?;
    let (id, hex) = written.trim().split_once(' ').context("confluent.py printed no id")?;
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16);
    let theirs = (0..hex.len()).step_by(2).map(byte).collect::<Result<Vec<_>, _>>()?;
    let header = Header::Confluent(id.parse()?);
    ensure!(header.decode::<Imu>(&theirs)? == Imu::sample(1), "we misread {hex}");

    let mut buf = [0; 64];
    let ours = header.encode(&Imu::sample(2), &mut buf)?;
    let read = call("read", &ours.iter().map(|byte| format!("{byte:02x}")).collect::<String>())?;
    ensure!(serde_json::from_str::<Value>(&read)? == as_json(Imu::sample(2)), "Python read {read}");
    println!("confluent-kafka and avrolet read each other's messages, under id {id}");
    Ok(())
}
