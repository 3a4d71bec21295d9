//! The exact pass of encoding: see [`passes`](super::passes).

use super::codec::{Form, NO_NODE, Place, Step, Value};
use super::passes::ValueWriter;
use super::scalars::Integer;
use crate::wire::raw::{self, Output};
use crate::wire::varint::ONE_BYTE;
use crate::{Error, ErrorKind};

/// Fills a buffer with a datum. When the buffer is full it goes on counting, so that the error can
/// say how much is needed.
pub struct Writer<'b> {
    bytes: Output<'b>,
    /// The innermost field that failed.
    node: u16,
}

impl<'b> Writer<'b> {
    /// Gives the datum that `write` writes to the front of `buf`.
    #[inline(always)]
    pub(super) fn fill(
        buf: &'b mut [u8],
        write: impl FnOnce(&mut Writer<'_>) -> Step,
    ) -> Result<&'b [u8], Error> {
        let start = buf.as_ptr();
        let mut out = Writer { bytes: Output::new(buf), node: NO_NODE };
        let step = write(&mut out);
        let len = out.bytes.len_from(start);
        step.map_err(|kind| Error::new(kind, len).at(out.node))?;
        buf.get(..len).ok_or(Error::too_small(len))
    }

    /// Writes a value that is no field.
    #[inline(always)]
    pub fn value<'a, F: Form, T: Value<'a>>(&mut self, value: &T) -> Step {
        self.part::<F, T>(value)
    }

    /// Writes branch `index` of a union.
    #[inline(always)]
    pub fn branch<'a, F: Form>(&mut self, index: usize, value: &impl Value<'a>) -> Step {
        self.index(index)?;
        self.part::<F, _>(value)
    }

    /// A generated type's code is here once, wherever the type is used. An error goes to `failure`,
    /// which leaves the registers of the result to the cursor.
    fn generated<'a, F: Form>(
        bytes: Output<'b>,
        value: &impl Value<'a>,
        failure: &mut Option<(ErrorKind, u16)>,
    ) -> Output<'b> {
        let mut out = Self { bytes, node: NO_NODE };
        if let Err(kind) = value.write::<F>(&mut out) {
            *failure = Some((kind, out.node));
        }
        out.bytes
    }
}

#[inline(always)]
fn put_byte(out: &mut Output<'_>, byte: u8) {
    out.array([byte]);
}

#[inline(always)]
fn put_bytes(out: &mut Output<'_>, bytes: &[u8]) {
    out.call(bytes.len() as i32, Output::signed);
    if let Some(space) = out.take(bytes.len()) {
        raw::copy(space, bytes);
    }
}

// Each write is a shared function that cannot fail, so a field takes only a load and a call.
impl ValueWriter for Writer<'_> {
    #[inline(always)]
    fn reserve(&mut self, _: usize) -> Step {
        Ok(())
    }

    #[inline(always)]
    fn boolean(&mut self, value: bool) -> Step {
        self.bytes.call(value.into(), put_byte);
        Ok(())
    }

    #[inline(always)]
    fn integer<T: Integer>(&mut self, value: T, is_long: bool) -> Step {
        let number = value.widen(is_long)?;
        match (T::width(is_long), T::SIGNED) {
            (..=32, true) => self.bytes.call(number as i32, Output::signed),
            (..=32, false) => self.bytes.call(number as u32, Output::unsigned),
            _ => self.bytes.call(number, Output::long),
        }
        Ok(())
    }

    #[inline(always)]
    fn float(&mut self, value: &f32) -> Step {
        self.bytes.call(value.to_bits(), |out, bits| out.array(bits.to_le_bytes()));
        Ok(())
    }

    #[inline(always)]
    fn double(&mut self, value: &f64) -> Step {
        self.bytes.call(value.to_bits(), |out, bits| out.array(bits.to_le_bytes()));
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn index(&mut self, index: usize) -> Step {
        if index >= ONE_BYTE {
            return self.count(index);
        }
        self.bytes.call((index as u8) << 1, put_byte);
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, count: usize) -> Step {
        self.bytes.call(count as i32, Output::signed);
        Ok(())
    }

    #[inline(always)]
    fn space(&mut self, len: usize) -> Result<Option<&mut [u8]>, ErrorKind> {
        Ok(self.bytes.take(len))
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) -> Step {
        self.bytes.call(bytes, put_bytes);
        Ok(())
    }

    #[inline(always)]
    fn items<'a, F: Form, T: Value<'a>>(&mut self, items: &[T]) -> Step {
        for item in items {
            self.part::<F, T>(item)?;
            raw::keep_loop();
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part<'a, F: Form, T: Value<'a>>(&mut self, value: &T) -> Step {
        if !T::GENERATED {
            return value.write::<F>(self);
        }
        let mut failure = None;
        self.bytes.lend(
            #[inline(always)]
            |bytes| Self::generated::<F>(bytes, value, &mut failure),
        );
        let Some((kind, node)) = failure else { return Ok(()) };
        self.node = node;
        Err(kind)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn member<'a, F: Form, T: Value<'a>>(&mut self, place: Place, value: &T) -> Step {
        let step = self.part::<F, _>(value);
        if step.is_err() {
            match place {
                Place::Field(node) if self.node == NO_NODE => self.node = node,
                Place::Outermost(node) => self.node = node,
                Place::Nowhere => self.node = NO_NODE,
                Place::Field(_) | Place::Unnamed => {}
            }
        }
        step
    }
}
