//! Generates a Rust type for each schema, and a plan with which `Env` reads its older form.

fn main() -> Result<(), avrolet_build::Error> {
    avrolet_build::Builder::new()
        .serde(cfg!(feature = "serde"))
        .defmt(cfg!(feature = "defmt"))
        .older(&["older/env.avsc"])
        .compatibility(avrolet_build::Mode::Backward)
        .compile(&["schemas"])
}
