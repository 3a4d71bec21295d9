//! Short inputs that ask for endless time or memory. The command's tests use them too.

use avrolet::ErrorKind;
use avrolet::container::{Codec, Fault, FileHeader, FileWriter, MAGIC};
use avrolet_test_support::random::Value;

const MOST: i64 = i32::MAX as i64;

pub const NULLS: &str = r#"{"type":"array","items":"null"}"#;
pub const LIST: &str =
    r#"{"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]}]}"#;
pub const ITSELF: &str = r#"{"type":"record","name":"R","fields":[{"name":"r","type":"R"}]}"#;

pub fn longs(values: &[i64]) -> Vec<u8> {
    values.iter().flat_map(|&value| Value::Long(value).encode()).collect()
}

/// A datum of [`LIST`].
pub fn list(depth: usize) -> Vec<u8> {
    [vec![2; depth - 1], vec![0]].concat()
}

/// Records of two records, and so on: a value has 2^`levels` nulls and no bytes.
pub fn doubling(levels: usize) -> String {
    let pair = |(inner, name): (String, String), level| {
        let fields = format!(r#"[{{"name":"a","type":{inner}}},{{"name":"b","type":"{name}"}}]"#);
        (format!(r#"{{"type":"record","name":"D{level}","fields":{fields}}}"#), format!("D{level}"))
    };
    (0..levels).fold((r#""null""#.into(), "null".into()), pair).0
}

/// Arrays of arrays.
pub fn nested(levels: usize) -> String {
    format!(r#"{}"int"{}"#, r#"{"type":"array","items":"#.repeat(levels), "}".repeat(levels))
}

/// A schema, a datum, and why that is refused.
pub fn datums() -> Vec<(String, Vec<u8>, ErrorKind)> {
    let of = |kind: &str, key: &str| format!(r#"{{"type":"{kind}","{key}":"long"}}"#);
    let fixed = format!(r#"{{"type":"fixed","name":"F","size":{}}}"#, MOST - 8);
    vec![
        (r#""bytes""#.into(), longs(&[MOST, 1]), ErrorKind::Truncated),
        (r#""string""#.into(), longs(&[i64::MAX, 1]), ErrorKind::Length),
        (fixed, longs(&[1]), ErrorKind::Truncated),
        (of("array", "items"), longs(&[MOST, 1]), ErrorKind::Truncated),
        (of("map", "values"), longs(&[i64::MIN, 1]), ErrorKind::Length),
        (NULLS.into(), longs(&[MOST, 0]), ErrorKind::TooManyEmpty),
        (NULLS.into(), longs(&[1 << 19; 2000]), ErrorKind::TooManyEmpty),
        (doubling(40), vec![], ErrorKind::TooManyEmpty),
        (LIST.into(), list(100_000), ErrorKind::TooDeep),
        (ITSELF.into(), vec![], ErrorKind::TooDeep),
    ]
}

/// A file whose blocks each have this count and this data.
pub fn file(schema: &str, codec: Codec, blocks: usize, count: usize, plain: &[u8]) -> Vec<u8> {
    let mut writer = FileWriter::new(Vec::new(), FileHeader::new(schema, codec)).unwrap().level(1);
    (0..blocks).for_each(|_| writer.append_block(count, plain).unwrap());
    writer.finish().unwrap()
}

/// A file of one `bytes` that is a little over 1 MiB, and compresses to almost nothing.
pub fn inflating(codec: Codec) -> Vec<u8> {
    file(r#""bytes""#, codec, 1, 1, &Value::Bytes(vec![0; 1 << 20]).encode())
}

/// A file, and why it is refused.
pub fn files() -> Vec<(Vec<u8>, Fault)> {
    let header = file(r#""int""#, Codec::Null, 0, 0, &[]);
    vec![
        ([&MAGIC[..], &longs(&[MOST, MOST])].concat(), Fault::TornHeader),
        ([&MAGIC[..], &longs(&[1, i64::MAX])].concat(), Fault::Header),
        ([&header[..], &longs(&[1, MOST])].concat(), Fault::BlockLimit),
        ([&header[..], &longs(&[i64::MAX, 1])].concat(), Fault::Framing),
        (file(r#""null""#, Codec::Null, 1, MOST as usize, &[]), Fault::CountLimit),
        // Each of these blocks is within the limit.
        (file(r#""null""#, Codec::Null, 1000, 1 << 24, &[]), Fault::CountLimit),
    ]
}
