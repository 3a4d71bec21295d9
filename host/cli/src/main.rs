//! The `avrolet` command.

fn main() -> std::process::ExitCode {
    avrolet_cli::main(std::env::args_os())
}
