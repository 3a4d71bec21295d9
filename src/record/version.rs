//! Reading a generated type from data of another schema.

use super::Record;
use super::codec::{QUICK_PASS, Reader, Value, ValueReader};
use crate::resolve::Plan;
use crate::wire::raw::{self, QuickInput};
use crate::{Error, ErrorKind};

/// A schema whose data a generated type can read: its own, or an older one from the build script.
#[derive(Clone, Copy, Debug)]
pub struct Version {
    /// Its digest, which covers logical types.
    pub digest: u64,
    /// Its CRC-64-AVRO. `None` if another version has the same one and other units, so that the
    /// fingerprint cannot say what the data means.
    pub fingerprint: Option<u64>,
    /// How to read it. `None` for the type's own schema.
    pub plan: Option<Plan<'static>>,
}

/// [`Record::decode_resolved`] for any type: it rewrites the whole datum.
pub(super) fn decode_rewritten<'a, T: Record<'a>>(
    plan: &Plan<'_>,
    datum: &'a [u8],
    buffer: &'a mut [u8],
) -> Result<T, Error> {
    if !is_for::<T>(plan) {
        return Err(Error::new(ErrorKind::Table, 0));
    }
    T::decode(if plan.is_verbatim() { datum } else { plan.rewrite(datum, buffer)? })
}

/// [`Record::decode_resolved`] for a generated type: it rewrites only the fields that change.
#[inline(always)]
pub fn decode_resolved<'a, T: Record<'a> + Value<'a>>(
    plan: &Plan<'a>,
    datum: &'a [u8],
    buffer: &'a mut [u8],
) -> Result<T, Error> {
    if !(plan.is_of_records() && is_for::<T>(plan)) {
        return decode_rewritten(plan, datum, buffer);
    }
    raw::in_place(
        datum,
        #[inline(always)]
        || Ok(T::blank()),
        #[inline(always)]
        |result, datum| {
            let Ok(value) = result else { return };
            let rest = plan.read_fields(
                datum,
                buffer,
                #[inline(always)]
                |index, bytes| {
                    let mut quick = QuickInput::new(bytes);
                    if QUICK_PASS && value.read_field(index, &mut quick).is_ok() {
                        *bytes = quick.rest();
                        return Ok(());
                    }
                    let mut input = Reader::new(bytes);
                    let step = value.read_field(index, &mut input);
                    let step = input.settle(step);
                    let read = step.err().and_then(|error| bytes.get(error.offset()?..));
                    *bytes = read.unwrap_or(input.rest());
                    step.map_err(|error| error.kind())
                },
            );
            match rest.map(<[u8]>::len) {
                Ok(0) => {}
                Ok(left) => {
                    *result =
                        Err(Error::new(ErrorKind::TrailingBytes, datum.len().wrapping_sub(left)))
                }
                Err(error) => *result = Err(error),
            }
        },
    )
}

/// Whether the plan was made with `T` as its reader, since any other plan would give wrong values.
/// Most plans point at the very table of `T`, which saves comparing the two.
#[inline]
fn is_for<'a, T: Record<'a>>(plan: &Plan<'_>) -> bool {
    let ((rows, pool, id), ours) = (plan.reader().parts(), T::SCHEMA.parts());
    id == ours.2 && (core::ptr::eq(rows, ours.0) || rows == ours.0 && pool == ours.1)
}
