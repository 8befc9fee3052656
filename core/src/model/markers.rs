//! A thread's markers: named instants and intervals.

use super::column::{Columns, select};
use super::{CategoryId, Extra, PayloadId, StrId};

/// Which of a marker's times count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A moment, at its start time.
    Instant,
    /// From its start time to its end time.
    Interval,
    /// The start of an interval that a later marker of the same name ends.
    Start,
    /// The end of such an interval, at its end time.
    End,
}

impl Phase {
    /// Whether a marker in this phase has a start time.
    pub fn has_start(self) -> bool {
        self != Self::End
    }

    /// Whether it has an end time.
    pub fn has_end(self) -> bool {
        matches!(self, Self::Interval | Self::End)
    }
}

/// One marker.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Marker {
    /// Its name.
    pub name: StrId,
    /// Which of its times count.
    pub phase: Phase,
    /// Its kind of work.
    pub category: Option<CategoryId>,
    /// Its details.
    pub payload: Option<PayloadId>,
    start: f64,
    end: f64,
}

impl Marker {
    /// A marker without category or payload.
    pub fn new(name: StrId, phase: Phase, start: Option<f64>, end: Option<f64>) -> Self {
        let (start, end) = (start.unwrap_or(f64::NAN), end.unwrap_or(f64::NAN));
        Self { name, phase, category: None, payload: None, start, end }
    }

    /// When it starts, if its phase has a start.
    pub fn start(&self) -> Option<f64> {
        Some(self.start).filter(|time| self.phase.has_start() && !time.is_nan())
    }

    /// When it ends, if its phase has an end.
    pub fn end(&self) -> Option<f64> {
        Some(self.end).filter(|time| self.phase.has_end() && !time.is_nan())
    }

    /// Both times as they were given, also one that the phase ignores; NaN for none.
    pub fn given_times(&self) -> (f64, f64) {
        (self.start, self.end)
    }
}

/// A thread's markers, as columns.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Markers {
    pub(super) names: Vec<StrId>,
    phases: Vec<Phase>,
    categories: Vec<Option<CategoryId>>,
    payloads: Vec<Option<PayloadId>>,
    starts: Vec<f64>,
    ends: Vec<f64>,
    /// Whatever else was recorded with each marker.
    pub columns: Columns,
}

references!(Markers { names, categories, payloads });

impl Markers {
    /// Room for exactly so many markers, which saves the slack of growing.
    pub fn with_capacity(rows: usize) -> Self {
        Self {
            names: Vec::with_capacity(rows),
            phases: Vec::with_capacity(rows),
            categories: Vec::with_capacity(rows),
            payloads: Vec::with_capacity(rows),
            starts: Vec::with_capacity(rows),
            ends: Vec::with_capacity(rows),
            columns: Columns::new(),
        }
    }

    /// The number of markers.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no markers.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Adds a marker.
    pub fn push(&mut self, marker: Marker) {
        self.names.push(marker.name);
        self.phases.push(marker.phase);
        self.categories.push(marker.category);
        self.payloads.push(marker.payload);
        self.starts.push(marker.start);
        self.ends.push(marker.end);
    }

    /// A copy of the marker in a row.
    pub fn get(&self, row: usize) -> Marker {
        Marker {
            name: self.names[row],
            phase: self.phases[row],
            category: self.categories[row],
            payload: self.payloads[row],
            start: self.starts[row],
            end: self.ends[row],
        }
    }

    /// Copies of all markers, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Marker> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Keeps only these rows, in this order.
    pub fn select(&mut self, rows: &[usize]) {
        self.names = select(&self.names, rows);
        self.phases = select(&self.phases, rows);
        self.categories = select(&self.categories, rows);
        self.payloads = select(&self.payloads, rows);
        self.starts = select(&self.starts, rows);
        self.ends = select(&self.ends, rows);
        for column in self.columns.values_mut() {
            *column = column.select(rows);
        }
    }

    pub(super) fn shift(&mut self, ms: f64) {
        for ((phase, start), end) in self.phases.iter().zip(&mut self.starts).zip(&mut self.ends) {
            if phase.has_start() {
                *start += ms;
            }
            if phase.has_end() {
                *end += ms;
            }
        }
    }
}

/// How a viewer shows the payloads of one type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MarkerSchema {
    /// The `type` of the payloads that it describes.
    pub name: String,
    /// Everything else, as the Firefox Profiler defines it: `display`, `fields` and labels.
    pub definition: Extra,
}

impl MarkerSchema {
    /// A schema for payloads of type `name`.
    pub fn new(name: &str, definition: Extra) -> Self {
        Self { name: name.into(), definition }
    }
}
