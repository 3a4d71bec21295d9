//! postcard and micropb, on the same values. Every build runs this case.
#![no_std]
#![no_main]

use core::hint::black_box;

use bench::{BUFFER, Subject, VALUES, Workload, protobuf};
use heapless::Vec;
use micropb::{MessageDecode, MessageEncode, PbEncoder};

bench::case!(|| {
    bench::each_workload!(postcard);
    bench::each_workload!(micropb);
});

type Encoded = [Vec<u8, BUFFER>; VALUES];

fn postcard<T: Subject>(work: &Workload<T>) {
    let mut buf = [0; BUFFER];
    let buf = black_box(&mut buf[..]);
    work.count("postcard.encode", &work.values, |value| {
        black_box(postcard::to_slice(value, buf).map_or(0, |bytes| bytes.len()));
    });

    let encode = |value| (&*postcard::to_slice(value, buf).unwrap()).try_into().unwrap();
    let encoded: Encoded = work.values.each_ref().map(encode);
    work.count("postcard.decode", &encoded, |bytes| {
        black_box(&postcard::from_bytes::<T>(bytes));
    });
    for (value, bytes) in work.values.iter().zip(&encoded) {
        assert!(postcard::from_bytes::<T>(bytes).as_ref() == Ok(value));
    }
}

fn micropb<T: Subject>(work: &Workload<T>) {
    let twins = work.encoded.each_ref().map(|avro| protobuf::twin::<T>(avro));
    let mut buf = [0; BUFFER];
    let buf = black_box(&mut buf[..]);
    let encode = |twin: &T::Twin, buf: &mut [u8]| {
        let mut encoder = PbEncoder::new(buf);
        twin.encode(&mut encoder).map_or(0, |()| BUFFER - encoder.into_writer().len())
    };
    work.count("micropb.encode", &twins, |twin| {
        black_box(encode(twin, buf));
    });

    let encoded: Encoded = twins.each_ref().map(|twin| {
        let len = encode(twin, buf);
        buf[..len].try_into().unwrap()
    });
    work.count("micropb.decode", &encoded, |bytes| {
        let mut twin = T::Twin::default();
        if twin.decode_from_bytes(bytes).is_ok() {
            black_box(&twin);
        }
    });
    for (twin, bytes) in twins.iter().zip(&encoded) {
        let mut again = T::Twin::default();
        assert!(again.decode_from_bytes(bytes).is_ok() && again == *twin && !bytes.is_empty());
    }
}
