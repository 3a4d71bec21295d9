//! `avrolet rpcsend` against Java's servers on loopback, and against ours on a pseudo-terminal.

use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;

use avrolet_test_support::rpc::JavaRpc;
use avrolet_test_support::{FileOptions, java, oracle, root};

fn protocol(name: &str) -> String {
    root().join("tests/rpc/protocols").join(name).display().to_string()
}

/// Its output, or its exit code and its complaint.
fn rpcsend(args: &[&str]) -> Result<String, (i32, String)> {
    let output =
        Command::new(env!("CARGO_BIN_EXE_avrolet")).arg("rpcsend").args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    match output.status.code().unwrap() {
        0 => Ok(text(output.stdout)),
        code => Err((code, text(output.stderr))),
    }
}

#[track_caller]
fn fails(args: &[&str], code: i32, complaint: &str) {
    let error = rpcsend(args).unwrap_err();
    assert!(error.0 == code && error.1.contains(complaint), "{error:?}");
}

#[test]
fn it_calls_javas_servers_and_prints_what_avro_tools_does() {
    let Some((mut java, oracle)) = JavaRpc::start().zip(oracle()) else { return };
    let (old, new) = (&protocol("old.avpr"), &protocol("new.avdl"));
    java.run(&format!("protocol {old}"));
    let url = &format!("http://127.0.0.1:{}/", java.run("listen http"));
    let socket = &format!("127.0.0.1:{}", java.run("listen socket"));
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("request.avro");
    let schema =
        r#"{"type": "record", "name": "read", "fields": [{"name": "channel", "type": "int"}]}"#;
    oracle.write_file(&file, schema, &[[4], [6]], FileOptions::default()).unwrap();
    for _ in 0..6 {
        java.run(r#"answer ok {"value": 1.5, "unit": "AMP"}"#);
    }

    let data = r#"{"channel": 1}"#;
    for parameters in [["-data", data], ["-file", file.to_str().unwrap()]] {
        let args = [url, old, "read", parameters[0], parameters[1]];
        let mut tools = java::command("org.apache.avro.tool.Main").unwrap();
        tools
            .env("JDK_JAVA_OPTIONS", "-Dorg.apache.avro.SERIALIZABLE_PACKAGES=org.apache.avro.ipc");
        let expected = tools.arg("rpcsend").args(args).output().unwrap().stdout;
        assert_eq!(rpcsend(&args), Ok(String::from_utf8(expected).unwrap()));
    }
    for address in [&[url.as_str()][..], &[socket, "--framing", "stateful"]] {
        let evolved = rpcsend(&[address, &[new, "read", "--data", data]].concat()).unwrap();
        assert_eq!(
            evolved,
            "{\n  \"unit\" : \"AMP\",\n  \"label\" : \"unnamed\",\n  \"value\" : 1.5\n}\n"
        );
    }
    assert_eq!(rpcsend(&[url, old, "blink"]), Ok("null\n".into()));
    assert_eq!(rpcsend(&[url, old, ""]), Ok("".into()));
    let ran = [1, 1, 2, 2, 1, 1].map(|channel| format!(r#"read {{"channel":{channel}}}; "#));
    assert_eq!(java.run("ran"), ran.concat() + "blink ");

    java.run(r#"answer error {"lab.OutOfRange": {"limit": 3}}"#);
    fails(&[url, old, "read", "--data", data], 1, r#"an error: {"lab.OutOfRange":{"limit":3}}"#);
    java.run("answer system no \u{1b}clock");
    fails(&[url, old, "selfTest"], 1, r"IllegalStateException: no \u{1b}clock");
}

#[test]
fn mistakes_and_silence_are_explained() {
    let old = &protocol("old.avpr");
    let silent = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = &silent.local_addr().unwrap().to_string();
    fails(&[address, old, "reed"], 1, "has no message `reed`. It has: setRate, read,");
    fails(&[address, old, "read"], 2, "give --data or --file");
    fails(&[address, old, "read", "--data", "{}"], 1, "channel");
    fails(&[address, old, "blink", "--data", "{} {}"], 1, "more than one value");
    fails(&[&format!("avro://{address}"), old, "blink"], 2, "avro:// is not supported");
    fails(&[address, old, "blink", "--timeout", "1"], 1, "no answer within 1s");
    fails(&[&format!("http://{address}"), old, "blink", "--timeout", "1"], 1, "timeout");
}

#[cfg(unix)]
#[test]
fn it_calls_a_device_with_no_parser_on_a_serial_port() {
    use std::io::{Read, Write};

    use avrolet::rpc::{Definition, Frames, Io, SameVersion, Served, Server, Step};
    use avrolet::schema::SchemaBuf;
    use serialport::SerialPort;

    let (mut line, port) = serialport::TTYPort::pair().unwrap();
    line.set_timeout(std::time::Duration::from_secs(60)).unwrap();
    let old = protocol("old.avpr");
    let info = avrolet_build::Builder::new().generate(&[&old]).unwrap().protocols.remove(0);
    let device = std::thread::spawn(move || {
        let table = SchemaBuf::parse_protocol(&info.text).unwrap();
        let protocol = Definition {
            text: &info.text,
            hash: &info.hash,
            one_way: &[],
            table: table.protocol(),
        };
        let [request, response] = &mut [[0; 64]; 2];
        let mut server =
            Server::new(protocol, Frames::new(), SameVersion::new(), request, response);
        line.write_all(b"boot loader 1.0\r\n").unwrap();
        loop {
            let count = match server.step() {
                Step::Io(Io::Read(room)) => line.read(room).unwrap(),
                Step::Io(Io::Write(bytes)) => line.write(bytes).unwrap(),
                Step::Io(Io::Flush) | Step::Done(Served::Handshake) => 0,
                Step::Call(call) => {
                    let parameters = call.parameters().unwrap();
                    call.respond(&parameters);
                    continue;
                }
                Step::Done(served) => return (served, line),
            };
            server.advance(count);
        }
    });
    let answer = rpcsend(&[&port.name().unwrap(), &old, "echo", "--data", r#"{"data": "hi"}"#]);
    assert_eq!(answer, Ok("\"hi\"\n".into()));
    assert_eq!(device.join().unwrap().0, Served::Call);
}
