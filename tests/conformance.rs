//! Apache Avro's public schemas, and datums of kinds that have broken other libraries.

use std::fs;

use avrolet::resolve::PlanBuf;
use avrolet::schema::SchemaBuf;
use avrolet::stream::Scanner;
use avrolet_test_support::{oracle, shared};
use serde_json::Value;

#[test]
fn canonical_forms_and_fingerprints_are_apaches() {
    let Some(path) = shared("conformance/data/schema-tests.txt") else { return };
    let text = fs::read_to_string(path).unwrap();
    let (mut lines, mut table, mut checked) = (text.lines(), None, [0, 0]);
    while let Some(line) = lines.next() {
        match line.trim_end().split_once(' ').unwrap_or((line, "")) {
            ("<<INPUT", "") => {
                let input: String = lines.by_ref().take_while(|line| *line != "INPUT").collect();
                table = Some(SchemaBuf::parse(input).unwrap());
            }
            ("<<INPUT", input) => table = Some(SchemaBuf::parse(input).unwrap()),
            ("<<canonical", form) => {
                assert_eq!(table.as_ref().unwrap().canonical(), form);
                checked[0] += 1;
            }
            ("<<fingerprint", number) => {
                assert_eq!(table.as_ref().unwrap().fingerprint().cast_signed().to_string(), number);
                checked[1] += 1;
            }
            _ => {}
        }
    }
    assert_eq!(checked, [34, 26]);
}

#[test]
fn apaches_schemas_and_protocols_parse() {
    let Some(root) = shared("conformance") else { return };
    let mut parsed = 0;
    for entry in ["schemas", "idl/output"].iter().flat_map(|it| root.join(it).read_dir().unwrap()) {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|it| it == "avsc" || it == "avpr") {
            let text = fs::read(&path).unwrap();
            let result = SchemaBuf::parse_all(&[&text]);
            let (table, _) =
                result.unwrap_or_else(|it| panic!("{}", it.in_file(path.display(), &text)));
            table.schema().validate().unwrap();
            parsed += 1;
        }
    }
    assert_eq!(parsed, 28);
}

/// Java turns the result into Avro's JSON encoding, in which the cases give it.
#[test]
fn the_datum_cases_are_right() {
    let (Some(path), Some(java)) = (shared("cases.json"), oracle()) else { return };
    let cases: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let mut checked = 0;
    for case in cases["cases"].as_array().unwrap() {
        let Some(hex) = case["datum"].as_str() else { continue };
        let datum: Vec<u8> = hex.split(' ').map(|it| u8::from_str_radix(it, 16).unwrap()).collect();
        let reader_text = case.get("reader").unwrap_or(&case["writer"]).to_string();
        let writer = SchemaBuf::parse_writer(case["writer"].to_string()).unwrap();
        let reader = SchemaBuf::parse(&reader_text).unwrap();
        let (writer, reader) = (writer.schema(), reader.schema());
        match (PlanBuf::new(writer, reader), case["error"].as_str()) {
            (Ok(plan), None) => {
                let mut buffer = [0; 128];
                let read = plan.plan().rewrite(&datum, &mut buffer).unwrap();
                assert_eq!(Scanner::new(reader).next_datum(&mut &*read), Ok(read));
                let json: Value =
                    serde_json::from_str(&java.to_json(&reader_text, read).unwrap()).unwrap();
                assert_eq!(json, case["records"][0], "{}", case["name"]);
            }
            (Err(error), Some(word)) => {
                assert!(error.explain(writer, reader).to_string().contains(word))
            }
            (result, _) => panic!("{}: {result:?}", case["name"]),
        }
        checked += 1;
    }
    assert_eq!(checked, 9);
}
