//! Generated types, by their own code and through serde, against the streaming decoder.

use std::sync::LazyLock;

use avrolet::{Error, ErrorKind};
use avrolet_test_support::random::{Rng, Value};
use generated_tests::{Case, cases};

use crate::{datum, hit_limit};

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let is_empty = |text: &str| text.contains(r#""type":[]"#) || text.contains(r#""symbols":[]"#);
    cases().into_iter().filter(|case| !is_empty(case.text)).collect()
});

pub fn seed(rng: &mut Rng) -> [Vec<u8>; 2] {
    let index = rng.usize(..CASES.len());
    let value = Value::random(rng, CASES[index].schema);
    [(index as u16).to_le_bytes().into(), value.encode_in_blocks(rng)]
}

pub fn check([index, bytes]: [&[u8]; 2], _: &mut Rng) {
    let Some(&index) = index.first_chunk() else { return };
    let case = &CASES[usize::from(u16::from_le_bytes(index)) % CASES.len()];
    let streamed = datum::decode(case.schema, &[bytes]);
    if hit_limit(&streamed) {
        return;
    }
    let value = streamed.ok().filter(|(_, len)| *len == bytes.len()).map(|(value, _)| value);
    let generated = (case.generated)(bytes);
    match (&generated, value) {
        // A UUID or a decimal has several spellings, and a bounded map drops a repeated key.
        (Ok(ours), Some(value)) if *ours != value.encode() => {
            assert!(["uuid", "decimal", "map"].iter().any(|it| case.text.contains(it)));
            assert_eq!((case.generated)(ours).as_ref(), Ok(ours), "{}", case.name);
        }
        (Ok(_), Some(_)) | (Err(_), None) => {}
        (Ok(_), None) => panic!("{} accepts what the decoder refuses", case.name),
        (Err(error), Some(_)) => assert!(
            matches!(error.kind(), ErrorKind::Bound | ErrorKind::Range | ErrorKind::Logical),
            "{}: {error}",
            case.name
        ),
    }
    // A repeated key counts towards a map's bound, but not in heapless's `Deserialize`.
    let is_map_full =
        |error: &Error| error.kind() == ErrorKind::Bound && case.text.contains(r#""map""#);
    let deserialized = case.deserialized.filter(|_| !generated.as_ref().is_err_and(is_map_full));
    let generated = generated.ok();
    assert!(generated.as_ref().zip(case.max_size).is_none_or(|(it, most)| it.len() <= most));
    for through_serde in [Some(case.serialized), deserialized].into_iter().flatten() {
        let result = through_serde(bytes);
        assert!(hit_limit(&result) || result.ok() == generated, "serde, for {}", case.name);
    }
}
