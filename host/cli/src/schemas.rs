//! Schemas from the command line: inline, or in `.avsc` and `.avdl` files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use avrolet::schema::SchemaBuf;
use avrolet::schema::json::Json;
use serde_json::Value;

use crate::json::Layout;
use crate::{input, report};

/// A schema, with its text as a file's header holds it.
pub struct Loaded {
    /// The table.
    pub table: SchemaBuf,
    /// Compact JSON, with no comments.
    pub text: Vec<u8>,
}

impl Loaded {
    /// Parses a text that errors call `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let table = SchemaBuf::parse(text);
        let table = table.map_err(|error| anyhow!("{}", error.in_file(name, text.as_bytes())))?;
        Ok(Self { table, text: avrolet_build::Source::new(name, text).schema_text()?.into() })
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&input::name(path), &read_json(path)?)
    }

    /// The schema in the `file`, or else the `inline` one, if either is given.
    pub fn either(file: Option<&Path>, inline: Option<&str>) -> Result<Option<Self>> {
        let inline = || inline.map(|text| Self::parse("the inline schema", text));
        file.map(Self::read).or_else(inline).transpose()
    }
}

/// `--schema` or `--schema-file`.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct SchemaArgs {
    /// The schema, as JSON
    #[arg(long, value_name = "JSON")]
    schema: Option<String>,
    /// The schema, in an .avsc or .avdl file
    #[arg(long, value_name = "FILE")]
    pub schema_file: Option<PathBuf>,
}

impl SchemaArgs {
    /// Reads and parses the schema.
    pub fn load(&self) -> Result<Loaded> {
        Loaded::either(self.schema_file.as_deref(), self.schema.as_deref())?.context("no schema")
    }
}

/// The JSON of a schema or protocol file. IDL is translated.
pub fn read_json(path: &Path) -> Result<String> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("avdl")) {
        return Ok(format!("{:#}", Idl::new(path, &[])?.to_json()?));
    }
    input::read_text(path)
}

/// A schema's JSON, laid out as avro-tools does.
pub fn pretty(text: &[u8]) -> Result<Vec<u8>> {
    let json =
        Json::parse(text).map_err(|(_, at)| anyhow!("the schema is not JSON at byte {at}"))?;
    let mut out = Vec::new();
    Layout::new(true).reformat(json, &mut out);
    Ok(out)
}

/// An IDL file, or standard input for `-`, and where its imports are looked for.
pub struct Idl<'a> {
    path: &'a Path,
    import_dirs: &'a [PathBuf],
    /// Standard input, if that is the source. `avdl` keeps such a text for good.
    piped: Option<&'static str>,
}

impl<'a> Idl<'a> {
    /// Imports are looked for beside the file first.
    pub fn new(path: &'a Path, import_dirs: &'a [PathBuf]) -> Result<Self> {
        let piped = input::is_dash(path).then(|| input::read_text(path)).transpose()?;
        Ok(Self { path, import_dirs, piped: piped.map(|text| &*text.leak()) })
    }

    /// The protocol, the main schema or, for a file of bare declarations, a list of its types.
    pub fn to_json(&self) -> Result<Value> {
        let mut idl = avdl::Idl::new();
        self.import_dirs.iter().fold(&mut idl, |idl, dir| idl.import_dir(dir));
        let output = match self.piped {
            Some(text) => idl.convert_str_named(text, "standard input"),
            None => idl.convert(self.path),
        };
        self.finish(output.map(|mut output| {
            unify_docs(&mut output.json);
            (output.json, output.warnings)
        }))
        .or_else(|error| {
            let types = self.named_types().ok().filter(|types| !types.is_empty()).ok_or(error)?;
            Ok(types.into_iter().map(|named| named.schema).collect())
        })
    }

    /// Each named type, as a schema that stands alone.
    pub fn named_types(&self) -> Result<Vec<avdl::NamedSchema>> {
        let mut idl = avdl::Idl2Schemata::new();
        self.import_dirs.iter().fold(&mut idl, |idl, dir| idl.import_dir(dir));
        let output = match self.piped {
            Some(text) => idl.extract_str_named(text, "standard input"),
            None => idl.extract(self.path),
        };
        self.finish(output.map(|mut output| {
            output.schemas.iter_mut().for_each(|named| unify_docs(&mut named.schema));
            (output.schemas, output.warnings)
        }))
    }

    fn finish<T>(&self, output: miette::Result<(T, Vec<miette::Report>)>) -> Result<T> {
        let (result, warnings) = output.map_err(|it| avrolet_build::idl_error(self.path, &it))?;
        for warning in warnings {
            report::note(format_args!(
                "warning: {}",
                avrolet_build::idl_error(self.path, &warning)
            ));
        }
        Ok(result)
    }
}

/// A comment's lines end in whatever the editor chose, which is not part of the schema.
fn unify_docs(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(unify_docs),
        Value::Object(members) => {
            for (key, value) in members.iter_mut().filter(|(key, _)| *key != "default") {
                match value {
                    Value::String(doc) if key == "doc" => *doc = doc.replace("\r\n", "\n"),
                    value => unify_docs(value),
                }
            }
        }
        _ => {}
    }
}
