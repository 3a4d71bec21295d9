//! Which symbol, branch or field a Rust name stands for. Both directions use these rules.

use crate::Schema;
use crate::schema::Kind;
use crate::schema::view::split_name;

/// The index of `name` among `names`, which are asked for by index: the equal one, or else the
/// only one that differs just in namespace, case and underscores.
///
/// Names are usually in the same order on both sides, so the one at `hint` is tried first.
#[inline]
pub(super) fn find<'n>(
    name: &[u8],
    count: usize,
    hint: usize,
    names: impl Fn(usize) -> &'n [u8],
) -> Option<usize> {
    if hint < count && same(names(hint), name) { Some(hint) } else { search(name, count, &names) }
}

fn search<'n>(name: &[u8], count: usize, names: &dyn Fn(usize) -> &'n [u8]) -> Option<usize> {
    fn letters(name: &[u8]) -> impl Iterator<Item = u8> {
        split_name(name).1.iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase)
    }
    (0..count).find(|&index| same(names(index), name)).or_else(|| {
        let mut similar = (0..count).filter(|&index| letters(names(index)).eq(letters(name)));
        similar.next().filter(|_| similar.next().is_none())
    })
}

/// Names are short, and `memcmp` on a microcontroller costs more to start than this does to end.
#[inline(always)]
pub(super) fn same(a: &[u8], b: &[u8]) -> bool {
    // Both ends overlap in the middle, which leaves no loop.
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    match a.len() {
        len if len != b.len() => false,
        _ if cfg!(aligned) => a.iter().eq(b),
        ..2 => a.first() == b.first(),
        2..4 => ends::<2>(a, b),
        4..8 => ends::<4>(a, b),
        8..=16 => ends::<8>(a, b),
        _ => a == b,
    }
}

/// Whether `field` is called `name`.
#[inline(always)]
pub(super) fn is_called(field: Schema<'_>, name: &str) -> bool {
    match field.label().0 {
        // The length of a short name is one byte.
        [len, rest @ ..] if name.len() < 64 => {
            usize::from(*len) == 2 * name.len()
                && rest.get(..name.len()).is_some_and(|it| same(it, name.as_bytes()))
        }
        _ => field.label().name() == name.as_bytes(),
    }
}

pub(super) fn symbol(owner: Schema<'_>, name: &str, hint: usize) -> Option<usize> {
    let (row, count) = (owner.row(), owner.members(Kind::Enum).len());
    find(name.as_bytes(), count, hint, |index| owner.node(row.member(index as u16)).label().name())
}

pub(super) fn branch(union: Schema<'_>, name: &str, hint: usize) -> Option<usize> {
    let names = |index| union.branch(index).map_or(&[][..], |branch| branch.name().as_bytes());
    find(name.as_bytes(), union.branches().len(), hint, names)
}

/// The one field of `record` that a variant's value stands for, unless the value is the record.
///
/// `value` is the value's name if it is a struct.
pub(super) fn wrapped_field(record: Schema<'_>, value: Option<&str>) -> Option<u16> {
    let field = record.field(0).filter(|_| record.fields().len() == 1)?.schema();
    let may_be_struct = matches!(field.kind(), Kind::Record | Kind::Union);
    value.is_none_or(|name| may_be_struct && name != record.short_name()).then_some(field.id())
}
