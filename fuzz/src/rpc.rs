//! An RPC server that gets any requests, and a client that gets any responses.

use std::collections::VecDeque;
use std::io::Read;

use avrolet::link::Channel;
use avrolet::link::frame::{Deframer, Framer};
use avrolet::rpc::{AnyVersion, Client, Definition, Frames, Framing, Io, Server, Step, Stream};
use avrolet::schema::SchemaBuf;
use avrolet_test_support::random::{Model, Rng};

use crate::input;

/// The calls that a client makes, in this order. The empty name is a ping.
const CALLS: [&str; 5] = ["echo", "tell", "", "fail", "echo"];

/// A protocol whose messages carry values of `model`.
pub(crate) fn protocol(model: &Model) -> String {
    let body = r#"[{"name":"b","type":"B"}]"#;
    format!(
        r#"{{"protocol":"P","namespace":"ns","types":[
{{"type":"record","name":"B","fields":[{{"name":"v","type":{}}}]}},
{{"type":"error","name":"E","fields":{body}}}],"messages":{{
"echo":{{"request":{body},"response":"B"}},
"fail":{{"request":{body},"response":"null","errors":["E"]}},
"tell":{{"request":{body},"response":"null","one-way":true}}}}}}"#,
        model.text()
    )
}

/// One end's protocol, and what that end says and hears.
struct End<'t> {
    text: &'t str,
    table: SchemaBuf,
    hash: [u8; 16],
    /// The sizes of the scratch and of the buffer for incoming messages.
    sizes: [usize; 2],
}

/// What one end has written, and what it has made of what it read.
#[derive(Debug, Default, PartialEq)]
struct Transcript {
    written: Vec<u8>,
    notes: Vec<String>,
}

impl<'t> End<'t> {
    fn new(text: &'t [u8], sizes: [usize; 2]) -> Option<Self> {
        let table = SchemaBuf::parse_protocol(text).ok()?;
        // Neither end computes an MD5, so any hash of the text does.
        let hash = u128::from(crc32fast::hash(text)).to_le_bytes();
        Some(Self { text: std::str::from_utf8(text).ok()?, table, hash, sizes })
    }

    fn definition(&self) -> Definition<'_> {
        let table = self.table.protocol();
        Definition { text: self.text, hash: &self.hash, one_way: &["tell"], table }
    }

    /// Runs a server until it has read all of `line`.
    fn serve(&self, framing: impl Framing, line: &mut Line) -> Transcript {
        let [mut scratch, mut request] = self.sizes.map(|size| vec![0; size]);
        let (peer, response) = (AnyVersion::new(&mut scratch), &mut [0; 2048]);
        let mut server = Server::new(self.definition(), framing, peer, &mut request, response);
        let mut transcript = Transcript::default();
        loop {
            match server.step() {
                Step::Io(io) => match line.serve(io, &mut transcript) {
                    Some(count) => server.advance(count),
                    None => return transcript,
                },
                Step::Call(call) => {
                    let parameters = call.parameters();
                    let note = format!("{} {:?} {parameters:?}", call.name(), call.meta());
                    transcript.notes.push(note);
                    match (call.name(), parameters) {
                        (_, Err(error)) => call.refuse(error),
                        ("fail", Ok(bytes)) => call.raise(&&[&[2], bytes].concat()[..]),
                        (_, Ok(bytes)) => call.respond(&bytes),
                    }
                }
                Step::Done(served) => transcript.notes.push(format!("{served:?}")),
            }
        }
    }

    /// Makes calls until `line` has nothing more to read.
    fn call(&self, framing: impl Framing, datum: &[u8], line: &mut Line) -> Transcript {
        let [mut scratch, mut response] = self.sizes.map(|size| vec![0; size]);
        let (peer, request) = (AnyVersion::new(&mut scratch), &mut [0; 2048]);
        let mut client = Client::new(self.definition(), framing, peer, request, &mut response);
        client.set_meta(&[("trace", b"7")]).unwrap();
        let mut transcript = Transcript::default();
        for name in CALLS {
            if client.start(name, &if name.is_empty() { &[] } else { datum }).is_err() {
                continue;
            }
            while let Some(io) = client.step() {
                let Some(count) = line.serve(io, &mut transcript) else { return transcript };
                client.advance(count);
            }
            transcript.notes.push(format!("{:?}", client.reply(name)));
            transcript.notes.push(format!("{:?}", client.meta()));
        }
        transcript
    }

    /// Runs the end that `mode` names, in the framing that it names.
    fn run(&self, mode: u8, datum: &[u8], incoming: &[u8], rng: Option<Rng>) -> Transcript {
        let line = &mut Line { incoming: incoming.to_vec().into(), rng };
        match mode % 6 {
            0 => self.serve(Stream::stateful(), line),
            1 => self.call(Stream::stateful(), datum, line),
            2 => self.serve(Stream::stateless(), line),
            3 => self.call(Stream::stateless(), datum, line),
            4 => self.serve(Frames::new(), line),
            _ => self.call(Frames::new(), datum, line),
        }
    }
}

/// With an `rng`, it moves a few bytes at a time.
struct Line {
    incoming: VecDeque<u8>,
    rng: Option<Rng>,
}

impl Line {
    fn serve(&mut self, io: Io<'_>, transcript: &mut Transcript) -> Option<usize> {
        let most = self.rng.as_mut().map_or(usize::MAX, |rng| rng.usize(1..40));
        match io {
            Io::Write(bytes) => {
                transcript.written.extend(&bytes[..bytes.len().min(most)]);
                Some(bytes.len().min(most))
            }
            Io::Flush => Some(0),
            Io::Read(room) => {
                assert!(!room.is_empty());
                (&mut self.incoming).take(most as u64).read(room).ok().filter(|&count| count > 0)
            }
        }
    }
}

fn is_framed(mode: u8) -> bool {
    mode % 6 >= 4
}

/// The mode with the client's datum, our protocol, and all that the other end says. For checked
/// frames that is their payloads, each after its length.
pub fn seed(rng: &mut Rng) -> [Vec<u8>; 3] {
    let model = input::model(rng);
    let evolved = if rng.bool() { model.evolve(rng) } else { model.clone() };
    let (texts, datum) = ([&evolved, &model].map(protocol), input::datum(rng, &model));
    let ends = texts.each_ref().map(|text| End::new(text.as_bytes(), [8192; 2]).unwrap());
    let (mode, mut said) = (rng.u8(..6), [Vec::new(), Vec::new()]);
    // Each end starts over with all that the other has said, until neither says more.
    loop {
        let requests = ends[1].run(mode | 1, &datum, &said[0], None).written;
        let responses = ends[0].run(mode & !1, &[], &requests, None).written;
        if std::mem::replace(&mut said, [responses, requests]) == said {
            break;
        }
    }
    let own = usize::from(mode % 2);
    let mut heard = std::mem::take(&mut said[1 - own]);
    if is_framed(mode) {
        let (line, mut deframer) = (std::mem::take(&mut heard), Deframer::new([0; 300]));
        let mut line = &line[..];
        while deframer.feed(&mut line) {
            let payload = deframer.open(Channel::RPC).unwrap();
            heard.extend([&[payload.len() as u8], payload].concat());
        }
    }
    [[&[mode], &datum[..]].concat(), texts[own].clone().into(), heard]
}

pub fn check([setup, text, mut heard]: [&[u8]; 3], rng: &mut Rng) {
    let sizes = [(); 2].map(|()| if rng.u8(..4) > 0 { 8192 } else { rng.usize(..2000) });
    let (Some((&mode, datum)), Some(end)) = (setup.split_first(), End::new(text, sizes)) else {
        return;
    };
    let (mut line, mut framer) = (Vec::new(), Framer::new([0; 300]));
    while let Some((&len, rest)) = heard.split_first().filter(|_| is_framed(mode)) {
        let payload;
        (payload, heard) = rest.split_at(rest.len().min(len.into()));
        line.extend(framer.frame(Channel::RPC, payload).unwrap());
    }
    line.extend(heard);
    let whole = end.run(mode, datum, &line, None);
    assert_eq!(end.run(mode, datum, &line, Some(rng.fork())), whole, "another chunking");
}
