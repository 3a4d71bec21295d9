//! The reader and writer of the device: small buffers, seeking, and sinks that fail.

use avrolet::Record;
use avrolet::container::compress::{Deflate, Null};
use avrolet::container::{Codec, Fault, FileReader, Header, IoError, Item, Reader, io};
use embassy_futures::block_on;
use sensors::{Env, Imu, Sample};

use crate::{
    SYNC, Source, assert_all_read, device_file, device_read, host_file, imu_datums, with_reader,
};

#[test]
fn reads_blocks_larger_than_its_buffer() {
    for (codec, buffer) in [(Codec::Null, 450), (Codec::Deflate, 33 << 10)] {
        let file = host_file(codec, 64_000, 0..6000);
        assert_all_read(&file, Imu::SCHEMA, buffer, imu_datums(0..6000));
    }
}

#[test]
fn says_how_much_buffer_it_needs_and_which_codec() {
    let fault = |codec, buffer| {
        let outcome =
            device_read(&host_file(codec, 64_000, 0..200), Imu::SCHEMA, buffer, 99, false);
        assert!(outcome.datums.is_empty());
        outcome.damage.unwrap().fault
    };
    let needed = |needed: usize| Fault::TooSmall { needed: needed as u32 };
    assert_eq!(fault(Codec::Null, 50), needed("avro.schema".len() + Imu::SCHEMA_TEXT.len()));
    assert_eq!(fault(Codec::Deflate, 1000), needed(32_769));
    assert_eq!(fault(Codec::Snappy, 1000), needed(imu_datums(0..200).concat().len()));
    assert_eq!(fault(Codec::Xz, 1000), Fault::Unsupported(Codec::Xz));
}

#[test]
fn refuses_a_schema_that_does_not_resolve() {
    let outcome = device_read(&host_file(Codec::Null, 99, 0..9), Env::SCHEMA, 999, 99, false);
    assert!(matches!(outcome.damage.unwrap().fault, Fault::Resolve(_)));
}

#[test]
fn pulls_metadata_and_then_marks_records_of_a_large_block() {
    let long = "x".repeat(600);
    let metadata = [("device", "A7"), ("long", long.as_str()), ("empty", "")];
    let header = Header::of::<Imu>().with_metadata(&metadata).unwrap();
    let file = device_file(header, Null, 1000, (0..30).map(Imu::sample));
    let (mut memory, mut buffer, mut source) = ([0; 512], [0; 512], &file[..]);
    let mut reader = Reader::new(Imu::SCHEMA, &mut memory, &mut buffer);
    for entry in [(&b"device"[..], &b"A7"[..]), (b"empty", b"")] {
        assert_eq!(block_on(reader.pull_async(&mut source)), Ok(Some(Item::Metadata)));
        assert_eq!(reader.metadata(), entry);
    }
    let items: Vec<_> = std::iter::from_fn(|| reader.pull(&mut source).unwrap()).collect();
    assert_eq!(
        items,
        [&[Item::Unverified; 19][..], &[Item::Verified], &[Item::Record; 11]].concat()
    );
}

#[test]
fn seeks_to_the_next_marker() {
    let file = host_file(Codec::Deflate, 250, 0..100);
    let mut host = FileReader::new(&file[..]).unwrap();
    let first = host.next_block().unwrap().map(|block| (block.end, block.count)).unwrap();
    with_reader(Imu::SCHEMA, 500, |reader| {
        let mut reader = io::Reader::new(Source(std::io::Cursor::new(&file)), reader);
        assert!(!reader.seek_sync(0));
        while reader.next().unwrap().is_some() {}
        assert!(reader.seek_sync(first.0 - 40));
        assert_eq!(
            reader.next().unwrap(),
            Some(Item::Skipped { start: first.0 - 40, end: first.0 })
        );
        assert_eq!(reader.next().unwrap(), Some(Item::Record));
        assert_eq!(Imu::decode(reader.datum().unwrap()), Ok(Imu::sample(first.1 as u32)));
    });
}

/// Takes a few bytes at a time, and often fails.
struct Flaky(Vec<u8>, fastrand::Rng);

impl embedded_io::ErrorType for Flaky {
    type Error = embedded_io::ErrorKind;
}

impl embedded_io::Write for Flaky {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        let len = self.1.usize(..5).min(bytes.len());
        self.0.extend(&bytes[..len]);
        if len == 0 { Err(embedded_io::ErrorKind::TimedOut) } else { Ok(len) }
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

impl embedded_io_async::Write for Flaky {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        embedded_io::Write::write(self, bytes)
    }

    async fn flush(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

#[test]
fn the_writer_goes_on_after_any_failure_of_its_sink() {
    let (header, sink) = (Header::of::<Imu>(), Flaky(Vec::new(), fastrand::Rng::with_seed(1)));
    let (mut buffer, mut out) = ([0; 300], [0; 300]);
    let mut writer = io::Writer::new(sink, header, SYNC, Deflate::new(&mut out), &mut buffer);
    for record in (0..50).map(Imu::sample) {
        while let Err(error) =
            writer.append(&record).or_else(|_| block_on(writer.append_async(&record)))
        {
            assert_eq!(error, IoError::Io(embedded_io::ErrorKind::TimedOut));
        }
    }
    while writer.flush().or_else(|_| block_on(writer.flush_async())).is_err() {}
    let expected = device_file(header, Deflate::new(&mut [0; 300]), 300, (0..50).map(Imu::sample));
    assert_eq!(writer.into_sink().0, expected);
}
