//! Frames, packets and messages.

use core::hint::black_box;

use avrolet::link::packet::{Packer, Unpacker};
use avrolet::link::{Catalog, Event, Header, Learner, Receiver, Sender};
use sensors::{Env, Imu, Sample};
use tour::ensure;

const CATALOG: Catalog = avrolet::catalog![1 => Imu, 2 => Env];

fn is_sample(event: Option<Event<'_>>) -> bool {
    matches!(event, Some(Event::Record(message)) if message.decode() == Ok(Imu::sample(7)))
}

/// The receiver knows no schema, and learns them from the sender.
pub fn frames() -> Option<()> {
    let (mut sent, mut received, mut memory) = ([0; 256], [0; 256], [0; 2048]);
    let mut sender = Sender::new(black_box(CATALOG), black_box(&mut sent[..]));
    let learner = Learner::any(black_box(&mut memory[..]));
    let mut receiver = Receiver::new(learner, black_box(&mut received[..]));
    while let Some(mut frame) = black_box(sender.poll().ok()?) {
        while black_box(receiver.feed(&mut frame)).is_some() {}
    }
    let frame = black_box(sender.frame(&Imu::sample(7)).ok()?);
    ensure(frame.iter().any(|&byte| is_sample(receiver.push(byte))))
}

pub fn packets() -> Option<()> {
    let (mut queue, mut record, mut radio) = ([0; 256], [0; 128], [0; 11]);
    let mut packer = Packer::new(black_box(CATALOG), black_box(&mut queue[..]));
    let mut unpacker = Unpacker::new(black_box(CATALOG), black_box(&mut record[..]));
    packer.push(&Imu::sample(7)).ok()?;
    while let Some(packet) = packer.flush(black_box(&mut radio)).ok()? {
        if is_sample(unpacker.receive(black_box(packet)).next()) {
            return Some(());
        }
    }
    None
}

pub fn forms() -> Option<()> {
    let (header, mut buf) = black_box((Header::single_object::<Imu>(), [0; 64]));
    let message = black_box(header.encode(&Imu::sample(7), black_box(&mut buf)).ok()?);
    ensure(header.decode::<Imu>(message).ok()? == Imu::sample(7))
}
