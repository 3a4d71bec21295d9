//! Generated types.
//!
//! speed m4-3,m0-3 generated.encode beats postcard.encode,micropb.encode mean 2.5 each 1.5
//! speed m4-3,m0-3 generated.decode_into beats postcard.decode,micropb.decode mean 2 each 1.5
//! speed m4-3,m0-3 generated.decode beats postcard.decode,micropb.decode mean 2 each 1.5
//! speed m4-s,m0-s generated.encode beats postcard.encode,micropb.encode mean 1 each 1
//! speed m4-s,m0-s generated.decode_into beats postcard.decode,micropb.decode mean 1 each 1
//! speed m4-s,m0-s generated.decode beats postcard.decode,micropb.decode mean 1 each 1
//! limit m4-3,m0-3,m4-s,m0-s generated.encode.stack 128
//! limit m4-3,m0-3,m4-s,m0-s generated.decode_into.stack 128
//! limit m4-3,m0-3,m4-s,m0-s generated.decode.stack 128
//! show m4-3 generated.encoded_size
#![no_std]
#![no_main]

use core::hint::black_box;

use bench::{BUFFER, Subject, Workload, report};

bench::case!(|| bench::each_workload!(case));

fn case<T: Subject>(work: &Workload<T>) {
    let mut buf = [0; BUFFER];
    let buf = black_box(&mut buf[..]);
    let cost = work.count("generated.encode", &work.values, |value| {
        black_box(value.encode(buf).map_or(0, <[u8]>::len));
    });
    report("generated.encode.stack", work.name, cost.stack as f32);

    let mut place = T::default();
    let place = black_box(&mut place);
    let cost = work.count("generated.decode_into", &work.encoded, |bytes| {
        black_box(place.decode_into(bytes).is_ok());
    });
    report("generated.decode_into.stack", work.name, cost.stack as f32);

    let cost = work.count("generated.decode", &work.encoded, |bytes| {
        black_box(&T::decode(bytes));
    });
    report("generated.decode.stack", work.name, cost.stack.saturating_sub(size_of::<T>()) as f32);

    work.count("generated.encoded_size", &work.values, |value| {
        black_box(value.encoded_size());
    });

    for (value, bytes) in work.values.iter().zip(&work.encoded) {
        assert!(place.decode_into(bytes).is_ok() && place == value);
        assert!(T::decode(bytes).as_ref() == Ok(value) && value.encoded_size() == bytes.len());
    }
}
