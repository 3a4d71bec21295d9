//! Generates a Rust type for each schema.

fn main() -> Result<(), avrolet_build::Error> {
    avrolet_build::Builder::new()
        .serde(cfg!(feature = "serde"))
        .defmt(cfg!(feature = "defmt"))
        .compile(&["schemas"])
}
