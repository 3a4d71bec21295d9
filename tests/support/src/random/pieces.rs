//! Driving the streaming encoder and decoders with their bytes in pieces.

use avrolet::stream::{self, Chunk, Encoder, Event, Frame, Pushed, Text};
use avrolet::{Error, Schema, resolve};
use fastrand::Rng;

use super::{Assembler, Value};

/// Both decoders have these methods. `$each` runs after each event but the last.
macro_rules! assemble {
    ($decoder:ident, $pieces:ident, $each:expr) => {
        'value: {
            let mut assembler = Assembler::default();
            $decoder.begin();
            for mut piece in $pieces.iter().copied().chain([&[][..]]) {
                while let Some(event) = $decoder.next(&mut piece)? {
                    if let Some(value) = assembler.push(event, $decoder.field(), $decoder.schema())
                    {
                        break 'value Ok(value);
                    }
                    $each;
                }
                assert!(piece.is_empty());
            }
            Err($decoder.finish().unwrap_err())
        }
    };
}

/// The first datum in `pieces`, and its length.
pub fn decode(
    mut decoder: stream::Decoder<'_, impl AsMut<[Frame]>>,
    pieces: &[&[u8]],
) -> Result<(Value, usize), Error> {
    let mut len = 0;
    assemble!(decoder, pieces, len = decoder.offset()).map(|value| (value, len))
}

/// The first datum in `pieces`, as a value of the reader's schema.
pub fn decode_resolved(
    mut decoder: resolve::Decoder<'_, impl AsMut<[Frame]>>,
    pieces: &[&[u8]],
) -> Result<Value, Error> {
    assemble!(decoder, pieces, {})
}

/// Encodes through buffers of random sizes, with long values split at random.
pub fn encode(rng: &mut Rng, schema: Schema<'_>, events: &[Event<'_>]) -> Vec<u8> {
    let buffer = vec![0; rng.usize(16..80)];
    let mut encoder = Encoder::with_memory(schema, buffer, stream::stack::<64>());
    let (mut bytes, mut out) = (Vec::new(), vec![0; rng.usize(1..40)]);
    for mut event in events.iter().flat_map(|event| split(rng, *event)).collect::<Vec<_>>() {
        // No schema takes this, and a refused event changes nothing.
        assert_ne!(encoder.push(&mut Event::Branch(u16::MAX)), Ok(Pushed::Taken));
        let mut pushed = Pushed::Full;
        while pushed == Pushed::Full {
            pushed = encoder.push(&mut event).unwrap();
            if pushed == Pushed::Full || rng.u8(..8) == 0 {
                let len = encoder.pull(&mut out);
                bytes.extend(&out[..len]);
            }
        }
    }
    [&bytes, encoder.take()].concat()
}

fn split<'d>(rng: &mut Rng, event: Event<'d>) -> Vec<Event<'d>> {
    match event {
        Event::Bytes(Chunk { data: data @ [_, ..], .. }) => {
            let (front, back) = data.split_at(rng.usize(..data.len()));
            vec![
                Event::Bytes(Chunk { data: front, remaining: back.len() as u32 }),
                Event::bytes(back),
            ]
        }
        Event::String(text) if !text.as_str().is_empty() => {
            let text = text.borrowed().unwrap();
            let (front, back) = text.split_at(text.floor_char_boundary(rng.usize(..text.len())));
            vec![Event::String(Text::new(front, back.len() as u32)), Event::string(back)]
        }
        _ => vec![event],
    }
}
