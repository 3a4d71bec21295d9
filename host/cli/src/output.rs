//! Where results go. A file appears whole or not at all, and never in place of an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use tempfile::NamedTempFile;

use crate::input::is_dash;

/// Standard output, or a file that takes its place only at [`commit`](Self::commit).
pub struct Output {
    name: String,
    sink: BufWriter<Box<dyn Write>>,
    /// The hidden file that is being written, and the path that it will get.
    draft: Option<(NamedTempFile, PathBuf)>,
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Self {
        Self::new("standard output".into(), Box::new(io::stdout().lock()), None)
    }

    /// Starts the file `path`, or standard output for `-`. It must be none of the `inputs`.
    pub fn create(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Self> {
        let written = regular_file(path, Handle::stdout);
        for input in inputs.iter().map(AsRef::as_ref).filter(|_| written.is_some()) {
            ensure!(
                regular_file(input, Handle::stdin) != written,
                "{}: this input is also the output; write to another file",
                crate::input::name(input)
            );
        }
        if is_dash(path) {
            return Ok(Self::stdout());
        }
        Self::file(path).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Writes a whole small file.
    pub fn save(path: &Path, inputs: &[impl AsRef<Path>], content: &[u8]) -> Result<()> {
        let mut output = Self::create(path, inputs)?;
        output.write_all(content)?;
        output.commit()
    }

    fn file(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            // A device or a pipe is written to, not replaced.
            return Ok(Self::new(name, Box::new(File::options().write(true).open(path)?), None));
        }
        // A link stays, and the file that it points to is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let draft = tempfile::Builder::new()
            .prefix(".avrolet-")
            .make_in(path.parent().context("it names no file")?, |path| File::create_new(path))?;
        if let Some(old) = old {
            ensure!(!old.permissions().readonly(), "it is read-only");
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self::new(name, Box::new(draft.as_file().try_clone()?), Some((draft, path))))
    }

    fn new(name: String, sink: Box<dyn Write>, draft: Option<(NamedTempFile, PathBuf)>) -> Self {
        Self { name, sink: BufWriter::with_capacity(1 << 16, sink), draft }
    }

    /// Finishes the output. A file is on the disk before it replaces an older one.
    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        let Some((draft, path)) = self.draft.take() else { return Ok(()) };
        let saved = draft.as_file().sync_all().and_then(|()| Ok(draft.persist(path)?));
        saved.map(drop).with_context(|| format!("cannot write {}", self.name))
    }

    /// Finishes an output that is sound, but lacks records unless `reading` is `Ok`.
    ///
    /// Such a part is worth having, but does not replace a file.
    pub fn commit_after(self, reading: Result<()>) -> Result<()> {
        if reading.is_err() && self.draft.as_ref().is_some_and(|(_, path)| path.exists()) {
            crate::report::note(format_args!("{} is left as it was", self.name));
            return reading;
        }
        self.commit().and(reading)
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), WriteError(format!("cannot write {}: {error}", self.name)))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush().map_err(|error| self.named(error))
    }
}

#[derive(Debug)]
struct WriteError(String);

impl std::fmt::Display for WriteError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WriteError {}

/// If an [`Output`] could not be written, the kind of failure. Such an error ends a command.
pub fn write_failure(error: &anyhow::Error) -> Option<io::ErrorKind> {
    let causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    let mut ours = causes.filter(|io| io.get_ref().is_some_and(|inner| inner.is::<WriteError>()));
    ours.next().map(io::Error::kind)
}

/// The identity of a file that can be destroyed, which a terminal or a pipe cannot.
fn regular_file(path: &Path, dash: fn() -> io::Result<Handle>) -> Option<Handle> {
    if is_dash(path) {
        dash().ok().filter(|handle| handle.as_file().metadata().is_ok_and(|meta| meta.is_file()))
    } else {
        path.is_file().then(|| Handle::from_path(path).ok())?
    }
}
