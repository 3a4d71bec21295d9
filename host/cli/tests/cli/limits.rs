//! The command refuses what would take endless time or memory, and its limits can be raised.

#[path = "../../../../tests/limits/inputs.rs"]
mod inputs;

use std::fs;
use std::process::{Command, Output};

use avrolet::ErrorKind;
use avrolet::container::Codec;
use inputs::{ITSELF, LIST, NULLS, file, longs};

/// Runs a command line on the files `schema.avsc` and `input`, with 1 GiB of memory.
fn run(line: &str, schema: &str, input: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("schema.avsc"), schema).unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    let script = r#"ulimit -d 1048576 && exec "$@""#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "sh", env!("CARGO_BIN_EXE_avrolet")]).args(line.split(' '));
    shell.current_dir(&folder).output().unwrap()
}

#[track_caller]
fn assert_refused(line: &str, schema: &str, input: &[u8], cause: &str) {
    let output = run(line, schema, input);
    let said = String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into_owned();
    let said = &said[..said.floor_char_boundary(1000)];
    assert!(output.status.code() == Some(1) && said.contains(cause), "{line}: {cause}: {said}");
}

/// An unoptimised build takes seconds to count to the default.
const FEW_EMPTY: &str = "--max-empty 600000";

#[test]
fn hostile_datums_are_refused() {
    for (schema, datum, kind) in inputs::datums() {
        let cause = match kind {
            ErrorKind::TooDeep => "--max-depth".into(),
            ErrorKind::TooManyEmpty => "--max-empty".into(),
            kind => kind.to_string(),
        };
        let file = file(&schema, Codec::Deflate, 1, 1, &datum);
        for command in ["tojson", "check"] {
            assert_refused(&format!("{command} input {FEW_EMPTY}"), "", &file, &cause);
        }
        // With no byte at all, there is no datum to read.
        let datum = if datum.is_empty() { vec![0] } else { datum };
        let line = format!("fragtojson --schema-file schema.avsc input {FEW_EMPTY}");
        assert_refused(&line, &schema, &datum, &cause);
    }
}

#[test]
fn hostile_framing_is_refused() {
    for (file, fault) in inputs::files() {
        for command in ["check input", "info input", "cat input out", "recodec input out"] {
            assert_refused(&format!("{command} {FEW_EMPTY}"), "", &file, &fault.to_string());
        }
    }
}

#[test]
fn hostile_text_is_refused() {
    assert_refused("canonical schema.avsc -", &inputs::nested(100_000), b"", "512");
    let deep = r#"{"next":{"L":"#.repeat(100_000);
    let encode = "fromjson --schema-file schema.avsc input";
    assert_refused(encode, LIST, deep.as_bytes(), "--max-depth");
    let random = format!("random --count 1 --schema-file schema.avsc out {FEW_EMPTY}");
    assert_refused(&random, ITSELF, b"", "no finite");
    assert_refused(&random, &inputs::doubling(40), b"", "--max-");
}

#[test]
fn each_limit_can_be_raised() {
    let mut cases = vec![
        (file(LIST, Codec::Null, 1, 1, &inputs::list(2001)), "--max-depth", [2000, 2001]),
        (file(NULLS, Codec::Null, 1, 1, &longs(&[1 << 21, 0])), "--max-empty", [1 << 20, 1 << 22]),
        (file(r#""null""#, Codec::Null, 1, 5000, &[]), "--max-empty", [4000, 5000]),
    ];
    cases.extend(Codec::ALL.map(|codec| (inputs::inflating(codec), "--max-block", [1, 2])));
    for (file, option, [low, high]) in cases {
        assert_refused(&format!("check input {option} {low}"), "", &file, option);
        let output = run(&format!("check input {option} {high}"), "", &file);
        assert!(output.status.success(), "{option}: {output:?}");
    }
}
