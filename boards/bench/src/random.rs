//! Random data for a schema.

use avrolet::ErrorKind;
use avrolet::heapless::Vec;
use avrolet::schema::{Kind, Schema};
use avrolet::wire::write;
use sensors::Noise;

use crate::BUFFER;

/// How large values are. Lengths are between half of their limit and all of it.
#[derive(Clone, Copy)]
pub struct Size {
    /// The limit on a number's bits. Each length up to it is as likely as any other.
    pub bits: u32,
    /// The limit on a string's length, beside its bound.
    pub text: u32,
    /// The limit on an array's items, beside its bound.
    pub items: u32,
}

pub const SMALL: Size = Size { bits: 10, text: 8, items: 2 };
pub const LARGE: Size = Size { bits: 64, text: 128, items: 4 };

impl Size {
    /// Keeps to the bounds of the fields in schemas/ that are below [`LARGE`].
    fn within(self, field: &str) -> Self {
        let (text, items) = match field {
            "host" | "unit" => (32, 0),
            "module" | "file" => (64, 0),
            "tags" => (24, 4),
            "channels" => (0, 3),
            "reading" => (16, 0),
            _ => return self,
        };
        Self { text: self.text.min(text), items: self.items.min(items), ..self }
    }
}

pub fn datum(schema: Schema<'_>, size: Size, seed: u32) -> Vec<u8, BUFFER> {
    let mut buf = [0; BUFFER];
    let mut random = Random { noise: Noise(seed.wrapping_mul(0x0101_0107)), out: &mut buf, size };
    random.value(schema, size).unwrap();
    let len = BUFFER - random.out.len();
    buf[..len].try_into().unwrap()
}

struct Random<'a> {
    noise: Noise,
    out: &'a mut [u8],
    size: Size,
}

impl Random<'_> {
    fn value(&mut self, schema: Schema<'_>, size: Size) -> Result<(), ErrorKind> {
        let noise = &mut self.noise;
        let out = &mut self.out;
        let mut length = |limit: u32| (limit - noise.below(limit / 2 + 1)) as usize;
        match schema.kind() {
            Kind::Boolean => write::boolean(out, noise.below(2) == 1),
            kind @ (Kind::Int | Kind::Long) => {
                let bits = 1 + noise.below(size.bits.min(if kind == Kind::Int { 32 } else { 64 }));
                let [high, low] = [(); 2].map(|()| i64::from(noise.below(u32::MAX)));
                write::long(out, (high << 32 | low) >> (64 - bits))
            }
            Kind::Float => write::float(out, noise.around(0, 9999) as f32 / 7.0),
            Kind::Double => write::double(out, f64::from(noise.around(0, 9999)) / 7.0),
            Kind::String => {
                let len = length(size.text);
                let mut text: Vec<u8, 128> =
                    (0..len).map(|_| b' ' + noise.below(95) as u8).collect();
                // One string in eight is not ASCII.
                if noise.below(8) == 0 {
                    text[len / 2..][..2].copy_from_slice("°".as_bytes());
                }
                write::bytes(out, &text)
            }
            Kind::Array => {
                let count = length(size.items);
                write::len(out, count)?;
                (0..count).try_for_each(|_| self.value(schema.items().unwrap(), size))?;
                write::len(&mut self.out, 0)
            }
            Kind::Union => {
                let index = noise.below(schema.branches().len() as u32) as usize;
                write::len(out, index)?;
                self.value(schema.branch(index).unwrap(), size)
            }
            _ => schema
                .fields()
                .try_for_each(|it| self.value(it.schema(), self.size.within(it.name()))),
        }
    }
}
