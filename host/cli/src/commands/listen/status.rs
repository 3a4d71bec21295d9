//! The line that shows the rate and the losses.

use std::fmt::Display;
use std::time::{Duration, Instant};

use avrolet::link::Listener;
use indicatif::{ProgressBar, ProgressStyle};

use crate::report::{self, counted};

pub struct Status {
    pub records: u64,
    /// Records that passed the frame's check, and are no datum of their schema.
    pub invalid: u64,
    bar: ProgressBar,
    shown_at: Instant,
    shown_records: u64,
}

impl Status {
    /// Unless it is `live` and on a terminal, the line is printed now and then.
    pub fn new(live: bool) -> Self {
        let bar = if live { ProgressBar::no_length() } else { ProgressBar::hidden() };
        bar.set_style(ProgressStyle::with_template("{wide_msg}").expect("it is a constant"));
        Self { records: 0, invalid: 0, bar, shown_at: Instant::now(), shown_records: 0 }
    }

    pub fn note(&self, message: impl Display) {
        self.bar.suspend(|| report::note(message));
    }

    pub fn update(&mut self, listener: &Listener<'_>) {
        let elapsed = self.shown_at.elapsed();
        if elapsed < Duration::from_secs(if self.bar.is_hidden() { 10 } else { 1 }) {
            return;
        }
        let rate = (self.records - self.shown_records) as f64 / elapsed.as_secs_f64();
        (self.shown_at, self.shown_records) = (Instant::now(), self.records);
        let line = format!("{rate:.1} records/s; {}", self.totals(listener));
        if self.bar.is_hidden() { report::note(line) } else { self.bar.set_message(line) }
    }

    pub fn finish(&self, listener: &Listener<'_>) {
        self.bar.finish_and_clear();
        report::note(self.totals(listener));
    }

    fn totals(&self, listener: &Listener<'_>) -> String {
        let (stats, waiting) = (listener.stats(), listener.waiting());
        let (records, lost) =
            (counted(self.records, "record"), counted(stats.lost.into(), "frame"));
        let mut text =
            format!("{records}, {lost} lost, {} damaged", stats.damaged.saturating_sub(waiting));
        for (count, what) in [
            (waiting.into(), "without a schema"),
            (self.invalid, "invalid"),
            (stats.oversized.into(), "longer than --max-block"),
        ] {
            if count > 0 {
                text += &format!(", {count} {what}");
            }
        }
        match stats.restarts {
            0 => text,
            restarts => format!("{text}, {}", counted(restarts.into(), "restart")),
        }
    }
}
