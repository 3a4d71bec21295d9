//! What a [`Value`] writes to and reads from.
//!
//! A type says once which values it has, and that code runs in up to two passes.
//!
//! - The **exact** pass, [`Writer`](super::writer::Writer) and [`Reader`](super::reader::Reader),
//!   takes all that Avro allows, and says what and where an error is. Its functions are shared by
//!   all types, so it takes little flash.
//! - The **quick** pass, in [`quick`](super::quick), comes first where the user optimises for
//!   speed. It is inlined into each type, and handles only the usual case. It gives up at a fault,
//!   at an array in several blocks, and at a buffer that might be too small. Its error is dropped,
//!   and the exact pass starts again from the first byte.
//!
//! So every error comes from the exact pass, and is the same at every opt-level.
//!
//! A debug build does not inline the exact pass's members into their record. Unoptimised, each
//! would add its own temporaries to the record's stack frame.

use heapless::vec::VecView;

use super::codec::{Form, Place, Step, Value};
use super::logical::Fixed;
use super::scalars::Integer;
use crate::ErrorKind;
use crate::wire::raw::Float;

/// Takes the values of a datum, and encodes them.
pub trait ValueWriter: Sized {
    /// Makes sure of room for `size` more bytes: see [`Value::RESERVED`].
    fn reserve(&mut self, size: usize) -> Step;

    /// A `boolean`.
    fn boolean(&mut self, value: bool) -> Step;

    /// A `long` or, if not `is_long`, an `int`.
    fn integer<T: Integer>(&mut self, value: T, is_long: bool) -> Step;

    /// A `float`.
    fn float(&mut self, value: &f32) -> Step;

    /// A `double`.
    fn double(&mut self, value: &f64) -> Step;

    /// An index or a count that the optimiser can tell the size of. One byte is reserved for it.
    fn index(&mut self, index: usize) -> Step;

    /// A length or a count of any size. One byte is reserved for it.
    #[inline(always)]
    fn count(&mut self, count: usize) -> Step {
        self.index(count)
    }

    /// The next `len` bytes of the buffer, for the caller to fill. `None` if they are only counted.
    fn space(&mut self, len: usize) -> Result<Option<&mut [u8]>, ErrorKind>;

    /// A length, and then the bytes.
    fn bytes(&mut self, bytes: &[u8]) -> Step;

    /// The items of a block.
    fn items<'a, F: Form, T: Value<'a>>(&mut self, items: &[T]) -> Step;

    /// A value whose room is reserved.
    fn part<'a, F: Form, T: Value<'a>>(&mut self, value: &T) -> Step;

    /// A member of a record, a union or a newtype, whose room is reserved.
    fn member<'a, F: Form, T: Value<'a>>(&mut self, place: Place, value: &T) -> Step;

    /// A value whose room is not reserved yet.
    #[inline(always)]
    fn value<'a, F: Form, T: Value<'a>>(&mut self, value: &T) -> Step {
        self.reserve(T::RESERVED)?;
        self.part::<F, T>(value)
    }

    /// Bytes with no length.
    #[inline(always)]
    fn fixed(&mut self, bytes: &[u8]) -> Step {
        if let Some(space) = self.space(bytes.len())? {
            crate::wire::raw::copy(space, bytes);
        }
        Ok(())
    }

    /// A `fixed` that has a logical type.
    #[inline]
    fn logical<const N: usize>(&mut self, value: &impl Fixed<N>) -> Step {
        self.fixed(&value.to_bytes()?)
    }
}

/// Takes values off the front of a datum.
///
/// On an error, a method may give a blank value and return the error later, from
/// [`check`](Self::check).
pub trait ValueReader<'a>: Sized {
    /// The bytes that have not been read.
    fn rest(&self) -> &'a [u8];

    /// Fails if an error has been put off. A loop that only the input bounds must ask.
    fn check(&self) -> Step;

    /// Runs `read`, which is the same code for many types, and so may be kept as one function.
    fn shared<T: Default>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, ErrorKind>,
    ) -> Result<T, ErrorKind>;

    /// A `boolean`.
    fn boolean(&mut self) -> Result<bool, ErrorKind>;

    /// A `long` or, if not `is_long`, an `int`.
    fn integer<T: Integer>(&mut self, is_long: bool) -> Result<T, ErrorKind>;

    /// A `float` or a `double`.
    fn float<T: Float>(&mut self, value: &mut T) -> Step;

    /// An index below `count`. Any other is the error `unknown`.
    fn index(&mut self, count: u32, unknown: ErrorKind) -> Result<u32, ErrorKind>;

    /// `size` bytes with no length.
    fn fixed(&mut self, size: usize) -> Result<&'a [u8], ErrorKind>;

    /// A `bytes` or `string` of at most `bound` bytes.
    fn bytes(&mut self, bound: usize) -> Result<&'a [u8], ErrorKind>;

    /// An array or map of at most `bound` items of `T`. `items` reads each block, given its count.
    fn blocks<T: Value<'a>>(
        &mut self,
        bound: usize,
        items: impl FnMut(&mut Self, usize) -> Step,
    ) -> Step;

    /// An array that replaces `items`. `read` appends each block, given its count.
    #[inline(always)]
    fn blocks_onto<T: Value<'a>>(
        &mut self,
        items: &mut VecView<T>,
        read: impl Fn(&mut Self, &mut VecView<T>, usize) -> Step,
    ) -> Step {
        items.clear();
        self.blocks::<T>(
            items.capacity(),
            #[inline(always)]
            |input, count| read(input, items, count),
        )
    }

    /// An array that has as many items as `items`. `read` fills the part that each block has.
    fn blocks_into<T: Value<'a>>(
        &mut self,
        items: &mut [T],
        read: impl Fn(&mut Self, &mut [T]) -> Step,
    ) -> Step;

    /// A part of a larger value.
    fn part<F: Form, T: Value<'a>>(&mut self, value: &mut T) -> Step;

    /// A member of a record, a union or a newtype.
    fn member<F: Form, T: Value<'a>>(&mut self, place: Place, value: &mut T) -> Step;

    /// A `fixed` that has a logical type.
    #[inline]
    fn logical<const N: usize>(&mut self, value: &mut impl Fixed<N>) -> Step {
        *value = Fixed::from_bytes(self.fixed(N)?.first_chunk().ok_or(ErrorKind::Truncated)?)?;
        Ok(())
    }
}
