//! Older schemas: checking the new ones against them, and planning how to read their data.

use std::path::PathBuf;

use avrolet::Schema;
use avrolet::resolve::PlanBuf;
use avrolet::resolve::compat::{self, Mode};
use avrolet::schema::{Document, SchemaBuf};

use crate::Error;
use crate::source::{Notes, Source};
use crate::tables::Tables;
use crate::text::Printer;

/// A schema that a type can read.
pub struct Version {
    pub digest: u64,
    pub fingerprint: Option<u64>,
    /// `None` for the type's own schema.
    pub plan: Option<PlanBuf>,
}

/// An outermost type of an older set of files.
struct Old {
    path: PathBuf,
    text: String,
    table: SchemaBuf,
}

/// Gives each type in `tables` its versions. `history` runs from the oldest to the latest.
pub fn add(
    tables: &mut Tables,
    history: &[Vec<Source>],
    mode: Option<Mode>,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    if mode.is_some() && history.is_empty() {
        return Err(Error::new("`compatibility` has nothing to check against: call `older` too"));
    }
    let mut olds = Vec::new();
    for sources in history {
        let (kept, dropped): (Vec<_>, Vec<_>) = outermost(sources)?.into_iter().partition(|old| {
            tables.entries.iter().flatten().any(|new| succeeds(tables.schema(new), old))
        });
        let lost = dropped.iter().map(|old| {
            let name = old.table.schema().name();
            Error::in_file(&old.path, format!("no current type has the name or alias {name}"))
        });
        match lost.clone().next() {
            Some(error) if kept.is_empty() => return Err(error),
            _ => warnings.extend(lost.map(|error| error.to_string())),
        }
        olds.extend(kept);
    }
    for entry in tables.entries.iter_mut().flatten() {
        let new = tables.tables[entry.table].schema().node(entry.node);
        let olds: Vec<_> = olds.iter().filter(|old| succeeds(new, old)).collect();
        if !olds.is_empty() {
            mode.map_or(Ok(()), |mode| check(&olds, new, mode))?;
            let own =
                Version { digest: entry.digest, fingerprint: Some(entry.fingerprint), plan: None };
            entry.versions = versions(own, &olds, new, mode, warnings)?;
        }
    }
    Ok(())
}

fn outermost(sources: &[Source]) -> Result<Vec<Old>, Error> {
    let (table, places) = Source::parse_all(sources)?;
    let notes = Notes::new(sources, places);
    let mut olds = Vec::new();
    for (document, source) in table.documents().iter().zip(sources) {
        let roots: Vec<_> = match document {
            Document::Schema(schema) if schema.branches().len() > 0 => schema.branches().collect(),
            Document::Schema(schema) => vec![schema],
            Document::Protocol(protocol) => protocol.types().collect(),
        };
        for root in roots {
            let text = Printer::new(&notes, false).print(root);
            let table = SchemaBuf::parse(&text).map_err(|it| Error::in_file(source.path(), it))?;
            olds.push(Old { path: source.path().to_owned(), text, table });
        }
    }
    Ok(olds)
}

fn succeeds(new: Schema<'_>, old: &Old) -> bool {
    let name = old.table.schema().name();
    new.kind().is_named() && (new.name() == name || new.aliases().any(|alias| alias == name))
}

fn check(olds: &[&Old], new: Schema<'_>, mode: Mode) -> Result<(), Error> {
    let schemas: Vec<_> = olds.iter().map(|old| old.table.schema()).collect();
    let mut findings = Vec::new();
    compat::check(&schemas, new, mode, &mut vec![0; compat::MAX_SCRATCH], |finding| {
        findings.push(format!("\n{}: {finding}", olds[finding.old].path.display()));
    })
    .map_err(Error::new)?;
    if findings.is_empty() {
        return Ok(());
    }
    let (name, findings) = (new.name(), findings.concat());
    Err(Error::new(format!("{name} breaks {} compatibility:{findings}", mode.name())))
}

fn versions(
    own: Version,
    olds: &[&Old],
    new: Schema<'_>,
    mode: Option<Mode>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Version>, Error> {
    let (mut versions, mut unsafe_fingerprints) = (vec![own], Vec::new());
    for old in olds.iter().rev() {
        let (digest, fingerprint) = (old.table.digest(), old.table.fingerprint());
        if versions.iter().any(|version| version.digest == digest) {
            continue;
        }
        // A writer's table needs no defaults or aliases, and is smaller without.
        let writer = SchemaBuf::parse_writer(&old.text).map_err(Error::new)?;
        let say = |what: &str, why: &dyn std::fmt::Display| {
            Error::in_file(&old.path, format!("{} {what}: {why}", new.name()))
        };
        let before = warnings.len();
        match PlanBuf::new(writer.schema(), new) {
            Ok(plan) => {
                warnings.extend(plan.plan().mismatches().map(|mismatch| {
                    let why = mismatch.explain(writer.schema(), new);
                    say("cannot read all data of this schema", &why).to_string()
                }));
                versions.push(Version { digest, fingerprint: Some(fingerprint), plan: Some(plan) });
            }
            Err(error) => {
                let error = say("cannot read this schema", &error.explain(writer.schema(), new));
                // With a mode, the check has passed, and so allows this.
                mode.ok_or(error.clone())?;
                warnings.push(error.to_string());
            }
        }
        unsafe_fingerprints.extend((warnings.len() > before).then_some((fingerprint, digest)));
    }
    for (fingerprint, digest) in unsafe_fingerprints {
        let shares = |version: &Version| version.fingerprint == Some(fingerprint);
        if versions.iter().any(|version| shares(version) && version.digest != digest) {
            versions.iter_mut().filter(|it| shares(it)).for_each(|it| it.fingerprint = None);
            warnings.push(format!(
                "two versions of {} differ only in logical types, so neither is found by its \
                 fingerprint: use the digest",
                new.name()
            ));
        }
    }
    Ok(versions)
}
