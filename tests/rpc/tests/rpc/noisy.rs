//! Checked frames on a line that damages bytes, between sides that stall and reboot.

use std::cell::Cell;
use std::collections::HashSet;
use std::convert::Infallible;

use avrolet::rpc::{
    AnyVersion, CallError, Caller, Connection, Deadline, Frames, PortError, Server,
};
use rpc_tests::{new, old};

use crate::line::{Joined, any_version, buffer, client, join, server};
use crate::meters::Meter;

const OLD: avrolet::rpc::Definition<'_> = old::Meter::PROTOCOL;

fn meter() -> old::MeterClient<Joined<Frames, AnyVersion<'static>, AnyVersion<'static>>> {
    old::MeterClient(join(client(OLD, Frames::new()), server(OLD, Frames::new()), Meter::as_old))
}

#[test]
fn a_late_response_is_not_taken_for_the_next() {
    let mut meter = meter();
    meter.0.ping().unwrap();
    meter.0.port.0.stalled = true;
    assert_eq!(meter.echo(b"late"), Err(PortError::TimedOut.into()));
    meter.0.port.0.stalled = false;
    assert_eq!(meter.echo(b"next"), Ok(&b"next"[..]));
    assert_eq!(meter.0.port.0.run(), ["echo late", "echo next"]);
}

#[test]
fn a_client_that_reboots_drops_the_responses_of_its_former_life() {
    let mut meter = meter();
    for life in 0..4u8 {
        // The first call of each life has the same number. It runs, but its response is not read.
        meter.0.client = client(OLD, Frames::new());
        assert_eq!(meter.echo(&[life]), Ok(&[life][..]));
        meter.0.client = client(OLD, Frames::new());
        meter.0.port.0.near.budget = 110;
        assert_eq!(meter.echo(b"lost"), Err(PortError::TimedOut.into()));
        meter.0.port.0.near.budget = usize::MAX;
        assert_eq!(meter.0.port.0.run().last().unwrap(), "echo lost");
    }
}

#[test]
fn a_server_may_reboot_into_another_version() {
    let mut meter = meter();
    assert_eq!(meter.set_rate(1), Ok(0));
    meter.0.port.0.server = server(new::Meter::PROTOCOL, Frames::new());
    meter.0.port.0.dispatch = Meter::as_new;
    assert_eq!(meter.set_rate(2), Ok(1));
    assert_eq!(meter.0.port.0.run(), ["setRate 1", "setRate true 2"]);
}

#[test]
fn a_request_that_arrives_twice_runs_once() {
    let mut meter = meter();
    meter.0.port.0.noise = Box::new(|bytes| bytes.extend(bytes.clone()));
    assert_eq!(meter.set_rate(1), Ok(0));
    assert_eq!(meter.echo(&[b'a'; 300]), Ok(&[b'a'; 300][..]));
    assert_eq!(meter.set_rate(2), Ok(1));
    assert_eq!(meter.0.port.0.run().len(), 3);
}

#[test]
fn messages_of_every_length_cross_and_one_too_large_gets_an_error() {
    let small = Server::new(OLD, Frames::new(), any_version(), buffer(442), buffer(512));
    let mut meter = old::MeterClient(join(client(OLD, Frames::new()), small, Meter::as_old));
    let data: Vec<_> = (0..=255).cycle().take(1000).collect();
    let error = CallError::System("1042 bytes are needed: the request is too large");
    assert_eq!(meter.echo(&data), Err(error));
    for len in 0..=400 {
        assert_eq!(meter.echo(&data[..len]), Ok(&data[..len]));
    }
}

#[test]
fn under_noise_stalls_and_reboots_each_answer_is_right_and_no_call_runs_twice() {
    let (mut answered, mut timed_out) = (0, 0);
    for seed in 0..20 {
        let (mut random, mut noise) =
            (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(!seed));
        let mut meter = meter();
        meter.0.port.0.noise = Box::new(move |bytes| {
            let at = noise.usize(..bytes.len());
            match noise.u8(..30) {
                0 => bytes[at] ^= 1 << noise.u8(..8),
                1 => drop(bytes.remove(at)),
                2 => bytes.insert(at, noise.u8(..)),
                3 => bytes.truncate(at),
                4 => bytes.extend(std::iter::repeat_with(|| noise.u8(..)).take(at)),
                _ => {}
            }
        });
        for call in 0..200 {
            let line = &mut meter.0.port.0;
            line.stalled = random.u8(..10) == 0;
            line.near.chunk = random.usize(1..50);
            line.near.budget = if random.u8(..8) == 0 { random.usize(..300) } else { usize::MAX };
            match random.u8(..12) {
                0 => line.server = server(OLD, Frames::new()),
                1 => meter.0.client = client(OLD, Frames::new()),
                _ => {}
            }
            let data = format!("{call}{}", ".".repeat(random.usize(..200)));
            match meter.echo(data.as_bytes()) {
                Ok(echoed) => {
                    assert_eq!(echoed, data.as_bytes(), "seed {seed}");
                    answered += 1;
                }
                Err(error) => {
                    assert_eq!(error, PortError::TimedOut.into(), "seed {seed}");
                    timed_out += 1;
                }
            }
        }
        let ran = meter.0.port.0.run();
        assert_eq!(ran.iter().collect::<HashSet<_>>().len(), ran.len(), "seed {seed}");
    }
    assert!(answered > 2000 && timed_out > 500, "{answered} and {timed_out}");
}

/// A port that never stops giving noise.
struct Babble;

impl embedded_io::ErrorType for Babble {
    type Error = Infallible;
}

impl embedded_io::Read for Babble {
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, Infallible> {
        buf[0] = 0x55;
        Ok(1)
    }
}

impl embedded_io::ReadReady for Babble {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(true)
    }
}

impl embedded_io::Write for Babble {
    fn write(&mut self, buf: &[u8]) -> Result<usize, Infallible> {
        Ok(buf.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

#[test]
fn a_deadline_passes_though_bytes_keep_coming_and_the_clock_wraps() {
    let now = Cell::new(u32::MAX - 10);
    let port = Deadline::new(Babble, || now.replace(now.get().wrapping_add(1)), 100);
    let mut meter = old::MeterClient(Connection::new(client(OLD, Frames::new()), port));
    for end in [91, 193] {
        assert_eq!(meter.self_test(), Err(PortError::TimedOut.into()));
        assert_eq!(now.get(), end);
    }
}
