//! Each codec of the device, on blocks of 2 KiB. Writing and reading are per record.
//!
//! limit m4-3,m4-s codecs.deflate.ram 2048
//! show m4-3 codecs.null.write
//! show m4-3 codecs.deflate.write
//! show m4-3 codecs.snappy.write
//! show m4-3 codecs.null.read
//! show m4-3 codecs.deflate.read
//! show m4-3 codecs.snappy.read
#![no_std]
#![no_main]

use core::hint::black_box;

use avrolet::container::compress::{Compressor, Deflate, Null, Snappy};
use avrolet::container::decompress::{Inflate, Unsnap};
use avrolet::container::{Header, Item, Reader, io::Writer};
use bench::{Subject, VALUES, Workload, measure, report};

const BLOCK: usize = 2048;

bench::case!(|| bench::each_sensor!(case));

fn case<T: Subject>(work: &Workload<T>) {
    let mut out = [0; BLOCK];
    write_and_read(work, Null);
    write_and_read(work, Snappy::new(&mut out));
    write_and_read(work, Deflate::new(&mut out));
    let mut deflate = Deflate::new(&mut out);
    let stack = measure(1, |_| deflate.compress(black_box(&work.encoded[0]))).stack;
    report("codecs.deflate.ram", work.name, (size_of_val(&deflate) + stack) as f32);
}

fn write_and_read<T: Subject, C: Compressor>(work: &Workload<T>, codec: C) {
    let (mut file, mut buffer, mut memory) = ([0; 16 << 10], [0; BLOCK], [0; 1024]);
    let mut writer = Writer::new(&mut file[..], Header::of::<T>(), [1; 16], codec, &mut buffer);
    writer.flush().unwrap();
    let cost = measure(1, |_| {
        work.values.iter().for_each(|value| writer.append(value).unwrap());
        writer.flush().unwrap();
    });
    report(format_args!("codecs.{}.write", C::CODEC), work.name, cost.instructions / VALUES as f32);

    let unused = writer.into_sink().len();
    let (mut inflate, mut unsnap) = (Inflate::default(), Unsnap::default());
    let mut reader =
        Reader::new(T::SCHEMA, &mut memory, &mut buffer).with(&mut inflate).with(&mut unsnap);
    let mut input = &file[..file.len() - unused];
    // The header ends with the marker.
    let header = input.windows(16).position(|bytes| bytes == [1; 16]).unwrap() + 16;
    assert!(reader.next(&mut input.split_off(..header).unwrap()) == Ok(None));
    let mut count = 0;
    let cost = measure(1, |_| {
        while reader.next(&mut input) == Ok(Some(Item::Record)) {
            count += usize::from(black_box(T::decode(reader.datum().unwrap())).is_ok());
        }
    });
    assert!(count == VALUES && reader.finish() == Ok(None));
    report(format_args!("codecs.{}.read", C::CODEC), work.name, cost.instructions / VALUES as f32);
}
