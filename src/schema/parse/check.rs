//! The last pass: what may not occur twice.

use super::Cause;
use super::storage::{Gap, Storage};
use crate::schema::row::{self, HEADER, NUMBER, Row};
use crate::schema::{Kind, Schema};

/// A cause, at a node.
type Fault = (Cause, u16);

pub(super) fn finished_table(storage: &mut Storage<'_>) -> Result<(), Fault> {
    let mut redefined = false;
    let (table, mut gap) = storage.split();
    for (id, header) in row::headers(table.rows) {
        check_members(table, id, &mut gap)?;
        if header.is_definition() && first_definition(table, id) != id {
            redefined = true;
            check_same(table, [first_definition(table, id), id], &mut gap)
                .map_err(|it| (it, id))?;
        }
    }
    if redefined {
        share_definitions(storage);
    }
    Ok(())
}

/// Finds equal names or branches through a hash table, since an enum may have thousands.
fn check_members(table: Schema<'_>, header_id: u16, gap: &mut Gap<'_>) -> Result<(), Fault> {
    let header = table.node(header_id).row();
    let is_union = header.header_kind() == Some(Kind::Union);
    let name = |id| match table.node(id) {
        branch if is_union => branch.name().as_bytes(),
        member => member.label().name(),
    };
    gap.truncate(0);
    let size = (usize::from(header.link) * 3 / 2 + 1).next_power_of_two();
    let buckets = gap.grow(size * 2).map_err(|cause| (cause, header_id))?;
    buckets.fill(0);
    let buckets = buckets.as_chunks_mut::<2>().0;
    for index in 0..header.link {
        let member = table.node(header_id.wrapping_add(1).wrapping_add(index));
        if is_union && member.kind() == Kind::Union {
            return Err((Cause::NestedUnion, member.id));
        }
        // A marked union is the list of a protocol's types, which may repeat one.
        let exempt = if is_union { header.is_marked() } else { member.row().info == 0 };
        if exempt || member.row().code == NUMBER {
            continue;
        }
        let mut hash = name(member.id)
            .iter()
            .fold(0x811c_9dc5u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        while let Some(bucket) = buckets.get_mut(hash as usize & (size - 1)) {
            match u16::from_le_bytes(*bucket) {
                0 => {
                    *bucket = member.id.to_le_bytes();
                    break;
                }
                other if name(other) != name(member.id) => hash = hash.wrapping_add(1),
                _ if is_union => return Err((Cause::DuplicateBranch, member.id)),
                _ => return Err((Cause::DuplicateName, member.id)),
            }
        }
    }
    Ok(())
}

/// Checks that a repeated definition equals the first, as when two files embed one type.
fn check_same(table: Schema<'_>, headers: [u16; 2], gap: &mut Gap<'_>) -> Result<(), Cause> {
    let push =
        |gap: &mut Gap<'_>, ids: [u16; 2]| gap.push(ids.map(u16::to_le_bytes).as_flattened());
    gap.truncate(0);
    push(gap, headers)?;
    let mut done = 0;
    while let [a0, a1, b0, b1, ..] = *gap.since(done) {
        done += 4;
        let [a, b] = [[a0, a1], [b0, b1]].map(u16::from_le_bytes);
        for index in 0..=table.node(a).row().link {
            let [a, b] = [a, b].map(|header| table.node(header.wrapping_add(index)));
            if !same_row(a, b) {
                return Err(Cause::Redefined);
            }
            if matches!(a.kind(), Kind::Array | Kind::Map | Kind::Union) {
                push(gap, [a.row().link, b.row().link])?;
            }
        }
    }
    Ok(())
}

fn same_row(a: Schema<'_>, b: Schema<'_>) -> bool {
    let (row_a, row_b) = (a.row(), b.row());
    let label = |node: Schema<'_>| node.row().label(a.pool).parts().map(|(parts, _)| parts);
    (row_a.code, row_a.flags) == (row_b.code, row_b.flags)
        && match row_a.code {
            NUMBER => row_a.info == row_b.info,
            code if code & HEADER != 0 => row_a.link == row_b.link && label(a) == label(b),
            _ => label(a) == label(b) && a.name() == b.name() && a.logical() == b.logical(),
        }
}

/// Points every use of a name at its first definition.
fn share_definitions(storage: &mut Storage<'_>) {
    for id in 0..storage.row_count() {
        let node = storage.split().0.node(id);
        if let Some(header) = node.definition().filter(|_| node.header().is_definition()) {
            let row = Row { link: first_definition(node, header), ..node.row() };
            storage.set_row(id, row);
        }
    }
}

fn first_definition(table: Schema<'_>, header: u16) -> u16 {
    let name = table.node(header).label().name();
    row::definition(table.rows, table.pool, name).map_or(header, |(id, _)| id)
}
