//! The flat table that describes a schema.

/// One type in a table.
#[derive(Clone, Copy, Debug)]
pub struct Schema<'a> {
    rows: &'a [[u8; 8]],
    pool: &'a [u8],
    id: u16,
}

impl<'a> Schema<'a> {
    /// Puts together what [`parts`](Self::parts) gave.
    pub const fn from_parts(rows: &'a [[u8; 8]], pool: &'a [u8], id: u16) -> Self {
        Self { rows, pool, id }
    }

    /// The table's rows, its pool, and this type's row.
    pub const fn parts(&self) -> (&'a [[u8; 8]], &'a [u8], u16) {
        (self.rows, self.pool, self.id)
    }
}
