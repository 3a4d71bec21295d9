//! The oracle gives the answers that the specification states.

use std::cmp::Ordering;
use std::path::Path;

use avrolet_test_support::{FileOptions, oracle};

const INT: &str = r#""int""#;

#[test]
fn schemas() {
    let Some(java) = oracle() else { return };
    assert_eq!(java.canonical(r#"{"type": "int"}"#).unwrap(), INT);
    assert_eq!(java.fingerprint(INT), Ok(0x7275_d51a_3f39_5c8f));
    assert!(java.canonical(r#"["int","int"]"#).unwrap_err().contains("Duplicate in union"));
    assert_eq!(java.incompatibilities(INT, r#""long""#).unwrap().len(), 0);
    assert_eq!(java.incompatibilities(r#""long""#, INT).unwrap().len(), 1);
}

#[test]
fn datums() {
    let Some(java) = oracle() else { return };
    assert_eq!(java.to_json(r#"["null","int"]"#, &[2, 3]).unwrap(), r#"{"int":-2}"#);
    assert_eq!(java.from_json(INT, "64").unwrap(), [0x80, 1]);
    assert_eq!(java.resolve(INT, r#""float""#, &[2]).unwrap(), 1f32.to_le_bytes());
    assert!(java.reencode(INT, &[2, 2]).is_err());
    assert_eq!(java.compare(INT, &[1], &[0]), Ok(Ordering::Less));
    let message = java.to_single_object(INT, &[2]).unwrap();
    assert_eq!(message, [0xc3, 1, 0x8f, 0x5c, 0x39, 0x3f, 0x1a, 0xd5, 0x75, 0x72, 2]);
    assert_eq!(java.from_single_object(INT, &message).unwrap(), [2]);
    assert!(java.from_single_object(r#""long""#, &message).is_err());
}

#[test]
fn maps_keep_their_order_and_floats_their_bits() {
    let Some(java) = oracle() else { return };
    let schema = r#"{"type":"map","values":{"type":"array","items":"float"}}"#;
    let datum = [4, 2, b'z', 2, 0x23, 1, 0xc0, 0xff, 0, 2, b'a', 0, 0];
    assert_eq!(java.reencode(schema, &datum).unwrap(), datum);
}

#[test]
fn files_in_every_codec() {
    let Some(java) = oracle() else { return };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("oracle.avro");
    let datums = java.random(INT, 100, 1).unwrap();
    for codec in ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"] {
        let options = FileOptions { codec, block_size: 64, metadata: &[("k", b"\xff")] };
        java.write_file(&path, INT, &datums, options).unwrap();
        let file = java.read_file(&path, None).unwrap();
        assert_eq!((file.schema.as_str(), &file.datums), (INT, &datums));
        assert!(file.metadata.contains(&("k".into(), vec![0xff])));
        assert!(file.metadata.contains(&("avro.codec".into(), codec.into())));
    }
    assert_eq!(java.read_file(&path, Some(r#""double""#)).unwrap().datums[0].len(), 8);
    assert_eq!(java.tool("RecordCountTool", &[path.to_str().unwrap()], b"").unwrap(), b"100\n");

    let mut bytes = std::fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&path, bytes).unwrap();
    let error = java.read_file(&path, None).unwrap_err();
    assert!(!error.datums.is_empty() && datums.starts_with(&error.datums), "{error}");
}
