//! Times generated types and serde on this machine, beside serde_avro_fast and apache-avro.
//!
//! `cargo xtask bench pc` runs it. With `--check`, a missed target is a failure.

#[path = "../../../boards/bench/src/random.rs"]
mod random;

use std::fmt::Debug;
use std::hint::black_box;
use std::process::ExitCode;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use avrolet::Record;
use avrolet::record::serde::{from_slice, to_slice};
use cpu_time::ThreadTime;
use random::{LARGE, SMALL, Size};
use sensors::{Env, Imu, Sample, Track, Wave};
use serde::Serialize;
use serde::de::DeserializeOwned;
use untuned::{Floats, Nested, Text, Wide};

avrolet::include_schemas!();

const BUFFER: usize = 8192;
/// Too many for the processor to learn their branches.
const VALUES: u32 = 2000;
const ROUNDS: usize = 40;
const CODECS: [&str; 4] = ["generated", "serde", "serde_avro_fast", "apache-avro"];

trait Subject: for<'a> Record<'a> + Serialize + DeserializeOwned + PartialEq + Debug {}
impl<T: for<'a> Record<'a> + Serialize + DeserializeOwned + PartialEq + Debug> Subject for T {}

/// Nanoseconds per record for each of [`CODECS`], or `None` if it cannot take the type.
type Times = [Option<f64>; 4];

fn main() -> ExitCode {
    let tuned = [
        ("imu", run(Imu::sample)),
        ("env", run(Env::sample)),
        ("track", run(Track::sample)),
        ("wave", run(Wave::sample)),
    ];
    let untuned = [
        ("wide-s", run_random::<Wide>(SMALL)),
        ("wide-l", run_random::<Wide>(LARGE)),
        ("text-s", run_random::<Text>(SMALL)),
        ("text-l", run_random::<Text>(LARGE)),
        ("nested-s", run_random::<Nested>(SMALL)),
        ("nested-l", run_random::<Nested>(LARGE)),
        ("floats-s", run_random::<Floats>(Size { items: 16, ..SMALL })),
        ("floats-l", run_random::<Floats>(Size { items: 1024, ..LARGE })),
    ];
    let mut met = true;
    for group in [&tuned[..], &untuned] {
        for (direction, title) in ["encode", "decode"].into_iter().enumerate() {
            let rows: Vec<_> =
                group.iter().map(|(name, times)| (*name, times[direction])).collect();
            met &= judge(title, &rows);
        }
    }
    println!("\nNanoseconds of CPU time per record. `-`: the crate cannot take these Rust types.");
    ExitCode::from(u8::from(!met && std::env::args().any(|arg| arg == "--check")))
}

fn run_random<T: Subject>(size: Size) -> [Times; 2] {
    run(|index| T::decode(&random::datum(T::SCHEMA, size, index)).unwrap())
}

fn run<T: Subject>(value: impl Fn(u32) -> T) -> [Times; 2] {
    let values: Vec<T> = (0..VALUES).map(value).collect();
    let mut buf = [0; BUFFER];
    let datums: Vec<_> = values.iter().map(|it| it.encode(&mut buf).unwrap().to_vec()).collect();

    let fast_schema: serde_avro_fast::Schema = T::SCHEMA_TEXT.parse().unwrap();
    let config = &mut serde_avro_fast::ser::SerializerConfig::new(&fast_schema);
    let schema = apache_avro::Schema::parse_str(T::SCHEMA_TEXT).unwrap();
    let writer = GenericDatumWriter::builder(&schema).build().unwrap();
    let reader = GenericDatumReader::builder(&schema).build().unwrap();

    let mut out = Vec::with_capacity(BUFFER);
    let encode = [
        time(&values, |value| black_box(value.encode(&mut buf)).is_ok()),
        time(&values, |value| black_box(to_slice(value, T::SCHEMA, &mut buf)).is_ok()),
        time(&values, |value| {
            out.clear();
            black_box(serde_avro_fast::to_datum(value, &mut out, config)).is_ok()
        }),
        time(&values, |value| {
            out.clear();
            writer.write_ser(black_box(&mut out), value).is_ok()
        }),
    ];
    let decode = [
        time(&datums, |datum| black_box(&T::decode(datum)).is_ok()),
        time(&datums, |datum| black_box(&from_slice::<T>(datum, T::SCHEMA)).is_ok()),
        time(&datums, |datum| {
            black_box(&serde_avro_fast::from_datum_slice::<T>(datum, &fast_schema)).is_ok()
        }),
        time(&datums, |datum| black_box(&reader.read_deser::<T>(&mut &datum[..])).is_ok()),
    ];
    [encode, decode]
}

/// The best round, since other programs only ever add time.
fn time<I>(inputs: &[I], mut job: impl FnMut(&I) -> bool) -> Option<f64> {
    let mut round = || {
        let start = ThreadTime::now();
        let done = inputs.iter().all(|input| job(black_box(input)));
        done.then(|| start.elapsed().as_secs_f64() * 1e9 / inputs.len() as f64)
    };
    (0..ROUNDS).try_fold(f64::INFINITY, |best, _| Some(best.min(round()?)))
}

fn judge(title: &str, rows: &[(&str, Times)]) -> bool {
    println!("\n{title:<16}{}", rows.iter().map(|row| format!("{:>9}", row.0)).collect::<String>());
    for (codec, name) in CODECS.into_iter().enumerate() {
        let cell = |time: Option<f64>| time.map_or(format!("{:>9}", "-"), |it| format!("{it:9.0}"));
        println!("{name:<16}{}", rows.iter().map(|row| cell(row.1[codec])).collect::<String>());
    }
    let verdicts = [(0, 4.0), (1, 1.0)].map(|(codec, target)| {
        let ratio = |(_, times): &(_, Times)| {
            let best = times[2..].iter().flatten().copied().reduce(f64::min)?;
            Some(best / times[codec].expect("we take every workload"))
        };
        let ratios: Vec<_> = rows.iter().filter_map(ratio).collect();
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        let verdict = if mean >= target { "ok" } else { "MISSED" };
        println!("{verdict}: {} is {mean:.2} times the best peer (target {target})", CODECS[codec]);
        mean >= target
    });
    verdicts == [true; 2]
}
