//! Old data read into newer generated types, and parsing and resolving on the device.
//!
//! speed m4-3 resolved.decode beats nanopb.decode mean 2
//! show m4-3 resolved.events
//! show m4-3 resolved.parse
//! show m4-3 resolved.parse.stack
//! show m4-3 resolved.table_size
//! show m4-3 resolved.plan
//! show m4-3 resolved.plan.stack
//! show m4-3 resolved.plan_size
#![no_std]
#![no_main]

use core::hint::black_box;

use avrolet::resolve::{Decoder, Plan};
use avrolet::{Record, Schema};
use bench::evolved::{Env2, Imu2, Track2, Wave2};
use bench::sensors::{Env, Imu, Track, Wave};
use bench::{Subject, Workload, measure, report};

bench::case!(|| {
    case::<Imu, Imu2>(&Workload::sensor("imu"));
    case::<Env, Env2>(&Workload::sensor("env"));
    case::<Track, Track2>(&Workload::sensor("track"));
    case::<Wave, Wave2>(&Workload::sensor("wave"));
});

#[inline(never)]
fn case<Old: Subject, New: for<'a> Record<'a>>(work: &Workload<Old>) {
    let mut memory = [0; 2048];
    let parse = measure(1, |_| _ = black_box(Schema::parse_writer(Old::SCHEMA_TEXT, &mut memory)));
    let (writer, memory) = Schema::parse_writer(Old::SCHEMA_TEXT, &mut memory).unwrap();
    let resolve = measure(1, |_| _ = black_box(Plan::new(writer, New::SCHEMA, memory)));
    let (plan, buffer) = Plan::new(writer, New::SCHEMA, memory).unwrap();
    report("resolved.parse", work.name, parse.instructions);
    report("resolved.parse.stack", work.name, parse.stack as f32);
    report("resolved.table_size", work.name, writer.table_size() as f32);
    report("resolved.plan", work.name, resolve.instructions);
    report("resolved.plan.stack", work.name, resolve.stack as f32);
    report("resolved.plan_size", work.name, size_of_val(plan.steps()) as f32);

    work.count("resolved.decode", &work.encoded, |bytes| {
        black_box(&New::decode_resolved(&plan, bytes, buffer));
    });
    for bytes in &work.encoded {
        let value = New::decode_resolved(&plan, bytes, buffer).unwrap();
        assert_eq!(value.encode(&mut [0; 1024]), plan.rewrite(bytes, buffer));
    }

    let mut decoder = Decoder::new(plan);
    work.count("resolved.events", &work.encoded, |bytes| {
        let mut input = &bytes[..];
        while let Some(event) = decoder.next(&mut input).unwrap() {
            black_box(&event);
        }
    });
}
