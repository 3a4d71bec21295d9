//! The client of tests/java's `Oracle`: Apache Avro's Java library in one long-lived process.

use std::cmp::Ordering;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, OnceLock};

/// The oracle, which all tests of a process share. Without Java, says that the test is skipped.
pub fn oracle() -> Option<&'static Oracle> {
    static ORACLE: OnceLock<Oracle> = OnceLock::new();
    if let Some(oracle) = ORACLE.get() {
        return Some(oracle);
    }
    let mut command = crate::java::command("avrolet.Oracle")?;
    Some(ORACLE.get_or_init(|| {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Oracle(Mutex::new(Pipes::new(child.expect("cannot start java"))))
    }))
}

/// Java's answers. Schemas are JSON text, datums are encoded bytes, and an `Err` is the exception
/// that Java threw. Maps keep their order and floats their bits. Java ends when this process does.
pub struct Oracle(Mutex<Pipes>);

/// A container file, as Java reads it.
#[derive(Debug, Default)]
pub struct Container {
    /// The writer's schema, as it stands in the header.
    pub schema: String,
    /// Every entry of the header, in order.
    pub metadata: Vec<(String, Vec<u8>)>,
    /// Each record, encoded again.
    pub datums: Vec<Vec<u8>>,
}

/// Why Java stopped reading a file. Java takes some torn tails for the end, with no error.
pub struct ReadError {
    /// The exception.
    pub message: String,
    /// The records that came before it.
    pub datums: Vec<Vec<u8>>,
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "after {} records: {}", self.datums.len(), self.message)
    }
}

impl std::fmt::Debug for ReadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ReadError {}

/// How Java is to write a container file.
#[derive(Clone, Copy, Debug)]
pub struct FileOptions<'a> {
    /// `null`, `deflate`, `snappy`, `bzip2`, `xz` or `zstandard`.
    pub codec: &'a str,
    /// A block ends once it holds this many bytes. At least 32.
    pub block_size: usize,
    /// The user's entries in the header.
    pub metadata: &'a [(&'a str, &'a [u8])],
}

impl Default for FileOptions<'_> {
    fn default() -> Self {
        Self { codec: "null", block_size: 64_000, metadata: &[] }
    }
}

impl Oracle {
    /// The Parsing Canonical Form, or why the schema does not parse.
    pub fn canonical(&self, schema: &str) -> Result<String, String> {
        self.one("canonical", &[schema.as_bytes()]).map(text)
    }

    /// The CRC-64-AVRO fingerprint.
    pub fn fingerprint(&self, schema: &str) -> Result<u64, String> {
        let bytes = self.one("fingerprint", &[schema.as_bytes()])?;
        Ok(u64::from_le_bytes(bytes.try_into().expect("8 bytes")))
    }

    /// A datum in Avro's JSON encoding.
    pub fn to_json(&self, schema: &str, datum: &[u8]) -> Result<String, String> {
        self.one("to_json", &[schema.as_bytes(), datum]).map(text)
    }

    /// The datum for a value in Avro's JSON encoding.
    pub fn from_json(&self, schema: &str, json: &str) -> Result<Vec<u8>, String> {
        self.one("from_json", &[schema.as_bytes(), json.as_bytes()])
    }

    /// Decodes exactly one datum, and encodes it again.
    pub fn reencode(&self, schema: &str, datum: &[u8]) -> Result<Vec<u8>, String> {
        self.resolve(schema, schema, datum)
    }

    /// Reads a writer's datum with a reader's schema, and encodes it with the reader's.
    pub fn resolve(&self, writer: &str, reader: &str, datum: &[u8]) -> Result<Vec<u8>, String> {
        self.one("resolve", &[writer.as_bytes(), reader.as_bytes(), datum])
    }

    /// Each reason why the reader cannot read all that the writer may write.
    pub fn incompatibilities(&self, writer: &str, reader: &str) -> Result<Vec<String>, String> {
        let reasons = self.all("incompatibilities", &[writer.as_bytes(), reader.as_bytes()])?;
        Ok(reasons.into_iter().map(text).collect())
    }

    /// The sort order of two datums.
    pub fn compare(&self, schema: &str, a: &[u8], b: &[u8]) -> Result<Ordering, String> {
        Ok(number(self.one("compare", &[schema.as_bytes(), a, b])?).cmp(&0))
    }

    /// Datums from Java's `RandomData`.
    pub fn random(&self, schema: &str, count: usize, seed: u64) -> Result<Vec<Vec<u8>>, String> {
        let (count, seed) = (count.to_string(), seed.cast_signed().to_string());
        self.all("random", &[schema.as_bytes(), count.as_bytes(), seed.as_bytes()])
    }

    /// A datum in the single-object encoding.
    pub fn to_single_object(&self, schema: &str, datum: &[u8]) -> Result<Vec<u8>, String> {
        self.one("to_single_object", &[schema.as_bytes(), datum])
    }

    /// The datum in a single-object message, whose fingerprint must be the schema's.
    pub fn from_single_object(&self, schema: &str, message: &[u8]) -> Result<Vec<u8>, String> {
        self.one("from_single_object", &[schema.as_bytes(), message])
    }

    /// Reads a container file. With a `reader` schema, the datums are in that schema's encoding.
    pub fn read_file(&self, path: &Path, reader: Option<&str>) -> Result<Container, ReadError> {
        let mut request = vec![path.as_os_str().as_encoded_bytes()];
        request.extend(reader.map(str::as_bytes));
        let (reply, error) = self.call("read_file", &request);
        let mut parts = reply.into_iter();
        let mut file = Container::default();
        for _ in 0..parts.next().map_or(0, number) {
            let (key, value) = parts.next().map(text).zip(parts.next()).expect("a whole entry");
            if key == "avro.schema" {
                file.schema = text(value.clone());
            }
            file.metadata.push((key, value));
        }
        file.datums = parts.collect();
        match error {
            None => Ok(file),
            Some(message) => Err(ReadError { message, datums: file.datums }),
        }
    }

    /// Writes a container file.
    pub fn write_file(
        &self,
        path: &Path,
        schema: &str,
        datums: &[impl AsRef<[u8]>],
        options: FileOptions<'_>,
    ) -> Result<(), String> {
        let numbers = [options.block_size, options.metadata.len()].map(|n| n.to_string());
        let path = path.as_os_str().as_encoded_bytes();
        let mut request = vec![schema.as_bytes(), path, options.codec.as_bytes()];
        request.extend(numbers.iter().map(String::as_bytes));
        request.extend(options.metadata.iter().flat_map(|(key, value)| [key.as_bytes(), value]));
        request.extend(datums.iter().map(AsRef::as_ref));
        self.all("write_file", &request).map(drop)
    }

    /// Runs a command of avro-tools, named by its class (`DataFileReadTool`), and gives its output.
    pub fn tool(&self, class: &str, args: &[&str], stdin: &[u8]) -> Result<Vec<u8>, String> {
        let mut request = vec![class.as_bytes(), stdin];
        request.extend(args.iter().map(|arg| arg.as_bytes()));
        self.one("tool", &request)
    }

    fn one(&self, name: &str, args: &[&[u8]]) -> Result<Vec<u8>, String> {
        Ok(self.all(name, args)?.pop().expect("one result"))
    }

    fn all(&self, name: &str, args: &[&[u8]]) -> Result<Vec<Vec<u8>>, String> {
        let (reply, error) = self.call(name, args);
        error.map_or(Ok(reply), Err)
    }

    fn call(&self, name: &str, args: &[&[u8]]) -> (Vec<Vec<u8>>, Option<String>) {
        let reply = self.0.lock().expect("the oracle has died").exchange(name, args);
        let mut reply = reply.expect("the oracle has died");
        let error = reply.pop().map(text).filter(|error| !error.is_empty());
        (reply, error)
    }
}

struct Pipes {
    requests: BufWriter<ChildStdin>,
    replies: BufReader<ChildStdout>,
}

impl Pipes {
    fn new(child: Child) -> Self {
        let requests = BufWriter::new(child.stdin.expect("piped"));
        Self { requests, replies: BufReader::with_capacity(1 << 16, child.stdout.expect("piped")) }
    }

    /// Message.java describes the format.
    fn exchange(&mut self, name: &str, args: &[&[u8]]) -> io::Result<Vec<Vec<u8>>> {
        self.requests.write_all(&(args.len() as u32 + 1).to_be_bytes())?;
        for part in [name.as_bytes()].iter().chain(args) {
            self.requests.write_all(&(part.len() as u32).to_be_bytes())?;
            self.requests.write_all(part)?;
        }
        self.requests.flush()?;
        (0..self.length()?)
            .map(|_| {
                let mut part = vec![0; self.length()?];
                self.replies.read_exact(&mut part).map(|()| part)
            })
            .collect()
    }

    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.replies.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes) as usize)
    }
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).into_owned()
}

fn number(bytes: Vec<u8>) -> i64 {
    text(bytes).parse().expect("a number")
}
