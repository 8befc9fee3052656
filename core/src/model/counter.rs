//! Quantities that were measured over time.

use super::column::select;
use super::{Columns, FormatExtra, ThreadId, Unit};

/// What a counter measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CounterKind {
    /// Memory in use.
    Memory,
    /// Data that was sent or received.
    Bandwidth,
    /// Energy that was used.
    Energy,
    /// The CPU time of a whole process.
    Cpu,
    /// The recorder's own cost. Its parts are in the further columns.
    Overhead,
    /// Anything else.
    Other,
}

impl CounterKind {
    /// Whether the sum of the changes is what matters, as of memory. Otherwise each change is an
    /// amount that was used, as of energy.
    pub fn is_level(self) -> bool {
        matches!(self, Self::Memory | Self::Other)
    }
}

/// A quantity that a process measured over time, such as its memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counter {
    /// The thread that it is shown with, and whose process it belongs to.
    pub thread: ThreadId,
    /// Its name.
    pub name: String,
    /// A few words on what it is.
    pub description: String,
    /// What it measures.
    pub kind: CounterKind,
    /// The unit of its changes.
    pub unit: Unit,
    /// When each measurement was taken.
    pub times: Vec<f64>,
    /// By how much it changed since the measurement before; NaN where that is unknown.
    pub changes: Vec<f64>,
    /// Whatever else was recorded with each measurement.
    pub columns: Columns,
    /// What only one format knows.
    pub format_extra: FormatExtra,
}

references!(Counter { thread });

impl Counter {
    /// A counter with no measurements yet.
    pub fn new(thread: ThreadId, name: &str, kind: CounterKind, unit: Unit) -> Self {
        Self {
            thread,
            name: name.into(),
            description: String::new(),
            kind,
            unit,
            times: Vec::new(),
            changes: Vec::new(),
            columns: Columns::new(),
            format_extra: FormatExtra::new(),
        }
    }

    /// Gives it these readings, each a time and the level then.
    #[must_use]
    pub fn with_levels(mut self, readings: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut before = 0.0;
        for (time, level) in readings {
            self.times.push(time);
            self.changes.push(level - std::mem::replace(&mut before, level));
        }
        self
    }

    /// Keeps only these measurements, in this order.
    pub fn select(&mut self, rows: &[usize]) {
        self.times = select(&self.times, rows);
        self.changes = select(&self.changes, rows);
        for column in self.columns.values_mut() {
            *column = column.select(rows);
        }
    }
}
