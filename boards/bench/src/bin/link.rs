//! Frames, beside postcard 1.2 with its COBS and CRC-32. Both use the same table of 1 KiB.
//!
//! speed m4-3,m0-3,m4-s link.send beats postcard.send mean 1 each 1
//! speed m4-3,m0-3,m4-s link.receive beats postcard.receive mean 1 each 1
//! show m4-3 link.send_async
//! show m4-3 link.receive_by_byte
//! show m4-3 link.pack
#![no_std]
#![no_main]

use core::convert::Infallible;
use core::hint::black_box;
use core::task::{Context, Waker};

use avrolet::link::packet::Packer;
use avrolet::link::{Catalog, Event, Receiver, Sender, Topic};
use bench::{BUFFER, Subject, VALUES, Workload};
use heapless::Vec;
use postcard_1::ser_flavors::crc::CrcModifier;
use postcard_1::ser_flavors::{Cobs, Slice};

bench::case!(|| {
    bench::each_workload!(link);
    bench::each_workload!(postcard);
});

type Frames = [Vec<u8, BUFFER>; VALUES];

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// A port that is always ready.
struct Sink;

impl embedded_io_async::ErrorType for Sink {
    type Error = Infallible;
}

impl embedded_io_async::Write for Sink {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        Ok(black_box(bytes).len())
    }

    async fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

fn link<T: Subject>(work: &Workload<T>) {
    let topics = [Topic::of::<T>(1)];
    let catalog = Catalog::new(&topics).unwrap();
    let mut buf = [0; BUFFER];
    let buf = black_box(&mut buf[..]);

    let mut sender = Sender::new(catalog, &mut *buf);
    sender.set_interval(None);
    while sender.poll().unwrap().is_some() {}
    work.count("link.send", &work.values, |value| {
        black_box(sender.frame(value).map_or(0, <[u8]>::len));
    });
    work.count("link.send_async", &work.values, |value| {
        let port = &mut Sink;
        let send = core::pin::pin!(sender.send_async(port, value));
        black_box(send.poll(&mut Context::from_waker(Waker::noop())).is_ready());
    });
    let frames: Frames =
        work.values.each_ref().map(|it| sender.frame(it).unwrap().try_into().unwrap());

    let mut receiver = Receiver::new(catalog, &mut *buf);
    work.count("link.receive", &frames, |frame| {
        if let Some(Event::Record(message)) = receiver.feed(&mut &frame[..]) {
            black_box(&message.decode::<T>());
        }
    });
    work.count("link.receive_by_byte", &frames, |frame| {
        for &byte in frame {
            if let Some(Event::Record(message)) = black_box(&mut receiver).push(byte) {
                black_box(&message.decode::<T>());
            }
        }
    });
    for (value, frame) in work.values.iter().zip(&frames) {
        let Some(Event::Record(message)) = receiver.feed(&mut &frame[..]) else { panic!() };
        assert!(message.decode().as_ref() == Ok(value));
    }

    let mut packer = Packer::new(catalog, buf);
    let mut packet = [0; 222];
    work.count("link.pack", &work.values, |value| {
        packer.push(value).unwrap();
        while black_box(packer.next_packet(&mut packet)).unwrap().is_some() {}
    });
}

fn postcard<T: Subject>(work: &Workload<T>) {
    let mut buf = [0; BUFFER];
    let buf = black_box(&mut buf[..]);
    work.count("postcard.send", &work.values, |value| {
        black_box(send(value, buf).map_or(0, |frame| frame.len()));
    });
    let frames: Frames =
        work.values.each_ref().map(|it| (&*send(it, buf).unwrap()).try_into().unwrap());
    work.count("postcard.receive", &frames, |frame| {
        black_box(&receive::<T>(frame, buf));
    });
    for (value, frame) in work.values.iter().zip(&frames) {
        assert!(receive(frame, buf).as_ref() == Some(value));
    }
}

fn send<'b, T: Subject>(value: &T, buf: &'b mut [u8]) -> postcard_1::Result<&'b mut [u8]> {
    let flavor = CrcModifier::new(Cobs::try_new(Slice::new(buf))?, CRC.digest());
    postcard_1::serialize_with_flavor(value, flavor)
}

/// The steps of postcard's `CobsAccumulator`, which has no way to check a CRC.
fn receive<T: Subject>(line: &[u8], buf: &mut [u8]) -> Option<T> {
    let end = line.iter().position(|&byte| byte == 0)?;
    let frame = buf.get_mut(..end)?;
    frame.copy_from_slice(&line[..end]);
    let len = cobs::decode_in_place(frame).ok()?;
    postcard_1::from_bytes_crc32(&frame[..len], CRC.digest()).ok()
}
