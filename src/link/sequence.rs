//! Sequence numbers, and what a receiver counts.

/// Numbers below this are used only once after a start, so a restart does not look like a gap.
const FIRST_REUSED: u8 = 16;

/// The number after `number`: 0, 1, ... 255, 16, 17, ... 255, 16, ...
pub(super) const fn next(number: u8) -> u8 {
    if number == u8::MAX { FIRST_REUSED } else { number + 1 }
}

/// What a receiver has counted. For a radio, read packets for frames. Counts wrap around at 2³².
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Stats {
    /// Frames that passed their check.
    pub frames: u32,
    /// Frames that were sent and did not pass, going by the gaps in the sequence numbers.
    /// One gap of 240 frames or more is counted short by a multiple of 240.
    pub lost: u32,
    /// Runs of bytes that failed their check: noise, or frames of a schema that is not known.
    pub damaged: u32,
    /// Runs of bytes that were longer than the buffer.
    pub oversized: u32,
    /// The buffer that the longest of those would have needed.
    pub needed: u32,
    /// How often the sender started afresh.
    pub restarts: u32,
}

/// Follows the sequence numbers of the frames that passed their check.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sequence {
    expected: Option<u8>,
    pub lost: u32,
    pub restarts: u32,
}

impl Sequence {
    pub const NEW: Self = Self { expected: None, lost: 0, restarts: 0 };

    /// Returns how many numbers were skipped.
    #[inline]
    pub fn note(&mut self, number: u8) -> u8 {
        let Some(expected) = self.expected.replace(next(number)) else { return 0 };
        let gap = distance(expected, number).unwrap_or_else(|| {
            self.restarts = self.restarts.wrapping_add(1);
            number
        });
        self.lost = self.lost.wrapping_add(gap.into());
        gap
    }
}

/// A [`Sequence`] for packets, which may overtake each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unordered {
    pub sequence: Sequence,
    /// The numbers that were counted as lost, from the latest number backwards.
    missing: u32,
}

impl Unordered {
    pub const NEW: Self = Self { sequence: Sequence::NEW, missing: 0 };

    pub fn note(&mut self, number: u8) {
        let age = self.sequence.expected.and_then(|expected| distance(next(number), expected));
        match age.and_then(|age| 1u32.checked_shl(age.into())) {
            Some(bit) if self.missing & bit != 0 => {
                self.missing ^= bit;
                self.sequence.lost = self.sequence.lost.wrapping_sub(1);
            }
            Some(_) if number >= FIRST_REUSED => {}
            _ => {
                let gap = self.sequence.note(number).into();
                self.missing = !(!self.missing).unbounded_shl(gap) << 1;
            }
        }
    }
}

/// How many steps lead from one number to the other, if any do.
#[inline]
fn distance(from: u8, to: u8) -> Option<u8> {
    let wrapped = to.wrapping_sub(from).wrapping_sub(FIRST_REUSED);
    to.checked_sub(from).or((to >= FIRST_REUSED).then_some(wrapped))
}
