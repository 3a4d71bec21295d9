//! `cargo xtask demo rpc`: Java's avro-ipc client and `avrolet rpcsend` call emulated firmware
//! through its UART.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use avrolet_test_support::rpc::JavaRpc;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};
use serde_json::{Value, json};

use crate::tools::qemu::Qemu;
use crate::tools::{Run, cli, firmware, java, root, target_dir};

/// Calls, and what Java makes of their answers.
type Script = &'static [(&'static str, &'static str)];

const SAME: Script = &[
    (r#"setRate {"hz": 200}"#, "ok 0"),
    (r#"setRate {"hz": 5000}"#, r#"error {"demo.OutOfRange":{"least":1,"most":1000}}"#),
    (r#"calibration {"channel": 1}"#, r#"ok {"offset":0.125,"gain":0.75}"#),
    (r#"note {"text": "Java was here"}"#, "ok null"),
    ("fetchLog {}", r#"ok "Java was here""#),
];

const EVOLVED: Script = &[
    (r#"setRate {"persist": true, "hz": {"int": 400}}"#, "ok 200"),
    ("calibration {}", r#"ok {"offset":-0.25,"gain":1.5,"unit":"mV"}"#),
    (
        r#"setRate {"persist": true, "hz": {"string": "fast"}}"#,
        "system a value is invalid, out of bounds or does not resolve",
    ),
    ("fetchLog {}", r#"ok "Java was here""#),
];

/// Runs the whole job.
pub fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`demo rpc` takes no arguments");
    let elf = firmware::build("lm3s6965", &["--bin", "rpc"])?;
    let without_rpc = firmware::build("lm3s6965", &["--bin", "sd"])?;
    let (protocol, command) = (root().join("boards/lm3s6965/schemas/device.avpr"), cli(false)?);
    let evolved = target_dir("demo")?.join("evolved.avpr");
    fs::write(&evolved, evolve(serde_json::from_slice(&fs::read(&protocol)?)?).to_string())?;
    java::class_path()?;
    let mut java = JavaRpc::start().context("tests/java changed while it was built")?;

    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
    let uart = format!("tcp:{address},server=on,wait=off,nodelay=on");
    let _board = Qemu::arm("lm3s6965evb", &elf).args(["-serial", &uart]).spawn()?;
    let started = Instant::now();
    while let Err(error) = TcpStream::connect(address) {
        ensure!(started.elapsed() < Duration::from_secs(30), "QEMU does not listen: {error}");
        std::thread::sleep(Duration::from_millis(20));
    }
    for (title, file, script) in
        [("the firmware's", &protocol, SAME), ("a later", &evolved, EVOLVED)]
    {
        println!("Java calls the firmware with {title} version of the protocol:");
        java.run(&format!("protocol {}", file.display()));
        let connected = java.run(&format!("connect frames {}", address.port()));
        ensure!(connected == "ok", "Java {connected}");
        for (call, expected) in script {
            let answer = java.run(&format!("call {call}"));
            println!("  {call:<52} {answer}");
            ensure!(answer == *expected, "the answer should be: {expected}");
        }
    }
    drop(java);
    let mut rpcsend = Command::new(command);
    rpcsend.args(["rpcsend", &address.to_string()]).arg(&protocol);
    let rate = rpcsend.args(["setRate", "--data", r#"{"hz": 1}"#]).read()?;
    ensure!(rate.trim() == "400", "rpcsend printed {rate}");
    println!("`avrolet rpcsend` finds the rate that Java set.");

    let (flash, ram) = sizes(&elf)?;
    println!("The firmware takes {flash} bytes of flash and {ram} of static RAM.");
    ensure!(traces_of_rpc(&elf)? == [true; 3], "RPC leaves other traces than those looked for");
    let traces = traces_of_rpc(&without_rpc)?;
    ensure!(traces == [false; 3], "the SD logger links some of RPC: {traces:?}");
    println!("The SD logger, from the same crate and generated code, links none of RPC.");
    Ok(())
}

/// The job's part of `cargo xtask test`.
pub fn ci() -> Result<()> {
    run(&[])
}

/// Adds a parameter and a field, drops a parameter, and adds a branch that does not resolve.
fn evolve(mut protocol: Value) -> Value {
    let field = |name, ty| json!({"name": name, "type": ty});
    let unit = json!({"name": "unit", "type": "string", "default": "mV"});
    protocol["types"][0]["fields"] =
        json!([field("offset", "double"), field("gain", "float"), unit]);
    let messages = &mut protocol["messages"];
    messages["setRate"]["request"] =
        json!([field("persist", "boolean"), json!({"name": "hz", "type": ["int", "string"]})]);
    messages["calibration"]["request"] = json!([]);
    protocol
}

fn sizes(elf: &Path) -> Result<(u64, u64)> {
    let bytes = fs::read(elf)?;
    let file = object::File::parse(&*bytes)?;
    let ram = [".data", ".bss"].iter().filter_map(|name| file.section_by_name(name));
    Ok((file.segments().map(|it| it.file_range().1).sum(), ram.map(|it| it.size()).sum()))
}

/// Whether the firmware has a function of `avrolet::rpc`, one of its texts, and the protocol's.
fn traces_of_rpc(elf: &Path) -> Result<[bool; 3]> {
    let bytes = fs::read(elf)?;
    let file = object::File::parse(&*bytes)?;
    let is_rpc = |name: &str| name.contains("avrolet3rpc") || name.contains("avrolet..rpc");
    let constants = file.section_by_name(".rodata").context("no .rodata")?.data()?;
    let has = |text| String::from_utf8_lossy(constants).contains(text);
    Ok([
        file.symbols().any(|it| it.name().is_ok_and(is_rpc)),
        has("the handshake failed"),
        has("setRate"),
    ])
}
