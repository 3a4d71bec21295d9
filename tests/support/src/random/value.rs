//! Values as trees, with an encoder that shares no code with the product's.

use avrolet::Schema;
use avrolet::schema::{Kind, Logical};
use fastrand::Rng;

/// Any Avro value. Floats are their bits, so that NaN equals itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the Avro type of that name")]
pub enum Value {
    Null,
    Boolean(bool),
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Bytes(Vec<u8>),
    String(String),
    Fixed(Vec<u8>),
    Enum(u16),
    Record(Vec<Value>),
    Array(Vec<Value>),
    Map(Vec<(String, Value)>),
    Union(u16, Box<Value>),
}

impl Value {
    /// A value of `schema` that is valid for its logical types too.
    pub fn random(rng: &mut Rng, schema: Schema<'_>) -> Self {
        Self::nested(rng, schema, 5)
    }

    /// The encoding that Java writes: each array or map is one block.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out, &mut None);
        out
    }

    /// An encoding with random blocks, some of which have a size.
    pub fn encode_in_blocks(&self, rng: &mut Rng) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out, &mut Some(rng));
        out
    }

    /// Once `depth` is used up, arrays are empty and unions take their first branch.
    fn nested(rng: &mut Rng, schema: Schema<'_>, depth: u8) -> Self {
        let inner = |rng: &mut Rng, schema| Self::nested(rng, schema, depth.saturating_sub(1));
        let count = match rng.u8(..30) {
            _ if depth == 0 => 0,
            0 if schema.items().is_some_and(|items| items.kind().is_primitive()) => {
                rng.usize(..200)
            }
            _ => rng.usize(..4),
        };
        if let Some(value) = schema.logical().and_then(|it| Self::logical(rng, it, schema.size())) {
            return value;
        }
        match schema.kind() {
            Kind::Null => Self::Null,
            Kind::Boolean => Self::Boolean(rng.bool()),
            Kind::Int => Self::Int(rng.i32(..) >> rng.u8(..32)),
            Kind::Long => Self::Long(rng.i64(..) >> rng.u8(..64)),
            Kind::Float => Self::Float((float(rng) as f32).to_bits()),
            Kind::Double => Self::Double(float(rng).to_bits()),
            Kind::Bytes if rng.u8(..4) > 0 => Self::Bytes(text(rng).into_bytes()),
            Kind::Bytes => Self::Bytes((0..rng.u8(..9)).map(|_| rng.u8(..)).collect()),
            Kind::String => Self::String(text(rng)),
            Kind::Fixed => Self::Fixed((0..schema.size().unwrap()).map(|_| rng.u8(..)).collect()),
            Kind::Enum => Self::Enum(rng.usize(..schema.symbols().len()) as u16),
            Kind::Record => {
                Self::Record(schema.fields().map(|it| inner(rng, it.schema())).collect())
            }
            Kind::Array => {
                Self::Array((0..count).map(|_| inner(rng, schema.items().unwrap())).collect())
            }
            Kind::Map => {
                let mut entry =
                    |n| (format!("{}#{n}", text(rng)), inner(rng, schema.items().unwrap()));
                Self::Map((0..count).map(&mut entry).collect())
            }
            Kind::Union => {
                let index = if depth == 0 { 0 } else { rng.usize(..schema.branches().len()) };
                Self::Union(
                    index as u16,
                    Self::nested(rng, schema.branch(index).unwrap(), depth).into(),
                )
            }
        }
    }

    fn logical(rng: &mut Rng, logical: Logical, size: Option<usize>) -> Option<Self> {
        Some(match (logical, size) {
            (Logical::Decimal { precision, .. }, _) => {
                let most = 10i64.pow(precision.min(18)) - 1;
                let value = i128::from(rng.i64(-most..=most) / (1 << rng.u8(..40)));
                let shortest =
                    (value ^ (value >> 127)).checked_ilog2().map_or(1, |it| (it + 1) / 8 + 1);
                let byte = |index: usize| (value >> (8 * index).min(127)) as u8;
                let bytes = (0..size.unwrap_or(shortest as usize)).rev().map(byte).collect();
                if size.is_some() { Self::Fixed(bytes) } else { Self::Bytes(bytes) }
            }
            (Logical::BigDecimal, _) => Self::Bytes(vec![2, rng.u8(..), 2 * rng.u8(..3)]),
            (Logical::Uuid, None) => {
                let digit = |it| if it == '-' { it } else { rng.digit(16) };
                Self::String("00000000-0000-0000-0000-000000000000".chars().map(digit).collect())
            }
            (Logical::TimeMillis, _) => Self::Int(rng.i32(0..86_400_000)),
            (Logical::TimeMicros, _) => Self::Long(rng.i64(0..86_400_000_000)),
            _ => return None,
        })
    }

    fn write(&self, out: &mut Vec<u8>, rng: &mut Option<&mut Rng>) {
        match self {
            Self::Null => {}
            Self::Boolean(value) => out.push((*value).into()),
            Self::Int(value) => varint(out, (*value).into()),
            Self::Long(value) => varint(out, *value),
            Self::Float(bits) => out.extend(bits.to_le_bytes()),
            Self::Double(bits) => out.extend(bits.to_le_bytes()),
            Self::Bytes(bytes) => counted(out, bytes),
            Self::String(text) => counted(out, text.as_bytes()),
            Self::Fixed(bytes) => out.extend(bytes),
            Self::Enum(index) => varint(out, (*index).into()),
            Self::Record(fields) => fields.iter().for_each(|field| field.write(out, rng)),
            Self::Array(items) => blocks(out, rng, items, Self::write),
            Self::Map(entries) => blocks(out, rng, entries, |(key, value), out, rng| {
                counted(out, key.as_bytes());
                value.write(out, rng);
            }),
            Self::Union(index, value) => {
                varint(out, (*index).into());
                value.write(out, rng);
            }
        }
    }
}

fn blocks<T>(
    out: &mut Vec<u8>,
    rng: &mut Option<&mut Rng>,
    mut items: &[T],
    write: impl Fn(&T, &mut Vec<u8>, &mut Option<&mut Rng>),
) {
    while !items.is_empty() {
        let whole = (items.len(), false);
        let (count, sized) =
            rng.as_mut().map_or(whole, |it| (it.usize(1..=items.len()), it.bool()));
        let mut block = Vec::new();
        items.split_off(..count).unwrap().iter().for_each(|item| write(item, &mut block, rng));
        varint(out, if sized { -(count as i64) } else { count as i64 });
        if sized {
            varint(out, block.len() as i64);
        }
        out.extend(block);
    }
    out.push(0);
}

fn counted(out: &mut Vec<u8>, bytes: &[u8]) {
    varint(out, bytes.len() as i64);
    out.extend(bytes);
}

fn varint(out: &mut Vec<u8>, value: i64) {
    let mut rest = i128::from(value).unsigned_abs() * 2 - u128::from(value < 0);
    while rest > 127 {
        out.push((rest % 128) as u8 + 128);
        rest /= 128;
    }
    out.push(rest as u8);
}

fn float(rng: &mut Rng) -> f64 {
    let special = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0, f64::MIN_POSITIVE];
    special.get(rng.usize(..20)).copied().unwrap_or((rng.f64() - 0.5) * 10f64.powi(rng.i32(-9..9)))
}

fn text(rng: &mut Rng) -> String {
    let len = if rng.u8(..12) == 0 { rng.usize(..150) } else { rng.usize(..7) };
    let characters = ['a', 'b', 'Z', '0', ' ', '"', '\\', '\n', '\0', 'é', '€', '😀'];
    let kinds = if rng.bool() { 4 } else { characters.len() };
    (0..len).map(|_| characters[rng.usize(..kinds)]).collect()
}
