//! Java's RPC client and server. `avrolet.Rpc` in tests/java lists the commands.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

/// A JVM of its own, which ends when this is dropped.
pub struct JavaRpc {
    child: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl JavaRpc {
    /// Starts it, or else says that the test is skipped.
    pub fn start() -> Option<Self> {
        let mut command = crate::java::command("avrolet.Rpc")?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().expect("java starts");
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Some(Self { child, input, output: BufReader::new(output).lines() })
    }

    /// Runs one command, and gives its line of output.
    pub fn run(&mut self, command: &str) -> String {
        writeln!(self.input, "{command}").expect("Java reads commands");
        self.output.next().and_then(Result::ok).expect("Java answers")
    }
}

impl Drop for JavaRpc {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
