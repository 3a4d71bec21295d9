//! Sequence numbers, and what a receiver counts.

/// Numbers below this are used only once after a start, so a restart does not look like a gap.
const FIRST_REUSED: u8 = 16;

/// The number after `number`: 0, 1, ... 255, 16, 17, ... 255, 16, ...
pub(super) const fn next(number: u8) -> u8 {
    if number == u8::MAX { FIRST_REUSED } else { number + 1 }
}

/// What a receiver has counted. Each count wraps around at 2³².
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

    #[inline]
    pub fn note(&mut self, number: u8) {
        let Some(expected) = self.expected.replace(next(number)) else { return };
        let gap = if number >= expected {
            number - expected
        } else if number < FIRST_REUSED {
            self.restarts = self.restarts.wrapping_add(1);
            number
        } else {
            number.wrapping_sub(expected).wrapping_sub(FIRST_REUSED)
        };
        self.lost = self.lost.wrapping_add(gap.into());
    }
}
