//! Whether a new schema can live with the old ones.

use core::fmt;
use core::str::FromStr;

use super::{Mismatch, Plan, ResolveError};
use crate::Schema;

/// Who has to read whose data. The names are those of schema registries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Mode {
    /// The new schema reads data of the one before it.
    Backward,
    /// The new schema reads data of all earlier ones.
    BackwardTransitive,
    /// The schema before the new one reads its data.
    Forward,
    /// All earlier schemas read the new one's data.
    ForwardTransitive,
    /// Both `Backward` and `Forward`.
    Full,
    /// Both `BackwardTransitive` and `ForwardTransitive`.
    FullTransitive,
}

impl Mode {
    /// Every mode.
    pub const ALL: [Self; 6] = [
        Self::Backward,
        Self::BackwardTransitive,
        Self::Forward,
        Self::ForwardTransitive,
        Self::Full,
        Self::FullTransitive,
    ];

    /// The name that [`FromStr`] reads, such as `backward-transitive`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Backward => "backward",
            Self::BackwardTransitive => "backward-transitive",
            Self::Forward => "forward",
            Self::ForwardTransitive => "forward-transitive",
            Self::Full => "full",
            Self::FullTransitive => "full-transitive",
        }
    }

    fn directions(self) -> &'static [Direction] {
        match self {
            Self::Backward | Self::BackwardTransitive => &[Direction::Backward],
            Self::Forward | Self::ForwardTransitive => &[Direction::Forward],
            Self::Full | Self::FullTransitive => &[Direction::Backward, Direction::Forward],
        }
    }

    fn is_transitive(self) -> bool {
        !matches!(self, Self::Backward | Self::Forward | Self::Full)
    }
}

/// Reads a mode's name, also as registries spell it (`BACKWARD_TRANSITIVE`).
impl FromStr for Mode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let plain =
            text.bytes().map(|byte| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() });
        let mode = Self::ALL.into_iter().find(|mode| plain.clone().eq(mode.name().bytes()));
        mode.ok_or("expected backward, forward or full, with or without -transitive")
    }
}

/// Which of two schemas is the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Direction {
    /// The new schema reads old data.
    Backward,
    /// The old schema reads new data.
    Forward,
}

/// One reason why a new schema is not compatible. It prints the field, both types and the cause.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'a> {
    /// The index of the old schema.
    pub old: usize,
    /// Which of the two is the reader.
    pub direction: Direction,
    /// What is wrong, and where.
    pub mismatch: Mismatch,
    /// The schema of the data.
    pub writer: Schema<'a>,
    /// The schema that cannot read it.
    pub reader: Schema<'a>,
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = match self.direction {
            Direction::Backward => "the new schema cannot read old data",
            Direction::Forward => "the old schema cannot read new data",
        };
        write!(f, "{who}: {}", self.mismatch.explain(self.writer, self.reader))
    }
}

/// Scratch memory that is enough for any two schemas that can be resolved at all.
pub const MAX_SCRATCH: usize = 1 << 21;

/// Passes each reason why `new` breaks `mode` to `report`, and returns whether there was none.
///
/// `old` runs from the oldest schema to the latest. All must come from [`Schema::parse`], which
/// keeps defaults and aliases.
pub fn check<'a>(
    old: &[Schema<'a>],
    new: Schema<'a>,
    mode: Mode,
    scratch: &mut [u8],
    mut report: impl FnMut(Finding<'a>),
) -> Result<bool, ResolveError> {
    let first = if mode.is_transitive() { 0 } else { old.len().saturating_sub(1) };
    let mut compatible = true;
    for (index, &old) in old.iter().enumerate().skip(first) {
        for &direction in mode.directions() {
            let (writer, reader) =
                if direction == Direction::Backward { (old, new) } else { (new, old) };
            for mismatch in Plan::with_mismatches(writer, reader, scratch)?.0.mismatches() {
                compatible = false;
                report(Finding { old: index, direction, mismatch, writer, reader });
            }
        }
    }
    Ok(compatible)
}
