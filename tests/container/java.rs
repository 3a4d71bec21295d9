//! Files that cross with Java, and Apache Avro's own test files.

use std::fs;
use std::path::{Path, PathBuf};

use avrolet::Record;
use avrolet::container::compress::{Deflate, Null, Snappy, Stored};
use avrolet::container::{Codec, FileHeader, FileReader, FileWriter, Header};
use avrolet::schema::SchemaBuf;
use avrolet_test_support::{FileOptions, oracle, shared};
use sensors::{Imu, Sample};

use crate::{ON_DEVICE, SYNC, assert_all_read, device_file, host_file, host_read, imu_datums};

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("avro")
}

#[test]
fn java_reads_every_codec() {
    let Some(java) = oracle() else { return };
    let header = Header::of::<Imu>().with_metadata(&[("device", "A7")]).unwrap();
    let records = || (0..3000).map(Imu::sample);
    let from_device = [
        device_file(header, Null, 2048, records()),
        device_file(header, Stored, 70_000, records()),
        device_file(header, Deflate::new(&mut [0; 2048]), 2048, records()),
        device_file(header, Snappy::new(&mut [0; 2048]), 2048, records()),
        device_file(header, Snappy::new(&mut []), 2048, records()),
    ];
    let (path, device) = (scratch("for-java"), ("device".to_owned(), b"A7".to_vec()));
    let from_host = Codec::ALL.map(|codec| host_file(codec, 64_000, 0..3000));
    for file in from_device.iter().chain(&from_host) {
        fs::write(&path, file).unwrap();
        let read = java.read_file(&path, None).unwrap();
        assert!(read.datums == imu_datums(0..3000));
        assert_eq!(read.metadata.contains(&device), from_device.contains(file));
    }
}

#[test]
fn we_read_every_codec_of_java() {
    let Some(java) = oracle() else { return };
    let (path, datums) = (scratch("from-java"), imu_datums(0..3000));
    for codec in Codec::ALL {
        let options = FileOptions { codec: codec.name(), ..FileOptions::default() };
        java.write_file(&path, Imu::SCHEMA_TEXT, &datums, options).unwrap();
        let file = fs::read(&path).unwrap();
        assert_eq!(FileReader::new(&file[..]).unwrap().header().codec, codec);
        assert!(host_read(&file, Imu::SCHEMA, false).datums == datums, "{codec}");
        if ON_DEVICE.contains(&codec) {
            assert_all_read(&file, Imu::SCHEMA, 65_000, datums.clone());
        }
    }
}

#[test]
fn a_device_reads_a_calibration_file_with_a_newer_schema_and_large_blocks() {
    let Some(java) = oracle() else { return };
    let newer = r#"{"type": "record", "name": "Point", "doc": "Version 2", "fields": [
        {"name": "operator", "type": ["null", "string"]},
        {"name": "gain", "type": "float"},
        {"name": "history", "type": {"type": "array", "items": "double"}},
        {"name": "channel", "type": "int"}]}"#;
    let older = r#"{"type": "record", "name": "Point", "fields": [
        {"name": "channel", "type": "long"},
        {"name": "gain", "type": "double"},
        {"name": "unit", "type": "string", "default": "mV"}]}"#;
    let (path, schema) = (scratch("calibration"), SchemaBuf::parse(older).unwrap());
    let datums = java.random(newer, 4000, 1).unwrap();
    assert!(datums.concat().len() > 2 * 64_000);
    for (codec, buffer) in [("null", 512), ("deflate", 34 << 10)] {
        let options = FileOptions { codec, ..FileOptions::default() };
        java.write_file(&path, newer, &datums, options).unwrap();
        let expected = java.read_file(&path, Some(older)).unwrap().datums;
        assert_all_read(&fs::read(&path).unwrap(), schema.schema(), buffer, expected);
    }
}

#[test]
fn reads_the_conformance_files_as_java_does() {
    let (Some(java), Some(data)) = (oracle(), shared("conformance/data")) else { return };
    let names = "syncInMeta weather weather-deflate weather-snappy weather-sorted weather-zstd \
        schemas/simple/data schemas/withUnion/data";
    for name in names.split_whitespace() {
        let path = data.join(name).with_extension("avro");
        let (file, expected) = (fs::read(&path).unwrap(), java.read_file(&path, None).unwrap());
        let schema = SchemaBuf::parse(&expected.schema).unwrap();
        assert!(!expected.datums.is_empty());
        assert_eq!(host_read(&file, schema.schema(), false).datums, expected.datums, "{name}");
        if name != "weather-zstd" {
            assert_all_read(&file, schema.schema(), 33 << 10, expected.datums);
        }
    }
}

#[test]
fn reads_the_shared_container_cases() {
    let Some(path) = shared("cases.json") else { return };
    let cases: serde_json::Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let cases = cases["cases"].as_array().unwrap().iter().filter(|case| case["blocks"].is_string());
    assert!(cases.clone().count() >= 4);
    for case in cases {
        let text = case["writer"].to_string();
        let codec = Codec::from_name(case["codec"].as_str().unwrap_or("null").as_bytes()).unwrap();
        let header = FileHeader { sync: SYNC, ..FileHeader::new(&*text, codec) };
        let mut file = FileWriter::new(Vec::new(), header).unwrap().finish().unwrap();
        for word in case["blocks"].as_str().unwrap().split_whitespace() {
            file.extend(u8::from_str_radix(word, 16).map_or(SYNC.to_vec(), |byte| vec![byte]));
        }
        // The records are ints of one byte.
        let records = case["records"].as_array().unwrap().iter();
        let datums = records.map(|value| vec![2 * value.as_u64().unwrap() as u8]).collect();
        assert_all_read(&file, SchemaBuf::parse(text).unwrap().schema(), 64, datums);
    }
}

#[test]
fn reads_metadata_with_a_negative_count_and_no_codec() {
    let file =
        [b"Obj\x01\x01\x24\x16avro.schema\x0a\"int\"\0", &SYNC[..], &[2, 2, 14], &SYNC].concat();
    assert_all_read(&file, SchemaBuf::parse(r#""int""#).unwrap().schema(), 64, vec![vec![14]]);
}
