//! Tables with any rows, validated or not, through everything that reads a table.

use std::hint::black_box;

use avrolet::Schema;
use avrolet::record::serde::take_within;
use avrolet::resolve::{Plan, Rewriter};
use avrolet::stream::{self, Decoder, Encoder, Scanner, stack};
use avrolet_test_support::random::Rng;

use crate::datum::Loose;
use crate::{BUDGET, DEPTH, input};

pub fn seed(rng: &mut Rng) -> [Vec<u8>; 3] {
    let model = input::model(rng);
    let table = model.table();
    let (rows, pool, _) = table.schema().parts();
    [input::datum(rng, &model), pool.into(), rows.concat()]
}

pub fn check([datum, pool, rows]: [&[u8]; 3], rng: &mut Rng) {
    black_box(Schema::from_compact(rows).is_ok());
    let rows = rows.as_chunks().0;
    let schema = Schema::from_parts(rows, pool, 0);
    let other = schema.node(if rng.bool() { 0 } else { rng.u16(..=rows.len() as u16) });
    (0..=rows.len() as u16).for_each(|id| look_at(schema.node(id)));
    black_box((schema.named_types().count(), schema.find("ns.T1")));
    let digest = schema.digest(&mut vec![0; schema.canonical_scratch()]);

    let mut compact = vec![0; schema.compact_size()];
    let loaded = Schema::from_compact(schema.to_compact(&mut compact).unwrap());
    assert_eq!(loaded.ok().map(|it| it.parts()), schema.validate().ok().map(|()| schema.parts()));

    let mut scanner = Scanner::with_stack(schema, stack::<DEPTH>()).with_budget(BUDGET);
    let scanned = scanner.next_datum(&mut { datum });
    let decoded = decode(schema, datum);
    if loaded.is_ok() {
        black_box(digest.is_ok());
        assert_eq!(scanned.is_ok(), decoded, "a valid table means one thing");
    }
    if let Err(error) = scanned {
        schema.explain(error).to_string();
    } else {
        black_box(stream::compare(schema, datum, datum).is_ok());
    }
    black_box(take_within::<Loose>(datum, schema, DEPTH as u16, BUDGET).is_ok());
    // A damaged count of thousands of members takes the resolver to its limit, which is slow.
    let members = |it: Schema<'_>| it.fields().len() + it.symbols().len() + it.branches().len();
    if (0..rows.len() as u16).all(|id| members(schema.node(id)) < 100) {
        resolve(schema, other, datum);
    }
}

fn look_at(node: Schema<'_>) {
    black_box((node.to_string(), node.short_name(), node.namespace(), node.aliases().count()));
    black_box((node.logical(), node.items(), node.size(), node.default_symbol()));
    black_box((node.symbols().next(), node.branches().next(), node.definition()));
    if let Some((_, field)) = node.enclosing_field() {
        black_box((field.name(), field.aliases().count(), field.default(), field.order()));
    }
}

/// Passes each event on to an encoder, and says whether the datum ends.
fn decode(schema: Schema<'_>, mut datum: &[u8]) -> bool {
    let mut decoder = Decoder::with_stack(schema, stack::<DEPTH>()).with_budget(BUDGET);
    let mut encoder = Encoder::new(schema);
    while let Ok(mut event) = decoder.pull(&mut datum) {
        if event == stream::Event::End {
            return true;
        }
        black_box(encoder.push(&mut event).is_ok());
        encoder.take();
    }
    false
}

fn resolve(writer: Schema<'_>, reader: Schema<'_>, datum: &[u8]) {
    let memory = &mut [0; 1 << 14];
    let Ok((plan, buffer)) = Plan::new(writer, reader, memory) else { return };
    plan.mismatches().take(4).for_each(|it| drop(it.explain(writer, reader).to_string()));
    let mut rewriter = Rewriter::new(plan).with_budget(BUDGET).with_max_depth(DEPTH as u16);
    black_box(rewriter.rewrite(&mut { datum }, buffer).is_ok());
    let mut decoder = avrolet::resolve::Decoder::new(plan).with_budget(BUDGET);
    let rest = &mut { datum };
    while decoder.next(rest).is_ok_and(|it| it.is_some_and(|it| it != stream::Event::End)) {}
}
