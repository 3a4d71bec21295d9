//! Any number of points, reduced in bounded memory to what a picture can show of them.

use std::collections::BTreeMap;

/// Far more slices than a picture has columns, so that no column is drawn from too coarse a slice.
const MAX_SLICES: usize = 1 << 14;

/// A pause is a gap if it is this many times the usual step, rounded up to a power of two.
const GAP_FACTOR: u64 = 4;

/// A place on the time axis, and a value.
pub type Point = (i64, f64);

/// The points within one stretch of time. Keeping the extremes is what keeps spikes.
#[derive(Clone, Copy)]
struct Slice {
    first: Point,
    last: Point,
    low: Point,
    high: Point,
    /// The longest pause between two of the points, as its start and end.
    pause: (i64, i64),
}

impl Slice {
    fn of(point: Point) -> Self {
        Self { first: point, last: point, low: point, high: point, pause: (point.0, point.0) }
    }

    #[inline]
    fn absorb(&mut self, other: &Self) {
        let between = (self.last.0.min(other.last.0), self.first.0.max(other.first.0));
        for pause in [other.pause, between] {
            if length(pause) > length(self.pause) {
                self.pause = pause;
            }
        }
        self.first = if other.first.0 < self.first.0 { other.first } else { self.first };
        self.last = if other.last.0 >= self.last.0 { other.last } else { self.last };
        self.low = if other.low.1 < self.low.1 { other.low } else { self.low };
        self.high = if other.high.1 > self.high.1 { other.high } else { self.high };
    }
}

fn length((start, end): (i64, i64)) -> u64 {
    if end > start { end.abs_diff(start) } else { 0 }
}

/// The values of one field. They may come in any order.
pub struct Trace {
    /// Keyed by time, without its last `shift` bits.
    slices: BTreeMap<i64, Slice>,
    shift: u32,
    /// The slice that the last point fell into, which is where the next most likely falls.
    open: Option<Slice>,
    previous: i64,
    /// How many steps from one point to the next had each number of bits.
    steps: [u64; 65],
}

/// What there is to draw of a [`Trace`].
#[derive(Default)]
pub struct Shape {
    /// Runs of points, each to be joined by a line.
    pub lines: Vec<Vec<Point>>,
    /// Where data is missing, as start and end.
    pub gaps: Vec<(i64, i64)>,
}

impl Default for Trace {
    fn default() -> Self {
        Self { slices: BTreeMap::new(), shift: 0, open: None, previous: 0, steps: [0; 65] }
    }
}

impl Trace {
    /// Adds a point. One that is not finite is left out, like a missing one.
    #[inline]
    pub fn add(&mut self, time: i64, value: f64) {
        if !value.is_finite() {
            return;
        }
        if self.open.is_some() {
            self.steps[64 - time.abs_diff(self.previous).leading_zeros() as usize] += 1;
        }
        self.previous = time;
        let point = Slice::of((time, value));
        match &mut self.open {
            Some(open) if open.first.0 >> self.shift == time >> self.shift => open.absorb(&point),
            _ => {
                self.close();
                self.open = Some(point);
            }
        }
    }

    fn close(&mut self) {
        let Some(open) = self.open.take() else { return };
        self.insert(open);
        while self.slices.len() > MAX_SLICES {
            self.coarsen();
        }
    }

    fn insert(&mut self, slice: Slice) {
        let entry = self.slices.entry(slice.first.0 >> self.shift);
        entry.and_modify(|known| known.absorb(&slice)).or_insert(slice);
    }

    fn coarsen(&mut self) {
        self.shift += 1;
        std::mem::take(&mut self.slices).into_values().for_each(|slice| self.insert(slice));
    }

    /// The first and last time, if there is any point.
    pub fn span(&mut self) -> Option<(i64, i64)> {
        self.close();
        Some((self.slices.values().next()?.first.0, self.slices.values().next_back()?.last.0))
    }

    /// Reduces the trace for a picture in which one column of pixels is `column` long.
    pub fn shape(mut self, column: u64) -> Shape {
        self.close();
        while self.shift < 62 && 2 << self.shift <= column {
            self.coarsen();
        }
        let longest_step = self.usual_step().saturating_mul(GAP_FACTOR);
        let mut shape = Shape::default();
        let mut end = None;
        for slice in self.slices.into_values() {
            let before = end.replace(slice.last.0).map(|end| (end, slice.first.0));
            if before.is_none_or(|pause| length(pause) > longest_step) {
                shape.gaps.extend(before);
                shape.lines.push(Vec::new());
            }
            shape.gaps.extend(Some(slice.pause).filter(|&pause| length(pause) > longest_step));
            let mut points = vec![slice.first, slice.low, slice.high, slice.last];
            points.sort_by_key(|point| point.0);
            points.dedup();
            shape.lines.last_mut().expect("the first slice starts a line").extend(points);
        }
        shape
    }

    /// The median of the steps that are not 0, rounded up to a power of two.
    fn usual_step(&self) -> u64 {
        let mut left = self.steps[1..].iter().sum::<u64>().div_ceil(2);
        let reached = |&bits: &usize| {
            left = left.saturating_sub(self.steps[bits]);
            left == 0
        };
        (1..64).find(reached).map_or(u64::MAX, |bits| 1 << bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_spike_and_one_short_gap_survive_among_a_million_points() {
        let mut trace = Trace::default();
        for i in (0..1_000_000).filter(|i| !(700_000..700_020).contains(i)) {
            trace.add(i * 1000, if i == 123_457 { 99.0 } else { (i % 7) as f64 });
        }
        let shape = trace.shape(1_000_000);
        let points = shape.lines.concat();
        assert!(points.len() < 10_000);
        assert!(points.contains(&(123_457_000, 99.0)));
        assert_eq!(shape.gaps, [(699_999_000, 700_020_000)]);
    }

    #[test]
    fn a_long_gap_breaks_the_line_in_whatever_order_the_files_come() {
        let mut trace = Trace::default();
        (5000..6000).chain(0..1000).for_each(|i| trace.add(i, 1.0));
        assert_eq!(trace.span(), Some((0, 5999)));
        let shape = trace.shape(6);
        assert_eq!((shape.lines.len(), shape.gaps), (2, vec![(999, 5000)]));
    }
}
