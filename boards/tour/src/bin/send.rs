//! Encodes a record of more than 1 MiB through 64-byte buffers, to a file on the host.
#![no_std]
#![no_main]

use avrolet::Record;
use avrolet::stream::{Chunk, Encoder, Event, Pushed, Text};
use semihosting::fs::File;
use semihosting::io::Write;
use tour::capture::{self, BUFFER, IMAGE_BYTES, LINE, LINES, SAMPLES};
use tour::tour::Capture;
use tour::{ensure, entry, exit};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(2)
}

#[entry]
fn main() -> ! {
    exit(send().is_none().into())
}

struct Line {
    encoder: Encoder<'static>,
    file: File,
}

impl Line {
    fn push(&mut self, mut event: Event<'_>) -> Option<()> {
        while self.encoder.push(&mut event).ok()? == Pushed::Full {
            self.transmit()?;
        }
        Some(())
    }

    /// What a driver does when its DMA buffer is free again.
    fn transmit(&mut self) -> Option<()> {
        let mut buffer = [0; BUFFER];
        let len = self.encoder.pull(&mut buffer);
        ensure(self.file.write(buffer.get(..len)?).ok()? == len)
    }
}

fn send() -> Option<()> {
    let file = File::create(c"target/demo/capture.sent").ok()?;
    let mut line = Line { encoder: Encoder::new(Capture::SCHEMA), file };
    line.push(Event::RecordStart)?;
    for start in (0..IMAGE_BYTES).step_by(BUFFER) {
        let data: [u8; BUFFER] = core::array::from_fn(|at| capture::image_byte(start + at as u32));
        line.push(Event::Bytes(Chunk {
            data: &data,
            remaining: IMAGE_BYTES - start - BUFFER as u32,
        }))?;
    }
    // The encoder is not told how many samples there will be.
    line.push(Event::ArrayStart)?;
    (0..SAMPLES).try_for_each(|index| line.push(Event::Int(capture::sample(index))))?;
    line.push(Event::ArrayEnd)?;
    for lines_left in (0..LINES).rev() {
        line.push(Event::String(Text::new(LINE, lines_left * LINE.len() as u32)))?;
    }
    line.push(Event::RecordEnd)?;
    line.push(Event::End)?;
    line.transmit()
}
