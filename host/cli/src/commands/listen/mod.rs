//! `avrolet listen`.

mod files;
pub mod port;
mod source;
mod status;
mod store;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use avrolet::link::{self, Catalog, Event, Listener, Message, Request, Sender};
use avrolet::stream::{Frame, Scanner};

use super::example;
use crate::json::Style;
use crate::limits::{self, Limits};
use crate::output::Output;
use source::{Arrival, Source};
use status::Status;
use store::{Store, Target};

/// How often the timers are looked at on a silent line.
const TICK: Duration = Duration::from_millis(50);
/// After this many, invalid records are only counted.
const EXPLAINED: u64 = 10;

/// Receives a device's records, into a file for each schema or as JSON lines
#[derive(clap::Args)]
#[command(after_help = example(&["listen /dev/ttyUSB0 --out logs/", "listen localhost:19021 --plain | jq .temp"]))]
pub struct Args {
    /// A serial port, HOST:PORT, a recording, or `-`
    source: String,
    /// The speed of a serial port
    #[arg(long, default_value_t = 115_200)]
    baud: u32,
    /// The folder for the files, which are named after their schemas and never overwritten
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How long a record may wait to be saved
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    flush: Duration,
    /// Stop after this many records
    #[arg(long)]
    count: Option<u64>,
    /// Memory for records that come before their schema
    #[arg(long, value_name = "MIB", default_value_t = 64)]
    hold: u16,
    /// Never write to the device, not even to ask for a schema
    #[arg(long)]
    passive: bool,
    /// JSON as `tojson --plain` prints it
    #[arg(long, conflicts_with = "out")]
    plain: bool,
    /// Put each JSON record in an object, under the name of its schema
    #[arg(long, conflicts_with = "out")]
    tagged: bool,
}

pub(super) fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Args {
    pub fn run(self, limits: Limits) -> Result<()> {
        let source = source::start(&self.source, self.baud)?;
        let target = match &self.out {
            Some(folder) => {
                let made = std::fs::create_dir_all(folder);
                made.with_context(|| format!("cannot make the folder {}", folder.display()))?;
                Target::Folder(folder.clone())
            }
            None => Target::Json {
                out: Output::create("-".as_ref(), &[&self.source])?,
                style: Style { pretty: false, plain: self.plain },
                tagged: self.tagged,
                line: Vec::new(),
            },
        };
        let held = usize::from(self.hold).saturating_mul(1 << 20);
        let memory = link::Limits { datum: limits.bytes(), schemas: limits.bytes(), held };
        let mut listener = Listener::new(None, memory);
        let mut session = Session {
            store: Store::new(target, limits),
            status: Status::new(self.out.is_some() || !io::stdout().is_terminal()),
            asker: Sender::new(Catalog::new(&[])?, [0; _]),
            stack: vec![[0; 6]; limits.max_depth.into()],
            args: self,
            source,
            limits,
        };
        let ended = session.run(&mut listener);
        ended.and(session.store.flush())?;
        session.status.finish(&listener);
        ensure!(
            session.status.records > 0 || listener.stats().damaged == 0,
            "no record could be read: the device announced no schema, or --baud is wrong"
        );
        Ok(())
    }
}

struct Session {
    args: Args,
    limits: Limits,
    source: Source,
    store: Store,
    status: Status,
    asker: Sender<'static, [u8; link::buffer_size(0)]>,
    stack: Vec<Frame>,
}

impl Session {
    fn run(&mut self, listener: &mut Listener<'_>) -> Result<()> {
        let mut flushed = Instant::now();
        while !self.is_done() {
            match self.source.arrivals.recv_timeout(TICK) {
                Ok(Arrival::Bytes(bytes)) => self.feed(listener, &bytes)?,
                Ok(Arrival::Lost(why)) => {
                    self.status.note(format_args!("{}: {why}; waiting for it", self.args.source));
                    // This ends a torn frame, which would spoil the first one to come.
                    self.feed(listener, &[0])?;
                }
                Ok(Arrival::Back) => self.status.note(format_args!("{} is back", self.args.source)),
                Ok(Arrival::End(result)) => return result,
                Err(_) => {}
            }
            self.store.show()?;
            self.status.update(listener);
            if flushed.elapsed() >= self.args.flush {
                self.store.flush()?;
                flushed = Instant::now();
            }
        }
        Ok(())
    }

    fn is_done(&self) -> bool {
        self.args.count == Some(self.status.records)
    }

    fn feed(&mut self, listener: &mut Listener<'_>, mut bytes: &[u8]) -> Result<()> {
        while !self.is_done()
            && let Some(event) = listener.feed(&mut bytes)
        {
            match event {
                Event::Record(message) => self.record(message)?,
                Event::Learned { id, digest, text } => self.store.learn(id, digest, text)?,
                Event::Refused { id, reason } => {
                    self.status.note(format_args!("id {id}: {reason}"))
                }
                Event::Unreadable { .. } => self.status.invalid += 1,
                Event::Request(ask @ Request::Ask(_)) if !self.args.passive => {
                    self.asker.handle(ask);
                    if let Some(frame) = self.asker.poll()? {
                        self.source.way_back.try_send(frame.into()).ok();
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// One invalid datum would spoil its whole block for every reader.
    fn record(&mut self, message: Message<'_>) -> Result<()> {
        let Message { schema, datum: mut rest, .. } = message;
        let scanner = Scanner::with_stack(schema, &mut self.stack[..]);
        let stored = match scanner.with_budget(self.limits.budget()).next_datum(&mut rest) {
            Ok(_) if rest.is_empty() => self.store.put(message, &self.status)?,
            Ok(_) => Err(anyhow!("{}", avrolet::ErrorKind::TrailingBytes)),
            Err(error) => Err(anyhow!("{}{}", schema.explain(error), limits::hint(error))),
        };
        match stored {
            Ok(()) => self.status.records += 1,
            Err(error) => {
                self.status.invalid += 1;
                if self.status.invalid <= EXPLAINED {
                    self.status
                        .note(format_args!("a record of {} is left out: {error}", schema.name()));
                }
            }
        }
        Ok(())
    }
}
