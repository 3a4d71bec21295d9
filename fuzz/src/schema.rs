//! The text of schemas and protocols.

use avrolet::Schema;
use avrolet::schema::json::Json;
use avrolet::schema::{Cause, SchemaBuf};
use avrolet::stream::{Scanner, stack};
use avrolet_test_support::random::Rng;

use crate::{input, rpc};

pub fn seed(rng: &mut Rng) -> [Vec<u8>; 1] {
    let model = input::model(rng);
    let text = match rng.u8(..4) {
        0 => rpc::protocol(&model),
        1 => model.evolve(rng).text().replace(r#""name":"ns."#, r#""namespace":"ns","name":""#),
        2 => format!("\u{feff}// a\r\n{} /* b */", model.text().replace("T1", r"\u00541")),
        _ => model.text(),
    };
    [text.into()]
}

pub fn check([text]: [&[u8]; 1], rng: &mut Rng) {
    if serde_json::from_slice::<serde_json::Value>(text).is_ok() {
        assert!(Json::parse(text).is_ok(), "serde_json takes this for JSON");
    }
    let (strict, lax) = (SchemaBuf::parse(text), SchemaBuf::parse_writer(text));
    let halves: Vec<_> = text.splitn(2, |&byte| byte == 0).collect();
    if let Ok((table, places)) = SchemaBuf::parse_all(&halves) {
        table.schema().validate().unwrap();
        places.iter().for_each(|place| assert!(!place.json.source().is_empty()));
    }
    for parsed in [&strict, &lax, &SchemaBuf::parse_protocol(text)] {
        match parsed {
            Ok(table) => table.schema().validate().unwrap(),
            Err(error) => {
                assert!(error.offset as usize <= text.len());
                error.in_file("file", text).to_string();
            }
        }
    }

    // What the storage held, and how large it is, changes nothing but whether it is enough.
    let size = rng.usize(..=text.len());
    match (Schema::parse(text, &mut vec![rng.u8(..); size]).map(|it| it.0), &strict) {
        (Ok(schema), Ok(table)) => assert_eq!(schema.parts(), table.schema().parts()),
        (Err(error), _) if matches!(error.cause, Cause::Storage { needed } if needed as usize > size) =>
            {}
        (small, ample) => assert_eq!(small.err(), ample.as_ref().err().copied()),
    }

    let Ok(strict) = strict else { return };
    assert_eq!(lax.unwrap().digest(), strict.digest());
    assert_eq!(strict.fingerprint(), avrolet::schema::crc64(strict.canonical().as_bytes()));
    for field in strict.schema().named_types().flat_map(|named| named.fields()) {
        let Some(mut default) = field.default() else { continue };
        Scanner::with_stack(field.schema(), stack::<64>()).next_datum(&mut default).unwrap();
        assert_eq!(default, [0; 0], "a default is one datum");
    }
}
