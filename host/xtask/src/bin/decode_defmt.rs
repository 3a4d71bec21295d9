//! `decode-defmt ELF LOG` prints the messages in a firmware's raw defmt output, one a line.

use anyhow::{Context, Result, bail};
use defmt_decoder::{DecodeError, Table};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [elf, log] = &args[..] else { bail!("usage: decode-defmt ELF LOG") };
    let table = Table::parse(&std::fs::read(elf)?)?.context("the firmware has no defmt table")?;
    let mut decoder = table.new_stream_decoder();
    decoder.received(&std::fs::read(log)?);
    loop {
        match decoder.decode() {
            Ok(frame) => println!("{}", frame.display_message()),
            Err(DecodeError::UnexpectedEof) => return Ok(()),
            Err(DecodeError::Malformed) => bail!("{log} holds a malformed defmt frame"),
        }
    }
}
