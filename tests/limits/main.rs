//! Each reader refuses what would take endless time or memory, and its limits can be raised.

mod inputs;

use std::io::{self, Read};

use avrolet::container::{self, Codec, Encoded, Fault, FileError, FileReader, FileRecords, Limits};
use avrolet::link::{Catalog, Event, Learner, Receiver, Sender, Topic};
use avrolet::record::serde::{take_from_slice, take_within};
use avrolet::resolve::{self, PlanBuf, Rewriter};
use avrolet::schema::json::Syntax;
use avrolet::schema::{Cause, SchemaBuf};
use avrolet::stream::{self, Budget, Decoder, Scanner, stack};
use avrolet::{Error, ErrorKind, Schema};
use inputs::{LIST, NULLS, file, longs};
use serde::de::IgnoredAny;

/// Twice the default allowance of values that take no bytes, and a little for the bytes.
const MOST_EVENTS: usize = 3 << 20;

fn table(text: &str) -> SchemaBuf {
    SchemaBuf::parse(text).unwrap()
}

/// A schema that the first resolves to, though not byte for byte.
fn in_union(text: &str) -> SchemaBuf {
    table(&format!(r#"["boolean",{text}]"#))
}

macro_rules! first_error {
    ($decoder:expr, $datum:expr) => {{
        let (mut decoder, mut input) = ($decoder, $datum);
        decoder.begin();
        let error = (0..MOST_EVENTS).find_map(|_| match decoder.next(&mut input) {
            Ok(None) => decoder.finish().err(),
            result => result.err(),
        });
        Err(error.expect("too much work"))
    }};
}

#[test]
fn each_decoder_refuses_hostile_datums() {
    for (text, datum, kind) in inputs::datums() {
        let (table, reader, datum) = (table(&text), in_union(&text), &datum[..]);
        let schema = table.schema();
        let plan = PlanBuf::new(schema, reader.schema()).unwrap();
        let (plan, deep) = (plan.plan(), stack::<128>());
        let results: [Result<(), Error>; 6] = [
            Scanner::with_stack(schema, deep).next_datum(&mut { datum }).map(drop),
            first_error!(Decoder::with_stack(schema, deep), datum),
            first_error!(resolve::Decoder::with_stack(plan, deep), datum),
            plan.rewrite(datum, &mut [0; 1 << 19]).map(drop),
            take_from_slice::<IgnoredAny>(datum, schema).map(drop),
            stream::compare_with_stack(schema, datum, datum, &mut { deep }).map(drop),
        ];
        for (index, result) in results.into_iter().enumerate() {
            let found = result.map_err(|error| error.kind());
            assert!(
                found == Err(kind) || found == Err(ErrorKind::Unordered),
                "{index} {found:?} {text}"
            );
        }
    }
}

#[test]
fn the_limits_on_a_datum_can_be_raised() {
    let budget = Budget::new(1 << 21);
    for (text, datum) in [(LIST, inputs::list(200)), (NULLS, longs(&[1_100_000, 0]))] {
        let (table, reader, datum) = (table(text), in_union(text), &datum[..]);
        let (schema, deep) = (table.schema(), stack::<400>());
        assert!(Scanner::new(schema).next_datum(&mut { datum }).is_err());
        Scanner::with_stack(schema, deep).with_budget(budget).next_datum(&mut { datum }).unwrap();
        assert!(take_from_slice::<IgnoredAny>(datum, schema).is_err());
        take_within::<IgnoredAny>(datum, schema, 200, budget).unwrap();
        let (mut decoder, mut rest) =
            (Decoder::with_stack(schema, deep).with_budget(budget), datum);
        while decoder.pull(&mut rest).unwrap() != stream::Event::End {}
        let plan = PlanBuf::new(schema, reader.schema()).unwrap();
        let mut rewriter = Rewriter::new(plan.plan()).with_budget(budget);
        rewriter.rewrite(&mut { datum }, &mut [0; 1 << 14]).unwrap();
    }
}

/// The fault that ends a file on the host.
fn on_host(file: impl Read, limits: Limits) -> Result<(), Fault> {
    let read = || {
        let mut reader = FileReader::with_limits(file, limits)?;
        let mut records = 0;
        while let Some(block) = reader.next_checked_block()? {
            records += block.count;
            assert!(records <= 2 * limits.empty_records, "too much work");
        }
        Ok(())
    };
    read().map_err(|error| match error {
        FileError::File(damage) => damage.fault,
        other => panic!("{other}"),
    })
}

fn on_device(mut file: &[u8], schema: Schema<'_>) -> Fault {
    let (memory, buffer) = (&mut [0; 1 << 14], &mut [0; 1 << 17]);
    let mut reader = container::Reader::new(schema, memory, buffer).with_max_depth(64);
    let damage = (0..MOST_EVENTS).find_map(|_| match reader.next(&mut file) {
        Ok(None) => Some(reader.finish().unwrap_err()),
        result => result.err(),
    });
    damage.expect("too much work").fault
}

const FEW_EMPTY: usize = 1 << 20;

#[test]
fn each_file_reader_refuses_hostile_datums() {
    let limits = Limits { empty_records: FEW_EMPTY, ..Limits::default() };
    for (text, datum, kind) in inputs::datums() {
        let (file, table) = (file(&text, Codec::Null, 1, 1, &datum), table(&text));
        let reader = FileReader::with_limits(&file[..], limits).unwrap();
        let mut records = FileRecords::new(reader, table.schema()).unwrap();
        let Err(FileError::File(damage)) = records.next_datum() else { panic!("{text}") };
        for fault in [damage.fault, on_device(&file, table.schema())] {
            assert!(matches!(fault, Fault::Record(it) if it.kind() == kind), "{fault:?} {text}");
        }
    }
}

#[test]
fn each_file_reader_refuses_hostile_framing() {
    let reader = table(r#"["null","int"]"#);
    for (file, fault) in inputs::files() {
        assert_eq!(on_host(&file[..], Limits::default()), Err(fault));
        on_device(&file, reader.schema());
    }
}

#[test]
fn empty_values_are_counted_over_a_whole_file() {
    let limits = Limits { empty_records: FEW_EMPTY, ..Limits::default() };
    let file = file(NULLS, Codec::Null, 1000, 1, &longs(&[1 << 19, 0]));
    let faults = [on_host(&file[..], limits).unwrap_err(), on_device(&file, table(NULLS).schema())];
    for fault in faults {
        assert!(matches!(fault, Fault::Record(it) if it.kind() == ErrorKind::TooManyEmpty));
    }
}

#[test]
fn an_endless_header_is_not_read_to_its_end() {
    let limits = Limits { header_bytes: 1 << 20, ..Limits::default() };
    let start = [&container::MAGIC[..], &longs(&[i32::MAX.into()])].concat();
    let mut zeros = io::repeat(0).take(1 << 30);
    assert_eq!(on_host(start.chain(&mut zeros), limits), Err(Fault::HeaderLimit));
    assert!((1 << 30) - zeros.limit() < 2 << 20);
}

#[test]
fn a_block_inflates_only_up_to_the_limit() {
    for codec in Codec::ALL {
        let file = inputs::inflating(codec);
        let read = |block_bytes| on_host(&file[..], Limits { block_bytes, ..Limits::default() });
        assert_eq!((read(1 << 20), read(2 << 20)), (Err(Fault::BlockLimit), Ok(())), "{codec}");
    }
}

#[test]
fn a_link_refuses_hostile_datums() {
    for (text, datum, kind) in inputs::datums() {
        let (table, reader) = (table(&text), in_union(&text));
        let theirs = [Topic::new(1, text.as_bytes(), table.schema(), table.digest())];
        let own = [Topic::new(1, b"", reader.schema(), reader.digest())];
        let mut sender = Sender::new(Catalog::new(&theirs).unwrap(), vec![0; 1 << 17]);
        let mut line = std::iter::from_fn(|| sender.poll().unwrap().map(Vec::from))
            .flatten()
            .collect::<Vec<_>>();
        line.extend(sender.frame_as(1, &Encoded::trusted(&datum)).unwrap());
        let learner = Learner::new(Catalog::new(&own).unwrap(), vec![0; 1 << 19]);
        let (mut receiver, mut line) = (Receiver::new(learner, vec![0; 1 << 17]), &line[..]);
        assert!(matches!(receiver.feed(&mut line), Some(Event::Learned { .. })), "{text}");
        let event = receiver.feed(&mut line);
        assert!(
            matches!(event, Some(Event::Unreadable { error, .. }) if error.kind() == kind),
            "{event:?} {text}"
        );
    }
}

#[test]
fn the_parser_refuses_hostile_schemas() {
    let cause = |text: &str| SchemaBuf::parse(text).map(drop).map_err(|error| error.cause);
    assert_eq!(cause(&inputs::nested(512)), Ok(()));
    assert_eq!(cause(&inputs::nested(100_000)), Err(Cause::Json(Syntax::TooDeep)));
    let own_default = inputs::ITSELF.replace(r#""type":"R""#, r#""type":"R","default":{}"#);
    assert_eq!(cause(&own_default), Err(Cause::DefaultTooLarge));
    let doubling = (inputs::doubling(30)
        .replace(r#""type":"null""#, r#""type":"null","default":null"#))
    .replace(r#""name":"a""#, r#""default":{},"name":"a""#)
    .replace(r#""name":"b""#, r#""default":{},"name":"b""#);
    assert_eq!(cause(&doubling), Err(Cause::DefaultTooLarge));
    let symbols: Vec<_> = (0..70_000).map(|index| format!("S{index}")).collect();
    let wide = format!(r#"{{"type":"enum","name":"E","symbols":{symbols:?}}}"#);
    assert_eq!(cause(&wide), Err(Cause::TooLarge));
}

#[test]
fn depth_takes_no_stack() {
    const LEVELS: usize = 30_000;
    let read = || {
        table(&inputs::nested(512)).canonical();
        let (table, reader, datum) = (table(LIST), in_union(LIST), &inputs::list(LEVELS)[..]);
        let frames = || vec![[0; 6]; 2 * LEVELS];
        Scanner::with_stack(table.schema(), frames()).next_datum(&mut { datum }).unwrap();
        let (mut decoder, mut rest) = (Decoder::with_stack(table.schema(), frames()), datum);
        while decoder.pull(&mut rest).unwrap() != stream::Event::End {}
        let wider = SchemaBuf::parse(LIST.replace(r#"["null","#, r#"["int","null","#)).unwrap();
        for reader in [reader, wider] {
            let plan = PlanBuf::new(table.schema(), reader.schema()).unwrap();
            let mut rewriter = Rewriter::new(plan.plan()).with_max_depth(LEVELS as u16);
            rewriter.rewrite_growing(&mut { datum }, &mut Vec::new(), 1 << 20).unwrap();
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(read).unwrap().join().unwrap();
}
