//! Avro's rules for which type, branch and field of the reader goes with the writer's.

use super::step::NONE;
use super::{Reason, ResolveError};
use crate::Schema;
use crate::schema::{Field, Kind, Logical};

/// Two unions of many similar records cost the product of their sizes to match.
const MAX_COMPARISONS: u32 = 200_000_000;

/// Checks two types that are not unions, without looking inside them.
///
/// Like Java, this does not compare the names of records.
pub(super) fn check_types(writer: Schema<'_>, reader: Schema<'_>) -> Result<(), Reason> {
    let same_meaning = match (writer.logical(), reader.logical()) {
        (Some(Logical::Decimal { scale: a, .. }), Some(Logical::Decimal { scale: b, .. })) => {
            a == b
        }
        (Some(a), Some(b)) => a == b,
        _ => true,
    };
    match (writer.kind(), reader.kind()) {
        (from, to) if from != to && !promotes(from, to) => Err(Reason::Type),
        (Kind::Enum | Kind::Fixed, _)
            if writer.short_name() != reader.short_name() && !is_alias(writer, reader) =>
        {
            Err(Reason::Name)
        }
        _ if writer.size() != reader.size() => Err(Reason::Size),
        _ if !same_meaning => Err(Reason::Logical),
        _ => Ok(()),
    }
}

fn promotes(from: Kind, to: Kind) -> bool {
    use Kind::{Bytes, Double, Float, Int, Long, String};
    matches!(
        (from, to),
        (Int, Long)
            | (Int | Long, Float)
            | (Int | Long | Float, Double)
            | (String, Bytes)
            | (Bytes, String)
    )
}

fn is_alias(writer: Schema<'_>, reader: Schema<'_>) -> bool {
    reader.aliases().any(|alias| alias == writer.name())
}

/// A list of indexes in scratch memory.
pub(super) struct Indexes<'m>(&'m mut [[u8; 2]]);

impl Indexes<'_> {
    pub fn get(&self, at: u16) -> Option<u16> {
        self.0.get(usize::from(at)).map(|it| u16::from_le_bytes(*it)).filter(|&it| it != NONE)
    }

    pub fn set(&mut self, at: u16, index: u16) {
        if let Some(bytes) = self.0.get_mut(usize::from(at)) {
            *bytes = index.to_le_bytes();
        }
    }
}

/// Takes a list of `len` absent indexes off the end of `memory`, which held `size` bytes at first.
pub(super) fn take_indexes<'m>(
    memory: &mut &'m mut [u8],
    len: usize,
    size: usize,
) -> Result<Indexes<'m>, ResolveError> {
    let needed = (size.saturating_sub(memory.len()) + 2 * len) as u32;
    let list = memory.split_off_mut(memory.len().wrapping_sub(2 * len)..);
    let list = list.ok_or(ResolveError::Scratch { needed })?;
    list.fill(0xff);
    Ok(Indexes(list.as_chunks_mut().0))
}

/// Matches by name, and keeps count of the work.
pub(super) struct Matcher {
    comparisons: u32,
    /// The size of the whole scratch memory, for errors.
    size: usize,
}

impl Matcher {
    pub fn new(size: usize) -> Self {
        Self { comparisons: 0, size }
    }

    pub fn count(&mut self, comparisons: usize) -> Result<(), ResolveError> {
        self.comparisons = self.comparisons.saturating_add(comparisons as u32);
        if self.comparisons > MAX_COMPARISONS { Err(ResolveError::TooComplex) } else { Ok(()) }
    }

    /// The field or symbol of `owner` with this name. The search starts at `hint`, which makes
    /// it immediate while the order is unchanged.
    pub fn find(
        &mut self,
        owner: Schema<'_>,
        name: &[u8],
        hint: u16,
    ) -> Result<Option<u16>, ResolveError> {
        let count = owner.header().link;
        let hint = hint.min(count);
        for index in (hint..count).chain(0..hint) {
            self.count(1)?;
            if member_name(owner, index) == name {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// For each field of `reader`, the index of the writer's field that it reads.
    ///
    /// An alias renames the writer's field first. Where two fields then share a name, the one that
    /// had it all along wins, and the other goes by its own name again.
    pub fn fields<'m>(
        &mut self,
        writer: Schema<'_>,
        reader: Schema<'_>,
        memory: &mut &'m mut [u8],
    ) -> Result<Indexes<'m>, ResolveError> {
        let count = reader.fields().len();
        let mut sources = take_indexes(memory, count, self.size)?;
        // Data of the reader's own schema must not be renamed.
        let use_aliases = reader.fields().any(|field| field.aliases().next().is_some())
            && !writer.fields().map(|it| it.name()).eq(reader.fields().map(|it| it.name()));
        self.count(count + 1)?;
        let mut hint = 0;
        for (mut source, field) in (0..u16::MAX).zip(writer.fields()) {
            let mut target = None;
            if use_aliases {
                self.count(4 * count)?;
                let has_alias = |it: Field<'_>| it.aliases().any(|it| it == field.name());
                target = reader.fields().position(has_alias).map(|index| index as u16);
            }
            if target.is_none() {
                target = self.find(reader, member_name(writer, source), hint)?;
            }
            while let Some(index) = target {
                hint = index.wrapping_add(1);
                let Some(rival) = sources.get(index) else {
                    sources.set(index, source);
                    break;
                };
                // Only a damaged table has a name twice. The two would take turns for ever.
                if member_name(writer, source) == member_name(writer, rival) {
                    break;
                }
                if member_name(writer, source) == member_name(reader, index) {
                    sources.set(index, source);
                    source = rival;
                }
                target = self.find(reader, member_name(writer, source), hint)?;
            }
        }
        Ok(sources)
    }

    /// The branch of the reader's `union` for a writer's type, which had the index `position` if
    /// it is a branch too.
    ///
    /// In Java's order: an alias, the same type, a record whose fields fit, a promotion.
    pub fn branch(
        &mut self,
        writer: Schema<'_>,
        position: Option<u16>,
        union: Schema<'_>,
        memory: &mut [u8],
    ) -> Result<Option<u16>, ResolveError> {
        self.count(4 * union.branches().len())?;
        if let Some(index) = exact_branch(writer, union) {
            return Ok(Some(index as u16));
        }
        let mut found = None;
        for (index, branch) in (0..u16::MAX).zip(union.branches()) {
            let same_short_name = branch.short_name() == writer.short_name();
            if promotes(writer.kind(), branch.kind()) {
                return Ok(Some(index));
            } else if writer.kind() != branch.kind() || (found.is_some() && !same_short_name) {
                continue;
            }
            let fits = match writer.kind() {
                Kind::Record => self.fields_fit(writer, branch, memory)?,
                _ => same_short_name,
            };
            if fits && same_short_name && position == Some(index) {
                return Ok(position);
            }
            found = fits.then_some(index).or(found);
        }
        Ok(found)
    }

    /// Whether a record's own fields resolve. Like Java, this looks no deeper than it must.
    fn fields_fit(
        &mut self,
        writer: Schema<'_>,
        reader: Schema<'_>,
        mut memory: &mut [u8],
    ) -> Result<bool, ResolveError> {
        let sources = self.fields(writer, reader, &mut memory)?;
        for (index, field) in (0..u16::MAX).zip(reader.fields()) {
            let fits = match sources.get(index).and_then(|source| writer.field(source.into())) {
                None => field.default().is_some(),
                Some(source) => self.field_fits(source.schema(), field.schema(), memory)?,
            };
            if !fits {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn field_fits(
        &mut self,
        writer: Schema<'_>,
        reader: Schema<'_>,
        memory: &mut [u8],
    ) -> Result<bool, ResolveError> {
        if writer.kind() == Kind::Union || exact_branch(writer, reader).is_some() {
            return Ok(true);
        }
        self.count(4 * reader.branches().len())?;
        for candidate in reader.branches().chain([reader]) {
            if check_types(writer, candidate).is_err() {
                continue;
            }
            let sources = self.fields(writer, candidate, &mut &mut *memory)?;
            let mut fields = (0..u16::MAX).zip(candidate.fields());
            if fields
                .all(|(index, field)| sources.get(index).is_some() || field.default().is_some())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

pub(super) fn member_name(owner: Schema<'_>, index: u16) -> &[u8] {
    owner.node(owner.row().member(index)).label().name()
}

fn exact_branch(writer: Schema<'_>, union: Schema<'_>) -> Option<usize> {
    let find = |is_it: &dyn Fn(Schema<'_>) -> bool| {
        union.branches().position(|branch| branch.kind() == writer.kind() && is_it(branch))
    };
    find(&|branch| is_alias(writer, branch)).or_else(|| find(&|it| it.name() == writer.name()))
}
