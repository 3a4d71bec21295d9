//! Where the records go: a file for each schema, or JSON lines.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use avrolet::link::Message;

use super::files::LiveFile;
use super::status::Status;
use crate::json::{Printer, Style, put_string};
use crate::limits::Limits;
use crate::output::Output;
use crate::tree::Tree;

pub enum Target {
    Folder(PathBuf),
    Json { out: Output, style: Style, tagged: bool, line: Vec<u8> },
}

pub struct Store {
    target: Target,
    limits: Limits,
    /// The digest that each id has at present.
    ids: HashMap<u8, u64>,
    schemas: HashMap<u64, Known>,
}

/// A schema's text, and what is made of it when its first record comes.
struct Known {
    text: Vec<u8>,
    file: Option<LiveFile>,
    tree: Option<Tree>,
}

impl Store {
    pub fn new(target: Target, limits: Limits) -> Self {
        Self { target, limits, ids: HashMap::new(), schemas: HashMap::new() }
    }

    /// Takes a schema, and closes the file of one that it replaces.
    pub fn learn(&mut self, id: u8, digest: u64, text: &[u8]) -> Result<()> {
        self.schemas.entry(digest).or_insert(Known { text: text.into(), file: None, tree: None });
        let old = self.ids.insert(id, digest).filter(|old| self.ids.values().all(|it| it != old));
        let file = old.and_then(|old| self.schemas.remove(&old)?.file);
        file.map_or(Ok(()), |mut file| file.flush())
    }

    /// Takes a record that a scanner has checked. The inner error is about this record alone.
    pub fn put(&mut self, message: Message<'_>, status: &Status) -> Result<Result<()>> {
        let Message { schema, mut datum, .. } = message;
        let known = self.schemas.get_mut(&message.digest).context("a record has no schema")?;
        match &mut self.target {
            Target::Folder(folder) => {
                let file = match &mut known.file {
                    Some(file) => file,
                    none => {
                        let file = LiveFile::create(folder, schema.short_name(), &known.text)?;
                        status.note(format_args!(
                            "{} goes to {}",
                            schema.name(),
                            file.path.display()
                        ));
                        none.insert(file)
                    }
                };
                file.append(datum)?;
            }
            Target::Json { out, style, tagged, line } => {
                line.clear();
                if *tagged {
                    line.push(b'{');
                    put_string(line, schema.name().as_bytes());
                    line.push(b':');
                }
                let tree = known.tree.get_or_insert_with(|| Tree::new(schema));
                if let Err(error) = Printer::new(tree, *style, self.limits).line(&mut datum, line) {
                    return Ok(Err(error));
                }
                if *tagged {
                    line.insert(line.len() - 1, b'}');
                }
                out.write_all(line)?;
            }
        }
        Ok(Ok(()))
    }

    /// Shows the lines so far.
    pub fn show(&mut self) -> Result<()> {
        match &mut self.target {
            Target::Json { out, .. } => Ok(out.flush()?),
            Target::Folder(_) => Ok(()),
        }
    }

    /// Saves every file that can be saved.
    pub fn flush(&mut self) -> Result<()> {
        let files = self.schemas.values_mut().filter_map(|known| known.file.as_mut());
        let saved: Vec<_> = files.map(LiveFile::flush).collect();
        saved.into_iter().chain([self.show()]).collect()
    }
}
