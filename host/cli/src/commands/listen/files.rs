//! A file that is readable whenever the program is stopped.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use avrolet::container::{Codec, Encoded, FileHeader, FileWriter};

/// How many bytes of records may wait for the timer.
const MAX_UNSAVED: usize = 1 << 20;

/// The records of one schema.
pub struct LiveFile {
    pub path: PathBuf,
    file: File,
    writer: FileWriter<WholeBlocks>,
    unsaved: usize,
    is_synced: bool,
}

impl LiveFile {
    /// Starts `NAME-1.avro` in `folder`, or the first such file that does not exist.
    pub fn create(folder: &Path, name: &str, schema: &[u8]) -> Result<Self> {
        // The name comes over the link.
        let safe = name.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
        let (stem, mut number) = (safe.take(100).collect::<String>(), 0);
        let (path, file) = loop {
            number += 1;
            let path = folder.join(format!("{stem}-{number}.avro"));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => break (path.clone(), file.with_context(|| cannot_write(&path))?),
            }
        };
        let sink = WholeBlocks { file: file.try_clone()?, len: 0, pending: Vec::new() };
        let writer = FileWriter::new(sink, FileHeader::new(schema, Codec::Null))?;
        let mut live = Self { path, file, writer, unsaved: 0, is_synced: false };
        live.save().map(|()| live)
    }

    pub fn append(&mut self, datum: &[u8]) -> Result<()> {
        self.writer.append(&Encoded::trusted(datum))?;
        (self.unsaved, self.is_synced) = (self.unsaved + datum.len().max(1), false);
        if self.unsaved < MAX_UNSAVED { Ok(()) } else { self.save() }
    }

    /// Puts all records on the disk.
    pub fn flush(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_synced, true) {
            return Ok(());
        }
        self.save()?;
        self.file.sync_data().with_context(|| cannot_write(&self.path))
    }

    fn save(&mut self) -> Result<()> {
        self.unsaved = 0;
        self.writer.flush().with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Writes only on `flush`, and in one call, so that the file ends with a whole block.
struct WholeBlocks {
    file: File,
    len: u64,
    pending: Vec<u8>,
}

impl Write for WholeBlocks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let pending = std::mem::take(&mut self.pending);
        // A full disk takes part of a block.
        self.file.write_all(&pending).inspect_err(|_| drop(self.file.set_len(self.len)))?;
        self.len += pending.len() as u64;
        Ok(())
    }
}
