//! `listen` and `send`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Child;
use std::time::{Duration, Instant};

use avrolet::container::{Codec, Encoded};
use avrolet::link::{Catalog, Event, Receiver, Sender, Topic};
use avrolet::schema::SchemaBuf;
use sensors::{Env, Imu, Sample};

use crate::{Desk, has, imu_log, indexes};

const SENSORS: Catalog = avrolet::catalog![1 => Imu, 2 => Env];

fn sender() -> Sender<'static, [u8; 128]> {
    Sender::new(SENSORS, [0; _])
}

fn announcement(sender: &mut Sender<'_, [u8; 128]>) -> Vec<u8> {
    sender.announce();
    std::iter::from_fn(|| sender.poll().unwrap().map(Vec::from)).flatten().collect()
}

fn samples(sender: &mut Sender<'_, [u8; 128]>, indexes: std::ops::Range<u32>) -> Vec<u8> {
    indexes.flat_map(|index| sender.frame(&Imu::sample(index)).unwrap().to_vec()).collect()
}

fn from_boot(indexes: std::ops::Range<u32>) -> Vec<u8> {
    let mut sender = sender();
    [announcement(&mut sender), samples(&mut sender, indexes)].concat()
}

/// What a device sends whose schema and datums may be anything.
fn stream(schema: &str, datums: &[&[u8]]) -> Vec<u8> {
    let table = SchemaBuf::parse_writer(schema).unwrap();
    let topics = [Topic::new(1, schema.as_bytes(), table.schema(), table.digest())];
    let mut sender = Sender::new(Catalog::new(&topics).unwrap(), [0; _]);
    let mut line = announcement(&mut sender);
    datums.iter().for_each(|it| line.extend(sender.frame_as(1, &Encoded::trusted(it)).unwrap()));
    line
}

fn files(desk: &Desk, folder: &str) -> Vec<String> {
    let entries = desk.path(folder).read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn wait_for_records(desk: &Desk, file: &str, count: usize) {
    let started = Instant::now();
    while desk.run(&["count", file], b"").out.trim() != count.to_string() {
        assert!(started.elapsed() < Duration::from_secs(60), "{file} never had {count} records");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A command that is killed if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn server() -> (TcpListener, String) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    (server, address)
}

#[test]
fn a_file_goes_through_a_pipe_as_it_is() {
    let desk = Desk::new();
    desk.put("imu.avro", imu_log(0..1000, Codec::Deflate).0);
    let line = desk.sh("send imu.avro -").ok().bytes;
    assert_eq!(desk.run(&["listen", "-"], &line).ok().out, desk.sh("tojson imu.avro").ok().out);
    let tagged =
        desk.put("line.bin", &line).sh("listen line.bin --tagged --plain --count 1").ok().out;
    assert!(
        tagged.starts_with(r#"{"sensors.Imu":{"t":"2027-"#) && tagged.ends_with("}}\n"),
        "{tagged}"
    );
    desk.sh("send imu.avro line.bin").fails(1, &["serial port line.bin"]);
    assert_eq!(desk.get("line.bin"), line);
}

#[test]
fn early_records_are_held_and_losses_counted_and_no_file_is_overwritten() {
    let (desk, mut sender) = (Desk::new(), sender());
    announcement(&mut sender);
    let mut line = samples(&mut sender, 0..50);
    samples(&mut sender, 50..53);
    line.extend(b"noise\0");
    line.extend(sender.frame(&Env::sample(0)).unwrap());
    desk.run(&["listen", "-"], &line).fails(1, &["50 without a schema", "announced no schema"]);
    line.extend([announcement(&mut sender), samples(&mut sender, 53..60)].concat());
    for _ in 0..2 {
        let outcome = desk.run(&["listen", "-", "--out", "logs"], &line).ok();
        has(&outcome.err, &["58 records, 3 frames lost, 1 damaged"]);
    }
    assert_eq!(files(&desk, "logs"), ["Env-1.avro", "Env-2.avro", "Imu-1.avro", "Imu-2.avro"]);
    assert_eq!(
        indexes(&desk.sh("tojson logs/Imu-1.avro").ok().out),
        Vec::from_iter((0..50).chain(53..60))
    );
}

#[test]
fn names_from_the_link_stay_in_the_folder() {
    let desk = Desk::new();
    let outside = desk.full("outside");
    let names = ["../up", "a/../../b", &outside, "..", r"c:\\d", r"\u001b[2J", &"x".repeat(999)];
    let schema = |name| format!(r#"{{"type": "fixed", "name": "{name}", "size": 1}}"#);
    let line: Vec<u8> = names.iter().flat_map(|name| stream(&schema(name), &[b"x"])).collect();
    let outcome = desk.run(&["listen", "-", "--out", "logs"], &line).ok();
    assert_eq!((files(&desk, "."), files(&desk, "logs").len()), (vec!["logs".into()], names.len()));
    assert!(!outcome.err.contains('\x1b'));
}

#[test]
fn another_unit_gets_another_file_and_an_invalid_datum_none() {
    let desk = Desk::new();
    let schema = |unit| format!(r#"{{"type": "long", "logicalType": "timestamp-{unit}"}}"#);
    let line = [
        stream(&schema("millis"), &[&[2], &[0x80], &[2, 2], &[4]]),
        stream(&schema("micros"), &[&[6]]),
    ];
    let outcome = desk.run(&["listen", "-", "--out", "logs"], &line.concat()).ok();
    has(&outcome.err, &["3 records, 0 frames lost, 0 damaged, 2 invalid, 1 restart"]);
    assert_eq!(desk.sh("tojson logs/long-1.avro").ok().out, "1\n2\n");
    has(&desk.sh("getschema logs/long-2.avro").ok().out, &["micros"]);
}

#[test]
fn it_asks_for_a_schema_reconnects_and_outlives_a_kill() {
    let (desk, (server, address), mut sender) = (Desk::new(), server(), sender());
    let listen = Running(
        desk.command(&["listen", &address, "--out", "logs", "--flush", "0.1"]).spawn().unwrap(),
    );
    let (mut device, _) = server.accept().unwrap();
    device.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    announcement(&mut sender);
    device.write_all(&samples(&mut sender, 0..10)).unwrap();
    let (mut receiver, mut byte) = (Receiver::new(SENSORS, [0; 128]), [0]);
    sender.handle(loop {
        device.read_exact(&mut byte).unwrap();
        if let Some(Event::Request(request)) = receiver.push(byte[0]) {
            break request;
        }
    });
    while let Some(frame) = sender.poll().unwrap() {
        device.write_all(frame).unwrap();
    }
    device.write_all(&samples(&mut sender, 10..11)[..9]).unwrap();
    wait_for_records(&desk, "logs/Imu-1.avro", 10);
    drop(device);

    let (mut device, _) = server.accept().unwrap();
    device.write_all(&samples(&mut sender, 11..20)).unwrap();
    wait_for_records(&desk, "logs/Imu-1.avro", 19);
    drop(listen);
    desk.sh("check logs").ok();
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_what_the_timer_has_not() {
    let desk = Desk::new();
    let mut listen =
        Running(desk.command(&["listen", "-", "--out", "logs", "--flush", "999"]).spawn().unwrap());
    // A pipe delivers so few bytes in one piece.
    listen.0.stdin.as_mut().unwrap().write_all(&from_boot(0..10)).unwrap();
    let mut notes = BufReader::new(listen.0.stderr.take().unwrap()).lines();
    notes.find(|line| line.as_ref().unwrap().contains("Imu-1.avro")).unwrap().unwrap();
    let mut kill = std::process::Command::new("sh");
    assert!(kill.args(["-c", &format!("kill -INT {}", listen.0.id())]).status().unwrap().success());
    let _open = listen.0.stdin.take();
    assert!(listen.0.wait().unwrap().success());
    assert_eq!(indexes(&desk.sh("tojson logs").ok().out), Vec::from_iter(0..10));
}

#[cfg(unix)]
#[test]
fn a_serial_device_may_be_unplugged_and_come_back() {
    use serialport::{SerialPort, TTYPort};
    let desk = Desk::new();
    let plug_in = || {
        let (device, port) = TTYPort::pair().unwrap();
        std::os::unix::fs::symlink(port.name().unwrap(), desk.path("tty")).unwrap();
        // Only the clones are closed on `exec`. A child that held the others would keep it plugged in.
        (device.try_clone_native().unwrap(), port.try_clone_native().unwrap())
    };
    desk.sh("listen tty").fails(1, &["cannot open the serial port tty"]);
    let mut device = plug_in();
    let _listen =
        Running(desk.command(&["listen", "tty", "--out", "logs", "--flush", "0"]).spawn().unwrap());
    device.0.write_all(&from_boot(0..10)).unwrap();
    wait_for_records(&desk, "logs/Imu-1.avro", 10);
    std::fs::remove_file(desk.path("tty")).unwrap();
    drop(device);
    let mut device = plug_in();
    device.0.write_all(&from_boot(10..20)).unwrap();
    wait_for_records(&desk, "logs/Imu-1.avro", 20);
}

#[test]
fn send_reaches_a_device_that_talks_meanwhile() {
    let (desk, (server, address)) = (Desk::new(), server());
    desk.put("imu.avro", imu_log(0..5000, Codec::Null).0);
    let mut send =
        Running(desk.command(&["send", "imu.avro", &address, "--id", "9"]).spawn().unwrap());
    let (mut device, mut line) = (server.accept().unwrap().0, Vec::new());
    device.write_all(&from_boot(0..10)).unwrap();
    device.read_to_end(&mut line).unwrap();
    assert!(send.0.wait().unwrap().success());
    let (mut receiver, mut line) = (Receiver::new(SENSORS, [0; 128]), &line[..]);
    for imu in (0..5000).map(Imu::sample) {
        let Some(Event::Record(message)) = receiver.feed(&mut line) else { panic!() };
        assert_eq!((message.id, message.decode()), (9, Ok(imu)));
    }
}
