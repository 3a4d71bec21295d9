//! Reading on a thread of its own, so that a slow disk does not overrun the port.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::port::{self, Port};
use crate::input;

const CHUNK: usize = 16 << 10;
const QUEUED_CHUNKS: usize = 4096;
/// How long a request for a schema may wait for a read to end.
const TIMEOUT: Duration = Duration::from_millis(50);
const RETRY: Duration = Duration::from_millis(200);

/// What happens on the line.
pub enum Arrival {
    Bytes(Vec<u8>),
    Lost(String),
    Back,
    /// The input has ended, or the user has asked to stop.
    End(Result<()>),
}

pub struct Source {
    pub arrivals: Receiver<Arrival>,
    /// Frames for the device. Nothing takes them where there is no way back.
    pub way_back: SyncSender<Vec<u8>>,
}

/// Starts to read a port, a recording or standard input.
pub fn start(name: &str, baud: u32) -> Result<Source> {
    let (report, arrivals) = sync_channel(QUEUED_CHUNKS);
    let (way_back, requests) = sync_channel(16);
    let stop = report.clone();
    ctrlc::set_handler(move || drop(stop.send(Arrival::End(Ok(())))))?;
    let (name, path) = (name.to_owned(), Path::new(name));
    if input::is_dash(path) || path.is_file() {
        let (file, name) = (input::open(path)?, input::name(path));
        thread::spawn(move || report.send(Arrival::End(read_file(file, &report).context(name))));
    } else {
        let mut port = port::open(&name, baud, TIMEOUT)?;
        thread::spawn(move || {
            while report.send(Arrival::Lost(read_port(port, &report, &requests))).is_ok() {
                port = loop {
                    thread::sleep(RETRY);
                    if let Ok(port) = port::open(&name, baud, TIMEOUT) {
                        break port;
                    }
                };
                report.send(Arrival::Back).ok();
            }
        });
    }
    Ok(Source { arrivals, way_back })
}

/// Passes on one read, and returns whether more may follow.
fn forward(from: &mut impl Read, report: &SyncSender<Arrival>) -> std::io::Result<bool> {
    let mut chunk = [0; CHUNK];
    match from.read(&mut chunk) {
        Ok(len) => Ok(len > 0 && report.send(Arrival::Bytes(chunk[..len].into())).is_ok()),
        Err(error) if port::is_timeout(&error) => Ok(true),
        Err(error) => Err(error),
    }
}

fn read_file(mut file: impl Read, report: &SyncSender<Arrival>) -> Result<()> {
    while forward(&mut file, report)? {}
    Ok(())
}

/// Reads until the connection is lost, and says why it was.
fn read_port(mut port: Port, report: &SyncSender<Arrival>, requests: &Receiver<Vec<u8>>) -> String {
    // A device that never reads would make each further request wait for the timeout.
    let mut takes_requests = true;
    loop {
        for request in requests.try_iter() {
            takes_requests = takes_requests && port.write_all(&request).is_ok();
        }
        match forward(&mut port, report) {
            Ok(true) => {}
            Ok(false) => return "the other end closed the connection".into(),
            Err(error) => return error.to_string(),
        }
    }
}
