//! What generated and derived code is made of. Other code has no need of it.
//!
//! Such a type is a [`Value`] that passes each of its members to a [`ValueWriter`] or a
//! [`ValueReader`]. The functions at the end of this file turn that into the methods of [`Record`].

use core::marker::PhantomData;

use heapless::vec::VecView;

use super::containers::{read_exactly, read_items, write_exactly, write_items};
#[cfg(feature = "serde")]
pub use super::derives::SerdeFixed;
pub use super::passes::{ValueReader, ValueWriter};
pub use super::quick::{decode as decode_quickly, encode as encode_quickly};
pub use super::reader::Reader;
pub use super::version::decode_resolved;
pub use super::writer::Writer;
use crate::wire::raw::{self, QuickInput};
use crate::{Error, ErrorKind, Record};

pub(super) const NO_NODE: u16 = u16::MAX;

/// The result of writing or reading one value. The [`Writer`] or [`Reader`] knows the place.
pub type Step = Result<(), ErrorKind>;

/// A Rust type that stands for an Avro type, and may borrow from data that lives for `'a`.
///
/// Only a [`ValueReader`] calls the methods that read. They may note an error there and return `Ok`.
#[diagnostic::on_unimplemented(message = "`{Self}` has no Avro form")]
pub trait Value<'a>: Sized {
    /// Whether it takes no bytes at all.
    const EMPTY: bool = false;

    /// Whether it is a generated or derived struct or enum. Such a type may be large, and so is not always inlined.
    const GENERATED: bool = false;

    /// Whether it is or holds a record or a union, which may place an error at one of its members.
    const HAS_FIELDS: bool = false;

    /// Whether it is `u8`, of which a `Vec` can be `bytes` and an array a `fixed`.
    const IS_BYTE: bool = false;

    /// How many branches it adds to a union. Avro's unions do not nest, so an `Option` of a union
    /// is one union with all the branches.
    const BRANCH_COUNT: u32 = 1;

    /// How many bytes of room must be reserved before it is written. For a number that is the most
    /// that it takes, so that a record can check its room once for all its numbers. Other types
    /// make sure of the rest of their room as they write.
    const RESERVED: usize = 0;

    /// Any value that is cheap to make, to be decoded over. Numbers are 1, since a run of zeros
    /// would become a call to `memset`.
    fn blank() -> Self;

    /// A blank Rust array of it. Numbers use zeros, since at opt-level `s` any other value takes a loop.
    #[inline(always)]
    fn blank_array<const N: usize>() -> [Self; N] {
        core::array::from_fn(
            #[inline(always)]
            |_| Self::blank(),
        )
    }

    /// Encodes the value.
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step;

    /// Decodes into `self`, replacing its contents, so that no large value is ever moved.
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step;

    /// Decodes over field `index` of a record. It is how a plan reads fields in another order.
    #[inline]
    fn read_field(&mut self, _index: u16, _input: &mut impl ValueReader<'a>) -> Step {
        Err(ErrorKind::Mismatch)
    }

    /// For a union, which branch it is.
    #[inline]
    fn branch(&self) -> Option<usize> {
        None
    }

    /// Encodes it as a branch of a union in which its own branches start at `first`.
    #[inline(always)]
    fn write_branch<F: Form>(&self, first: usize, out: &mut impl ValueWriter) -> Step {
        out.index(first)?;
        out.part::<F, _>(self)
    }

    /// Decodes the branch that is `index` among its own. That index has been read.
    #[inline(always)]
    fn read_branch<F: Form>(&mut self, _index: u32, input: &mut impl ValueReader<'a>) -> Step {
        input.part::<F, _>(self)
    }

    /// Encodes a `Vec` of it. Some types have a faster way than one item after another.
    #[inline(always)]
    fn write_vec<F: Form>(items: &[Self], out: &mut impl ValueWriter) -> Step {
        write_items::<F, Self>(items, out)
    }

    /// Decodes a `Vec` of it.
    #[inline(always)]
    fn read_vec<F: Form>(items: &mut VecView<Self>, input: &mut impl ValueReader<'a>) -> Step {
        read_items::<F, Self>(items, input)
    }

    /// Encodes a Rust array of it.
    #[inline(always)]
    fn write_array<F: Form>(items: &[Self], out: &mut impl ValueWriter) -> Step {
        write_exactly::<F, Self>(items, out)
    }

    /// Decodes a Rust array of it.
    #[inline(always)]
    fn read_array<F: Form>(items: &mut [Self], input: &mut impl ValueReader<'a>) -> Step {
        read_exactly::<F, Self>(items, input)
    }
}

/// [`Value::RESERVED`], for a macro that has a member but not its type.
pub const fn reserved<'a, T: Value<'a>>(_: &T) -> usize {
    T::RESERVED
}

/// The node of the table that an error in a member is placed at.
#[derive(Clone, Copy)]
pub enum Place {
    /// The member has no node of its own: the place is that of a field inside it, or around it.
    Unnamed,
    /// This node, unless a field inside the member is a more exact place. Generated types that use
    /// one another share a table, so their nodes mean the same in each.
    Field(u16),
    /// This node, wherever in the member the error is. A derived type has a table of its own, in
    /// which the nodes of the types that it holds would name the wrong fields.
    Outermost(u16),
    /// No node at all, for what a derived newtype holds.
    Nowhere,
}

/// Says which Avro type is meant, where a Rust type can stand for two.
pub trait Form {
    /// Whether an integer is a `long`. If `None`, it is an `int` if all its values fit one, and a
    /// `Vec<u8, N>` is `bytes` and a `[u8; N]` a `fixed`.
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

/// [`Record::encode`].
#[inline(always)]
pub fn encode<'a, 'b>(value: &impl Value<'a>, mut buf: &'b mut [u8]) -> Result<&'b [u8], Error> {
    if QUICK_PASS {
        match encode_quickly(value, buf) {
            Ok(datum) => return Ok(datum),
            Err(unused) => buf = unused,
        }
    }
    encode_exactly(value, buf)
}

/// The exact pass of [`encode`]. Its arguments fit registers, so the quick pass needs no stack to
/// call it.
#[cfg_attr(fast, cold, inline(never))]
#[cfg_attr(not(fast), inline(always))]
fn encode_exactly<'a, 'b>(value: &impl Value<'a>, buf: &'b mut [u8]) -> Result<&'b [u8], Error> {
    Writer::fill(
        buf,
        #[inline(always)]
        |out| out.value::<Plain, _>(value),
    )
}

/// [`Record::encode_quickly`].
#[inline(always)]
pub fn first_pass_alone<'a, T>(value: &T, buf: &mut [u8]) -> Option<usize>
where
    T: Record<'a> + Value<'a>,
{
    let datum = if QUICK_PASS { encode_quickly(value, buf).ok() } else { value.encode(buf).ok() };
    datum.map(<[u8]>::len)
}

/// Whether the quick pass is tried before the exact one. It is worth its flash only to a user who
/// optimises for speed.
///
/// A debug build does without it. Many optimise only their dependencies there, and the pass is
/// inlined into the user's own crate, where unoptimised it can take megabytes of stack.
pub(super) const QUICK_PASS: bool = cfg!(all(fast, not(debug_assertions)));

/// Runs `pass`, and keeps its code out of the way of a quick pass.
#[cfg_attr(fast, cold, inline(never))]
#[cfg_attr(not(fast), inline(always))]
fn exact_pass<T>(pass: impl FnOnce() -> T) -> T {
    pass()
}

/// [`Record::encoded_size`].
#[inline]
pub fn encoded_size<'a>(value: &impl Record<'a>) -> Result<usize, Error> {
    let Err(error) = value.encode(&mut []) else { return Ok(0) };
    match error.needed() {
        // An error counts no further than a `u32`, and the writer no further than an `isize`. So the
        // true size is not known.
        Some(size) if size as u32 == u32::MAX || size > isize::MAX as usize => {
            Err(Error::new(ErrorKind::Length, size))
        }
        size => size.ok_or(error),
    }
}

/// [`Record::decode_prefix`].
#[inline(always)]
pub fn decode_prefix<'a, T: Value<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8]), Error> {
    raw::in_place(
        bytes,
        #[inline(always)]
        || Ok((T::blank(), &[][..])),
        #[inline(always)]
        |result, bytes| {
            let Ok((value, rest)) = result else { return };
            match read_front::<Plain>(value, bytes) {
                Ok(after) => *rest = after,
                Err(error) => *result = Err(error),
            }
        },
    )
}

/// Decodes over `value` from the front of `bytes`, and gives what follows.
#[inline(always)]
pub(super) fn read_front<'a, F: Form>(
    value: &mut impl Value<'a>,
    bytes: &'a [u8],
) -> Result<&'a [u8], Error> {
    if QUICK_PASS && let Some(rest) = decode_quickly::<F>(value, bytes) {
        return Ok(rest);
    }
    exact_pass(move || {
        let mut input = Reader::new(bytes);
        let step = input.generated::<F>(value);
        input.settle(step).map(|()| input.rest())
    })
}

/// [`Record::decode`].
#[inline(always)]
pub fn decode<'a, T: Value<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    raw::in_place(
        bytes,
        #[inline(always)]
        || Ok(T::blank()),
        #[inline(always)]
        |result, bytes| {
            if QUICK_PASS
                && let Ok(value) = result
                && let Some([]) = decode_quickly::<Plain>(value, bytes)
            {
                return;
            }
            if QUICK_PASS {
                // Since no path now reads the first blank value, the optimiser leaves that out.
                *result = Ok(T::blank());
            }
            decode_exactly(result, bytes);
        },
    )
}

/// The exact pass of [`decode`]. Its arguments fit registers, so the quick pass needs no stack to
/// call it.
#[cfg_attr(fast, cold, inline(never))]
#[cfg_attr(not(fast), inline(always))]
fn decode_exactly<'a, T: Value<'a>>(result: &mut Result<T, Error>, bytes: &'a [u8]) {
    let Ok(value) = result else { return };
    let mut input = Reader::new(bytes);
    let step = input.generated::<Plain>(value);
    if let Err(error) = input.finish(step) {
        *result = Err(error);
    }
}

/// [`Record::decode_branch`].
#[inline(always)]
pub fn decode_branch<'a, T: Record<'a> + Value<'a>>(
    index: usize,
    datum: &'a [u8],
) -> Result<T, Error> {
    if index >= T::BRANCH_DIGESTS.len() {
        return Err(Error::new(ErrorKind::Mismatch, 0));
    }
    raw::in_place(
        datum,
        #[inline(always)]
        || Ok(T::blank()),
        #[inline(always)]
        |result, datum| {
            let Ok(value) = result else { return };
            let (index, mut quick) = (index as u32, QuickInput::new(datum));
            if QUICK_PASS
                && value.read_branch::<Plain>(index, &mut quick).is_ok()
                && quick.rest().is_empty()
            {
                return;
            }
            let read = |input: &mut Reader<'a>| value.read_branch::<Plain>(index, input);
            if let Err(error) = exact_pass(|| decode_with(datum, read)) {
                *result = Err(error);
            }
        },
    )
}

/// [`Record::decode_into`].
#[inline(always)]
pub fn decode_into<'a>(value: &mut impl Value<'a>, bytes: &'a [u8]) -> Result<(), Error> {
    if QUICK_PASS && let Some([]) = decode_quickly::<Plain>(value, bytes) {
        return Ok(());
    }
    exact_pass(move || {
        let mut input = Reader::new(bytes);
        let step = input.generated::<Plain>(value);
        input.finish(step)
    })
}

/// Encodes what `write` writes into the front of `buf`, and returns its length.
#[inline]
pub fn encode_with(
    buf: &mut [u8],
    write: impl FnOnce(&mut Writer<'_>) -> Step,
) -> Result<usize, Error> {
    Writer::fill(buf, write).map(<[u8]>::len)
}

/// Decodes the values that fill `bytes` with `read`.
#[inline]
pub fn decode_with<'a>(
    bytes: &'a [u8],
    read: impl FnOnce(&mut Reader<'a>) -> Step,
) -> Result<(), Error> {
    let mut input = Reader::new(bytes);
    let step = read(&mut input);
    input.finish(step)
}

/// A field's default, from its encoding.
pub fn decode_default<'a, F: Form, T: Value<'a>>(encoded: &'a [u8]) -> Result<T, Error> {
    let mut value = T::blank();
    decode_with(encoded, |input| value.read::<F>(input))?;
    Ok(value)
}

/// Stands where [`decode_default`] fails for a default that the generator has checked against its
/// type. Only a fault of the generator leads here. Tests see it, and firmware links no panic.
pub fn unchecked_default<'a, T: Value<'a>>(error: Error) -> T {
    debug_assert!(false, "the generator accepted a default that does not decode: {error}");
    T::blank()
}
