//! Avro IDL, through the `avdl` crate.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// The JSON of a protocol or schema or, for a file of bare declarations, a list of its types.
pub fn to_json(path: &Path, import_dirs: &[PathBuf]) -> Result<String, Error> {
    let (mut whole, mut types) = (avdl::Idl::new(), avdl::Idl2Schemata::new());
    for dir in import_dirs {
        whole.import_dir(dir);
        types.import_dir(dir);
    }
    let mut output = match (whole.convert(path), types.extract(path)) {
        (Ok(output), _) if output.json.get("protocol").is_some() => output.json,
        // A file's main schema need not use all the types that it declares.
        (_, Ok(output)) if !output.schemas.is_empty() => {
            output.schemas.into_iter().map(|named| named.schema).collect()
        }
        (Ok(output), _) => output.json,
        (Err(report), _) => return Err(located(path, &report)),
    };
    // `avdl` gives annotations in random order, and builds must repeat.
    output.sort_all_objects();
    Ok(format!("{output:#}"))
}

/// An error of `avdl` about the file `path`, as `file:line:column: cause`.
pub fn located(path: &Path, report: &miette::Report) -> Error {
    let causes: Vec<_> = report.chain().map(ToString::to_string).collect();
    let place = || {
        let span = report.source_code()?.read_span(report.labels()?.next()?.inner(), 0, 0).ok()?;
        Some(format!("{}:{}:{}", span.name()?, span.line() + 1, span.column() + 1))
    };
    let place = place().unwrap_or_else(|| path.display().to_string());
    Error::new(format!("{place}: {}", causes.join(": ")))
}

/// Every file that `path` may import, at any depth. `avdl` does not say which it read, so this
/// takes each quoted text that names a file.
pub fn imports(path: &Path, import_dirs: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = vec![path.to_owned()];
    let mut next = 0;
    while let Some(file) = files.get(next).cloned() {
        next += 1;
        let text = fs::read_to_string(&file).unwrap_or_default();
        let dirs = file.parent().into_iter().chain(import_dirs.iter().map(PathBuf::as_path));
        let names = text.split("import").skip(1).filter_map(|after| after.split('"').nth(1));
        for candidate in names.flat_map(|name| dirs.clone().map(move |dir| dir.join(name))) {
            let new =
                candidate.canonicalize().ok().filter(|it| it.is_file() && !files.contains(it));
            files.extend(new);
        }
    }
    files
}
