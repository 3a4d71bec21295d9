//! Resolving the values of a peer that has another version of the protocol.

use super::error::size;
use super::peer::{Part, Peer, Sealed, Version};
use super::{Error, Hash};
use crate::Schema;
use crate::resolve::{Plan, ResolveError};
use crate::schema::{Cause, Protocol};

/// Understands any version of the protocol whose values resolve to ours.
///
/// The scratch holds the table of one other version, then as many plans as there is room for, then
/// the value that is being resolved. A peer with a third version replaces the second.
#[derive(Debug)]
pub struct AnyVersion<'a> {
    scratch: &'a mut [u8],
    ours: Protocol<'a>,
    hash: Option<Hash>,
    rows_len: usize,
    table_len: usize,
    /// Each plan is a header and its steps. One that is verbatim has no steps.
    plans_len: usize,
}

/// The reader's node, the writer's node, and the number of steps.
type Header = [[u8; 2]; 3];
const HEADER: usize = size_of::<Header>();
const STEP: usize = 12;

impl<'a> AnyVersion<'a> {
    /// As a rule, twice the size of our protocol's text, plus our largest value, is enough.
    pub fn new(scratch: &'a mut [u8]) -> Self {
        let ours = Protocol::from_table(Schema::from_parts(&[], &[], 0));
        Self { scratch, ours, hash: None, rows_len: 0, table_len: 0, plans_len: 0 }
    }

    /// Rewrites `value` after the plans and gives its length, or `None` if it needs no rewriting.
    fn rewrite(&mut self, name: &str, part: Part, value: &[u8]) -> Result<Option<usize>, Error> {
        let reader = part(&self.ours.message(name).ok_or(Error::UnknownMessage)?);
        let (table, rest) = self.scratch.split_at_mut_checked(self.table_len).unwrap_or_default();
        let other = view(table, self.rows_len);
        if find_plan(rest.get(..self.plans_len).unwrap_or_default(), reader.id()).is_none() {
            let writer = part(&other.message(name).ok_or(Error::UnknownMessage)?);
            let free = rest.get_mut(self.plans_len..).unwrap_or_default();
            self.plans_len += add_plan(writer, reader, free, self.table_len + self.plans_len)?;
        }
        let (plans, free) = rest.split_at_mut_checked(self.plans_len).unwrap_or_default();
        let Some((writer, steps @ [_, ..])) = find_plan(plans, reader.id()) else {
            return Ok(None);
        };
        match Plan::from_parts(other.table().node(writer), reader, steps).rewrite(value, free) {
            Ok(rewritten) => Ok(Some(rewritten.len())),
            Err(error) => Err(match error.needed() {
                Some(needed) => lack(self.table_len + self.plans_len, needed),
                None => Error::Data(error),
            }),
        }
    }
}

impl<'a> Peer<'a> for AnyVersion<'a> {}

impl<'a> Sealed<'a> for AnyVersion<'a> {
    fn set_ours(&mut self, ours: Protocol<'a>) {
        self.ours = ours;
    }

    fn recognize(&self, hash: &Hash) -> Option<Version> {
        (self.hash.as_ref() == Some(hash)).then_some(Version::Other)
    }

    fn learn(&mut self, hash: &Hash, text: &[u8]) -> Result<(), Error> {
        (self.hash, self.plans_len) = (None, 0);
        let (protocol, _) =
            Protocol::parse_writer(text, self.scratch).map_err(|error| match error.cause {
                Cause::Storage { needed } => Error::Scratch { needed },
                _ => Error::Protocol,
            })?;
        let table = protocol.table();
        (self.rows_len, self.table_len) = (size_of_val(table.parts().0), table.table_size());
        self.hash = Some(*hash);
        Ok(())
    }

    fn other(&self) -> Option<Protocol<'_>> {
        self.hash.and(self.scratch.get(..self.table_len)).map(|table| view(table, self.rows_len))
    }

    fn translate<'b>(
        &'b mut self,
        name: &str,
        part: Part,
        value: &'b [u8],
    ) -> Result<&'b [u8], Error> {
        let had_plans = self.plans_len > 0;
        let mut rewritten = self.rewrite(name, part, value);
        if had_plans && matches!(rewritten, Err(Error::Scratch { .. })) {
            self.plans_len = 0;
            rewritten = self.rewrite(name, part, value);
        }
        let free = self.scratch.get(self.table_len + self.plans_len..).unwrap_or_default();
        Ok(rewritten?.map_or(value, |len| free.get(..len).unwrap_or_default()))
    }
}

/// The parser leaves the rows at the front of its storage, and the pool after them.
fn view(table: &[u8], rows_len: usize) -> Protocol<'_> {
    let (rows, pool) = table.split_at_checked(rows_len).unwrap_or_default();
    Protocol::from_table(Schema::from_parts(rows.as_chunks().0, pool, 0))
}

/// The writer's node and the steps for the reader's node `wanted`.
fn find_plan(mut plans: &[u8], wanted: u16) -> Option<(u16, &[[u8; STEP]])> {
    loop {
        let header: &Header = plans.split_off(..HEADER)?.as_chunks().0.first_chunk()?;
        let [reader, writer, count] = header.map(u16::from_le_bytes);
        let steps = plans.split_off(..usize::from(count) * STEP)?;
        if reader == wanted {
            return Some((writer, steps.as_chunks().0));
        }
    }
}

/// Puts a plan at the front of `free`, which starts `used` bytes into the scratch. Gives its size.
fn add_plan(
    writer: Schema<'_>,
    reader: Schema<'_>,
    free: &mut [u8],
    used: usize,
) -> Result<usize, Error> {
    let (header, room) = free.split_first_chunk_mut::<HEADER>().ok_or(lack(used, HEADER))?;
    let (plan, _) = Plan::new(writer, reader, room).map_err(|error| match error {
        ResolveError::Mismatch { mismatch, .. } => Error::Unresolved(mismatch),
        ResolveError::Scratch { needed } => lack(used + HEADER, needed as usize),
        ResolveError::TooComplex => Error::Protocol,
    })?;
    let count = if plan.is_verbatim() { 0 } else { plan.steps().len() };
    let fields: Header = [reader.id(), writer.id(), count as u16].map(u16::to_le_bytes);
    header.as_chunks_mut().0.iter_mut().zip(fields).for_each(|(to, from)| *to = from);
    Ok(HEADER + count * STEP)
}

fn lack(used: usize, more: usize) -> Error {
    Error::Scratch { needed: size(used.saturating_add(more)) }
}
