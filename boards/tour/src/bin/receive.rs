//! Decodes the record of `send` from a file on the host, 64 bytes at a time, and checks each value.
#![no_std]
#![no_main]

use avrolet::Record;
use avrolet::stream::{Decoder, Event};
use semihosting::fs::File;
use semihosting::io::Read;
use tour::capture::{self, BUFFER, IMAGE_BYTES, LINE, LINES, SAMPLES};
use tour::tour::Capture;
use tour::{ensure, entry, exit};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(2)
}

#[entry]
fn main() -> ! {
    exit(receive().is_none().into())
}

fn receive() -> Option<()> {
    let mut file = File::open(c"target/demo/capture.received").ok()?;
    let mut image = (0..IMAGE_BYTES).map(capture::image_byte);
    let mut samples = (0..SAMPLES).map(capture::sample);
    let mut log = (0..LINES).flat_map(|_| LINE.chars());
    let (mut decoder, mut buffer) = (Decoder::new(Capture::SCHEMA), [0; BUFFER]);
    while let len @ 1.. = file.read(&mut buffer).ok()? {
        let mut input = buffer.get(..len)?;
        while let Some(event) = decoder.next(&mut input).ok()? {
            ensure(match event {
                Event::Bytes(chunk) => chunk.data.iter().all(|&byte| image.next() == Some(byte)),
                Event::Int(sample) => samples.next() == Some(sample),
                Event::String(text) => text.as_str().chars().all(|it| log.next() == Some(it)),
                _ => true,
            })?;
        }
    }
    decoder.finish().ok()?;
    ensure(image.next().is_none() && samples.next().is_none() && log.next().is_none())
}
