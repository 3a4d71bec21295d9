//! Generates each version of the protocol apart, since their types have the same names.

use avrolet_build::{Builder, Error};

fn main() -> Result<(), Error> {
    Builder::new()
        .file_name("device.rs")
        .compile(&["../../boards/lm3s6965/schemas/device.avpr"])?;
    Builder::new().file_name("old.rs").compile(&["protocols/old.avpr"])?;
    Builder::new()
        .file_name("new.rs")
        .max_length("lab.Meter.rename.name", 16)
        .compile(&["protocols/new.avdl"])?;
    Builder::new().file_name("other.rs").compile(&[
        "protocols/awkward.avpr",
        "protocols/empty.avpr",
        "protocols/greeter.avdl",
    ])
}
