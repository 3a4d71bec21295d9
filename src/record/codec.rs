//! What generated code is made of. Other code has no need of it.
//!
//! A generated type is a [`Value`] that passes each of its fields to a [`Writer`] or a [`Reader`].

use core::hint::cold_path;
use core::marker::PhantomData;

use heapless::vec::VecView;

use super::containers::{read_items, write_items};
#[cfg(feature = "serde")]
pub use super::derives::SerdeFixed;
use crate::wire::varint::{self, Sink};
use crate::wire::{MAX_LEN, raw, read};
use crate::{Error, ErrorKind, Record};

/// The result of writing or reading one value. The [`Writer`] or [`Reader`] knows the place.
pub type Step = Result<(), ErrorKind>;

/// A Rust type that stands for an Avro type, and may borrow from data that lives for `'a`.
pub trait Value<'a>: Sized {
    /// Whether it takes no bytes at all.
    const EMPTY: bool = false;

    /// The value that is cheapest to make: zero, empty, or the first choice.
    fn blank() -> Self;

    /// Encodes it.
    fn write<F: Form>(&self, out: &mut Writer<'_>) -> Step;

    /// Decodes over it, so that no large value is ever moved.
    fn read<F: Form>(&mut self, input: &mut Reader<'a>) -> Step;

    /// Encodes a `Vec` of it. Some types have a faster way than one item after another.
    #[inline(always)]
    fn write_vec<F: Form>(items: &[Self], out: &mut Writer<'_>) -> Step {
        write_items::<F, Self>(items, out)
    }

    /// Decodes a `Vec` of it.
    #[inline(always)]
    fn read_vec<F: Form>(items: &mut VecView<Self>, input: &mut Reader<'a>) -> Step {
        read_items::<F, Self>(items, input)
    }
}

/// Says which Avro type is meant, where a Rust type can stand for two.
pub trait Form {
    /// Whether an integer is a `long`. If `None`, it is an `int` if all its values fit one, and a
    /// `Vec<u8, N>` is `bytes`.
    const LONG: Option<bool> = None;
    /// The branch of an `Option` that is `null`.
    const NULL: u32 = 0;
    /// The form of what an `Option` holds.
    type Some: Form;
}

/// `Option` has `null` first, and an integer is the smaller of `int` and `long` that holds it.
pub struct Plain;
/// The integer is an `int`.
pub struct Int;
/// The integer is a `long`.
pub struct Long;
/// The `Option` has `null` as its first branch, and a value of form `F`.
pub struct NullFirst<F>(PhantomData<F>);
/// The `Option` has `null` as its second branch, and a value of form `F`.
pub struct NullLast<F = Plain>(PhantomData<F>);

impl Form for Plain {
    type Some = Self;
}

impl Form for Int {
    const LONG: Option<bool> = Some(false);
    type Some = Self;
}

impl Form for Long {
    const LONG: Option<bool> = Some(true);
    type Some = Self;
}

impl<F: Form> Form for NullFirst<F> {
    type Some = F;
}

impl<F: Form> Form for NullLast<F> {
    const NULL: u32 = 1;
    type Some = F;
}

/// The node of the innermost field that failed.
#[derive(Clone, Copy)]
struct Blame(u16);

impl Blame {
    const NONE: Self = Self(u16::MAX);

    #[inline(always)]
    fn note(&mut self, step: Step, node: u16) -> Step {
        if step.is_err() {
            cold_path();
            if self.0 == Self::NONE.0 {
                self.0 = node;
            }
        }
        step
    }
}

/// Fills a buffer. Once that is full it only counts, so that the error can say what is needed.
pub struct Writer<'b> {
    rest: &'b mut [u8],
    /// How many bytes did not fit.
    over: usize,
    blame: Blame,
}

impl Writer<'_> {
    /// Writes the field that is `node` of the table.
    #[inline(always)]
    pub fn field<'a>(&mut self, node: u16, value: &impl Value<'a>) -> Step {
        self.field_as::<Plain>(node, value)
    }

    /// Writes a field of another form than [`Plain`].
    #[inline(always)]
    pub fn field_as<'a, F: Form>(&mut self, node: u16, value: &impl Value<'a>) -> Step {
        let step = value.write::<F>(self);
        self.blame.note(step, node)
    }

    /// Writes a value that is no field.
    #[inline(always)]
    pub fn value<'a, F: Form>(&mut self, value: &impl Value<'a>) -> Step {
        value.write::<F>(self)
    }

    /// Writes branch `index` of a union.
    #[inline(always)]
    pub fn branch<'a, F: Form>(&mut self, index: usize, value: &impl Value<'a>) -> Step {
        self.index(index)?;
        value.write::<F>(self)
    }

    /// Writes the index of a symbol or branch.
    #[cfg_attr(fast, inline(always))]
    pub fn index(&mut self, index: usize) -> Step {
        varint::put_len(self, index)
    }

    /// Writes a length or count.
    #[inline(always)]
    pub(super) fn len(&mut self, len: usize) -> Step {
        if len > MAX_LEN { Err(ErrorKind::Length) } else { self.index(len) }
    }

    #[cfg_attr(fast, inline(always))]
    pub(super) fn fixed(&mut self, bytes: &[u8]) {
        if let Some(front) = self.take(bytes.len()) {
            raw::copy(front, bytes);
        }
    }

    #[inline(always)]
    pub(super) fn take(&mut self, len: usize) -> Option<&mut [u8]> {
        if let Some(over @ 1..) = len.checked_sub(self.rest.len()) {
            cold_path();
            self.over = self.over.saturating_add(over);
            self.rest = self.rest.split_off_mut(..0).unwrap_or_default();
            return None;
        }
        self.rest.split_off_mut(..len)
    }
}

impl Sink for Writer<'_> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) -> Step {
        if let Some(front) = self.take(N).and_then(<[u8]>::first_chunk_mut) {
            *front = bytes;
        }
        Ok(())
    }
}

/// Takes values off the front of a datum.
pub struct Reader<'a> {
    pub(super) rest: &'a [u8],
    /// How many more items may take no bytes.
    empty: u32,
    blame: Blame,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, empty: 1 << 16, blame: Blame::NONE }
    }

    /// Reads the field that is `node` of the table.
    #[inline(always)]
    pub fn field(&mut self, node: u16, value: &mut impl Value<'a>) -> Step {
        self.field_as::<Plain>(node, value)
    }

    /// Reads a field of another form than [`Plain`].
    #[cfg_attr(fast, inline(always))]
    pub fn field_as<F: Form>(&mut self, node: u16, value: &mut impl Value<'a>) -> Step {
        let step = value.read::<F>(self);
        self.blame.note(step, node)
    }

    /// Reads a value that is no field.
    #[inline(always)]
    pub fn value<F: Form>(&mut self, value: &mut impl Value<'a>) -> Step {
        value.read::<F>(self)
    }

    /// Reads the index of an enum's symbol, which must be below `count`.
    #[inline(always)]
    pub fn symbol(&mut self, count: u32) -> Result<u32, ErrorKind> {
        self.index(count, ErrorKind::Symbol)
    }

    /// Reads the index of a union's branch, which must be below `count`.
    #[inline(always)]
    pub fn branch(&mut self, count: u32) -> Result<u32, ErrorKind> {
        self.index(count, ErrorKind::Branch)
    }

    #[cfg_attr(fast, inline(always))]
    fn index(&mut self, count: u32, unknown: ErrorKind) -> Result<u32, ErrorKind> {
        read::whole(&mut self.rest, |rest| match read::index(rest)? {
            index if index < count => Ok(index),
            _ => Err(unknown),
        })
    }

    /// Reads the count of the next block of `T`, which may be at most `room`.
    #[inline(always)]
    pub(super) fn block<T: Value<'a>>(&mut self, room: usize) -> Result<usize, ErrorKind> {
        let start = self.rest;
        let count = self.count(room)?;
        if T::EMPTY {
            let left = u32::try_from(count).ok().and_then(|count| self.empty.checked_sub(count));
            self.empty = left.ok_or(ErrorKind::TooManyEmpty).inspect_err(|_| self.rest = start)?;
        }
        Ok(count)
    }

    #[cfg_attr(fast, inline(always))]
    fn count(&mut self, room: usize) -> Result<usize, ErrorKind> {
        read::whole(&mut self.rest, |rest| match read::block(rest)? {
            count if count <= room => Ok(count),
            _ => Err(ErrorKind::Bound),
        })
    }
}

/// [`Record::encode`](crate::Record::encode).
#[inline(always)]
pub fn encode<'a, 'b>(value: &impl Value<'a>, buf: &'b mut [u8]) -> Result<&'b [u8], Error> {
    let size = buf.len();
    let mut out = Writer { rest: buf, over: 0, blame: Blame::NONE };
    let step = value.write::<Plain>(&mut out);
    let end = size.wrapping_sub(out.rest.len());
    match step {
        Ok(()) if out.over == 0 => Ok(buf.get(..end).unwrap_or_default()),
        Ok(()) => Err(Error::too_small(size.saturating_add(out.over))),
        Err(kind) => Err(Error::new(kind, end.saturating_add(out.over)).at(out.blame.0)),
    }
}

/// [`Record::encoded_size`](crate::Record::encoded_size).
#[inline(always)]
pub fn encoded_size<'a>(value: &impl Record<'a>) -> usize {
    // A value that cannot be encoded has no size, and `encode` will say why.
    value.encode(&mut []).err().and_then(|error| error.needed()).unwrap_or(0)
}

/// [`Record::decode_prefix`](crate::Record::decode_prefix).
#[inline(always)]
pub fn decode_prefix<'a, T: Value<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8]), Error> {
    let mut value = T::blank();
    let rest = read_datum(&mut value, bytes)?;
    Ok((value, rest))
}

/// [`Record::decode`](crate::Record::decode).
#[inline(always)]
pub fn decode<'a, T: Value<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    let mut value = T::blank();
    decode_into(&mut value, bytes)?;
    Ok(value)
}

/// [`Record::decode_into`](crate::Record::decode_into).
#[inline(always)]
pub fn decode_into<'a>(value: &mut impl Value<'a>, bytes: &'a [u8]) -> Result<(), Error> {
    super::nothing_after(bytes, read_datum(value, bytes)?)
}

#[inline]
fn read_datum<'a>(value: &mut impl Value<'a>, bytes: &'a [u8]) -> Result<&'a [u8], Error> {
    let mut input = Reader::new(bytes);
    match value.read::<Plain>(&mut input) {
        Ok(()) => Ok(input.rest),
        Err(kind) => {
            Err(Error::new(kind, bytes.len().wrapping_sub(input.rest.len())).at(input.blame.0))
        }
    }
}

/// The methods of [`Record`] for a type that is a [`Value`].
#[doc(hidden)]
#[macro_export]
macro_rules! record_methods {
    ($a:lifetime) => {
        #[inline]
        fn encoded_size(&self) -> usize {
            $crate::record::codec::encoded_size(self)
        }

        #[inline]
        fn encode<'b>(&self, buf: &'b mut [u8]) -> ::core::result::Result<&'b [u8], $crate::Error> {
            $crate::record::codec::encode(self, buf)
        }

        // These are inlined so that the value is built where the caller wants it.
        #[inline(always)]
        fn decode_prefix(bytes: &$a [u8]) -> ::core::result::Result<(Self, &$a [u8]), $crate::Error> {
            $crate::record::codec::decode_prefix(bytes)
        }

        #[inline(always)]
        fn decode(bytes: &$a [u8]) -> ::core::result::Result<Self, $crate::Error> {
            $crate::record::codec::decode(bytes)
        }

        #[inline]
        fn decode_into(&mut self, bytes: &$a [u8]) -> ::core::result::Result<(), $crate::Error> {
            $crate::record::codec::decode_into(self, bytes)
        }
    };
}

/// A field's default, from its encoding. The generator has checked that it fits the type.
pub fn decode_default<'a, F: Form, T: Value<'a>>(encoded: &'a [u8]) -> T {
    let mut value = T::blank();
    let _ = value.read::<F>(&mut Reader::new(encoded));
    value
}
