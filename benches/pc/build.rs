//! Generates the untuned workloads.

fn main() -> Result<(), avrolet_build::Error> {
    avrolet_build::Builder::new().serde(true).compile(&["../../boards/bench/schemas"])
}
