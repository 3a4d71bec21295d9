//! The match finder that serves deflate and snappy.

const SLOTS: usize = 832;
/// Deflate's limits. Snappy loses next to nothing by sharing them.
const MAX_DISTANCE: usize = 32_768;
const MAX_LEN: usize = 258;
const MIN_LEN: usize = 3;

/// Bytes that repeat those `distance` bytes earlier.
#[derive(Clone, Copy, Default)]
pub struct Match {
    pub len: usize,
    pub distance: usize,
}

/// For each hash of three bytes, the last two places that had it, modulo 2¹⁶.
///
/// Candidates are compared before use, so a stale or wrapped place does no harm.
#[derive(Debug)]
pub struct Finder([[u16; 2]; SLOTS / 2]);

impl Finder {
    pub const fn new() -> Self {
        Self([[0; 2]; SLOTS / 2])
    }

    /// Cuts `plain` into literals that are each followed by a match of at least `min_len` bytes.
    /// The last literals come with a match of length 0. Stops when `emit` gives `None`.
    #[inline]
    pub fn split(
        &mut self,
        plain: &[u8],
        min_len: usize,
        mut emit: impl FnMut(&[u8], Match) -> Option<()>,
    ) -> Option<()> {
        // The output depends on this block alone.
        self.0.fill([0; 2]);
        let (mut done, mut held, mut last_distance) = (0, Match::default(), 0);
        for at in 0..=plain.len() {
            let places = self.remember(plain, at);
            if at < done {
                continue;
            }
            let mut best = Match::default();
            // Records repeat at one distance, so the last one is always worth a try.
            let [near, far] = places.map(|place| usize::from((at as u16).wrapping_sub(place)));
            for distance in [near, last_distance, far] {
                let len = common_len(plain, at, distance);
                if len > best.len {
                    best = Match { len, distance };
                }
            }
            // A match is held for one byte, in case a longer one starts there.
            if held.len >= min_len && held.len >= best.len {
                emit(plain.get(done..at - 1)?, held)?;
                (done, last_distance) = (at - 1 + held.len, held.distance);
                best = Match::default();
            }
            held = best;
        }
        emit(plain.get(done..)?, Match::default())
    }

    #[inline]
    fn remember(&mut self, plain: &[u8], at: usize) -> [u16; 2] {
        let Some(&[a, b, c]) = plain.get(at..).and_then(<[u8]>::first_chunk::<MIN_LEN>) else {
            return [0; 2];
        };
        let hash = u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 16;
        let Some(slot) = self.0.get_mut((hash as usize * (SLOTS / 2)) >> 16) else { return [0; 2] };
        core::mem::replace(slot, [at as u16, slot[0]])
    }
}

#[inline]
fn common_len(plain: &[u8], at: usize, distance: usize) -> usize {
    match (plain.get(at..), plain.get(at.wrapping_sub(distance)..)) {
        (Some(here), Some(there)) if (1..=MAX_DISTANCE).contains(&distance) => {
            here.iter().zip(there).take(MAX_LEN).take_while(|(a, b)| a == b).count()
        }
        _ => 0,
    }
}
