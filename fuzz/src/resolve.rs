//! Any two schemas, and a datum through both ways to run their plan.

use avrolet::resolve::compat::{self, Mode};
use avrolet::resolve::{Decoder, Plan, PlanBuf, ResolveError, Rewriter};
use avrolet::schema::SchemaBuf;
use avrolet::stream::stack;
use avrolet::{Error, ErrorKind};
use avrolet_test_support::random::{self, Rng, Value};

use crate::{BUDGET, BYTES, DEPTH, datum, hit_limit, input};

pub fn seed(rng: &mut Rng) -> [Vec<u8>; 3] {
    let writer = input::model(rng);
    [writer.text().into(), writer.evolve(rng).text().into(), input::datum(rng, &writer)]
}

pub fn check([writer, reader, bytes]: [&[u8]; 3], rng: &mut Rng) {
    let (Ok(writer), Ok(reader)) = (SchemaBuf::parse_writer(writer), SchemaBuf::parse(reader))
    else {
        return;
    };
    let (writer, reader) = (writer.schema(), reader.schema());
    let explain = |finding: compat::Finding<'_>| drop(finding.to_string());
    let compatible = compat::check(&[writer], reader, Mode::Backward, &mut [0; 1 << 14], explain);
    let Ok(plan) = PlanBuf::new(writer, reader) else { return assert_ne!(compatible, Ok(true)) };
    let plan = plan.plan();

    let size = rng.usize(..1000);
    match Plan::new(writer, reader, &mut vec![rng.u8(..); size]) {
        Ok((small, _)) => assert_eq!(small.steps(), plan.steps()),
        Err(ResolveError::Scratch { needed }) => assert!(needed as usize > size),
        Err(error) => panic!("{error}"),
    }

    let streamed = stream(plan, &[bytes]);
    assert_eq!(stream(plan, &random::chunks(rng, bytes)), streamed, "another chunking");
    let rewriter = || Rewriter::new(plan).with_budget(BUDGET).with_max_depth(DEPTH as u16);
    let (mut rest, mut buffer) = (bytes, Vec::new());
    let rewritten = rewriter().rewrite_growing(&mut rest, &mut buffer, BYTES);
    if let Err(error) = rewritten {
        assert_eq!(rest, bytes, "a failed call takes nothing");
        assert!(compatible != Ok(true) || error.kind() != ErrorKind::Unresolved);
        plan.explain(error).to_string();
    }
    let size = rng.usize(..200);
    match rewriter().rewrite(&mut { bytes }, &mut vec![rng.u8(..); size]) {
        Err(error) if error.needed().is_some_and(|needed| needed > size) => {}
        small => assert_eq!(small.ok(), rewritten.ok(), "with {size} bytes"),
    }

    let read = rewritten.and_then(|bytes| datum::decode(reader, &[bytes]));
    let written = datum::decode(writer, &[bytes]);
    if hit_limit(&streamed) || hit_limit(&read) || hit_limit(&written) {
        return;
    }
    assert_eq!(read.as_ref().ok().map(|it| it.1), rewritten.ok().map(<[u8]>::len));
    // A string that is read as bytes need not be text.
    let is_sound = written.err().is_none_or(|error| error.kind() == ErrorKind::Utf8);
    assert!(is_sound || read.is_err(), "the writer's schema refuses this datum");
    assert_eq!(read.ok().map(|it| it.0), streamed.ok(), "rewriting and streaming");
}

fn stream(plan: Plan<'_>, pieces: &[&[u8]]) -> Result<Value, Error> {
    let decoder = Decoder::with_stack(plan, stack::<DEPTH>()).with_budget(BUDGET);
    random::decode_resolved(decoder, pieces)
}
