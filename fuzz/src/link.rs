//! Frames and packets. The input is a script for the sender and its line, since changes to the
//! line's bytes would seldom get past a checksum.

use avrolet::container::Encoded;
use avrolet::link::frame::Framer;
use avrolet::link::packet::{Packer, Unpacker};
use avrolet::link::{
    Catalog, Channel, Event, Form, Learner, Limits, Listener, Receiver, Sender, Topic,
};
use avrolet::resolve::PlanBuf;
use avrolet::schema::SchemaBuf;
use avrolet_test_support::random::{self, Rng, Value};

use crate::input;

const ID: u8 = 5;
const BUFFER: usize = 400;

// A step of the script is one of these, a length, and that many bytes.
const RECORD: u8 = 0;
const ANNOUNCE: u8 = 1;
/// A payload with the right checksum for the reserved channel that its first byte picks.
const FORGE: u8 = 2;
const NOISE: u8 = 3;
const LOSE: u8 = 4;

pub fn seed(rng: &mut Rng) -> [Vec<u8>; 3] {
    let sender = input::model(rng);
    let mut script = vec![ANNOUNCE, 0];
    for _ in 0..rng.u8(1..6) {
        let step = rng.u8(..12).saturating_sub(7);
        let bytes = match step {
            FORGE => [&[0, ID, 1, 2, 3, 4, 10, 0][..], br#""int""#].concat(),
            _ => input::datum(rng, &sender),
        };
        let len = bytes.len().min(255);
        script.extend([&[step, len as u8], &bytes[..len]].concat());
    }
    [sender.evolve(rng).text().into(), sender.text().into(), script]
}

fn steps(mut script: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let step = move || {
        let &[step, len] = script.split_off(..2)? else { return None };
        Some((step % 5, script.split_off(..len.into())?))
    };
    std::iter::from_fn(step).take(24)
}

/// An event that outlives its receiver: a datum, or else a description.
type Seen = Result<Vec<u8>, String>;

fn seen(event: Event<'_>) -> Seen {
    match event {
        Event::Record(message) => Ok(message.datum.into()),
        Event::Refused { reason, .. } => Err(reason.to_string()),
        Event::Learned { digest, .. } => Err(digest.to_string()),
        other => Err(format!("{other:?}")),
    }
}

macro_rules! receive {
    ($receiver:expr, $pieces:expr) => {{
        let (mut receiver, mut all) = ($receiver, Vec::new());
        for mut piece in $pieces {
            while let Some(event) = receiver.feed(&mut piece) {
                all.push(seen(event));
            }
        }
        (all, receiver.stats())
    }};
}

pub fn check([own_text, text, script]: [&[u8]; 3], rng: &mut Rng) {
    for form in [Form::SingleObject, Form::Confluent, Form::Id] {
        if let Ok((header, datum)) = form.split(script) {
            let again = &mut vec![0; script.len()];
            assert_eq!(header.encode(&Encoded::trusted(datum), again), Ok(script));
        }
    }
    let Ok(own_table) = SchemaBuf::parse(own_text) else { return };
    // A text that is no schema is announced all the same.
    let table = SchemaBuf::parse_writer(text).unwrap_or_else(|_| own_table.schema().into());
    let own = [Topic::new(ID, own_text, own_table.schema(), own_table.digest())];
    let theirs = [Topic::new(ID, text, table.schema(), table.digest())];
    let (own, theirs) = (Catalog::new(&own).unwrap(), Catalog::new(&theirs).unwrap());
    let memory = if rng.bool() { 1 << 13 } else { rng.usize(..3000) };
    let learner = || Learner::new(own, vec![0; memory]);

    let (exact, learned) = if rng.bool() {
        let line = frames(theirs, script);
        let learned = receive!(Receiver::new(learner(), [0; BUFFER]), [&line[..]]);
        let pieces = random::chunks(rng, &line);
        assert_eq!(receive!(Receiver::new(learner(), [0; BUFFER]), pieces), learned);
        let limits = Limits { datum: 100, schemas: memory, held: 300 };
        receive!(Listener::new(None, limits), [&line[..]]);
        (receive!(Receiver::new(theirs, [0; BUFFER]), [&line[..]]).0, learned.0)
    } else {
        let packets = packets(theirs, script, rng);
        (unpack(theirs, &packets), unpack(learner(), &packets))
    };

    let has = |wanted: u8| steps(script).any(|(step, _)| step == wanted);
    let sent: Vec<_> = steps(script).filter(|it| it.0 == RECORD).map(|it| it.1).collect();
    let exact: Vec<_> = exact.into_iter().flatten().collect();
    if has(FORGE) || has(NOISE) {
        return;
    }
    assert!(exact.iter().all(|datum| sent.contains(&&datum[..])), "a record that was not sent");
    assert!(has(LOSE) || exact == sent, "a sound line loses nothing");
    if own_table.digest() != table.digest() {
        let plan = PlanBuf::new(table.schema(), own_table.schema());
        for datum in learned.into_iter().flatten() {
            let (plan, buffer) = (plan.as_ref().unwrap().plan(), &mut vec![0; 1 << 14]);
            let gives = |sent: &&[u8]| {
                plan.is_verbatim() && **sent == datum || plan.rewrite(sent, buffer) == Ok(&datum)
            };
            assert!(sent.iter().any(gives), "a record that the plan does not give");
        }
    }
}

fn reserved(byte: u8) -> Channel {
    Channel::new(u8::MAX - byte % 3, 0)
}

fn frames(catalog: Catalog<'_>, script: &[u8]) -> Vec<u8> {
    let (mut sender, mut forger) = (Sender::new(catalog, [0; BUFFER]), Framer::new([0; BUFFER]));
    let mut line = Vec::new();
    for step in steps(script) {
        match step {
            (RECORD, datum) => line.extend(sender.frame_as(ID, &Encoded::trusted(datum)).unwrap()),
            (ANNOUNCE, _) => {
                sender.announce();
                while let Some(frame) = sender.poll().unwrap() {
                    line.extend(frame);
                }
            }
            (FORGE, [id, payload @ ..]) => {
                line.extend(forger.frame(reserved(*id), payload).unwrap());
            }
            (LOSE, bytes) => line.truncate(line.len().saturating_sub(bytes.len())),
            (_, noise) => line.extend(noise),
        }
    }
    line
}

fn packets(catalog: Catalog<'_>, script: &[u8], rng: &mut Rng) -> Vec<Vec<u8>> {
    let (mut packer, mut packets) = (Packer::new(catalog, vec![0; 1 << 13]), Vec::new());
    let room = &mut vec![0; rng.usize(8..120)];
    for step in steps(script) {
        match step {
            (RECORD, datum) => packer.push_as(ID, &Encoded::trusted(datum)).unwrap(),
            (ANNOUNCE, _) => packer.announce(),
            (FORGE, [id, payload @ ..]) => {
                let length = Value::Int(!(payload.len() as i32)).encode();
                let run = [&[reserved(*id).id()][..], &length, payload].concat();
                packets.push([&[*id][..], &run, &crc32fast::hash(&run).to_le_bytes()].concat());
            }
            (LOSE, bytes) if bytes.len() < packets.len() => {
                let packet = packets.remove(packets.len() - 1 - bytes.len());
                packets.extend(vec![packet; rng.usize(..3)]);
            }
            (LOSE, _) => {}
            (_, noise) => packets.push(noise.into()),
        }
        while let Some(packet) = packer.next_packet(room).unwrap() {
            packets.push(packet.into());
        }
    }
    packets.extend(std::iter::from_fn(|| packer.flush(room).unwrap().map(Vec::from)));
    packets
}

fn unpack(schemas: impl avrolet::link::Schemas, packets: &[Vec<u8>]) -> Vec<Seen> {
    let (mut unpacker, mut all) = (Unpacker::new(schemas, [0; BUFFER]), Vec::new());
    for packet in packets {
        let mut events = unpacker.receive(packet);
        while let Some(event) = events.next() {
            all.push(seen(event));
        }
    }
    all
}
