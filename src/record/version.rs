//! Reading a generated type from data of another schema.

use super::Record;
use crate::resolve::Plan;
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

pub(super) fn decode<'a, T: Record<'a>>(
    plan: &Plan<'_>,
    datum: &'a [u8],
    buffer: &'a mut [u8],
) -> Result<T, Error> {
    // A plan for another reader would give wrong values. Most plans point at the very same table.
    let ((rows, pool, id), ours) = (plan.reader().parts(), T::SCHEMA.parts());
    if id != ours.2 || !(core::ptr::eq(rows, ours.0) || rows == ours.0 && pool == ours.1) {
        return Err(Error::new(ErrorKind::Table, 0));
    }
    T::decode(if plan.is_verbatim() { datum } else { plan.rewrite(datum, buffer)? })
}
