//! Processes, their threads and their counters.

use std::fmt::{self, Display};

use super::{Columns, Extra, FormatExtra, Markers, ProcessId, Samples, System, ThreadId};

/// A process. Threads belong together when their processes have the same `pid`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Process {
    /// Its id; text, because recorders tell reused ids apart as `123.1`.
    pub pid: String,
    /// Its name.
    pub name: Option<String>,
    /// Its role in a browser, such as `tab` or `gpu`.
    pub role: Option<String>,
    /// When it started.
    pub start: Option<f64>,
    /// When it ended.
    pub end: Option<f64>,
}

impl Process {
    /// A process of which only the id is known.
    pub fn new(pid: impl Display) -> Self {
        Self { pid: pid.to_string(), ..Self::default() }
    }
}

references!(Process {});

/// A thread's id, as its recorder wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tid {
    /// A number.
    Number(i64),
    /// Text, such as `123.1` for a reused id.
    Text(String),
}

impl Tid {
    /// A number where the text is one.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Self {
        text.parse().map_or_else(|_| text.into(), Self::Number)
    }
}

impl Display for Tid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl From<i64> for Tid {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Tid {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// A stretch of time in which nothing was recorded.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pause {
    /// When it began, if within the profile.
    pub start: Option<f64>,
    /// When it ended, if within the profile.
    pub end: Option<f64>,
    /// Why.
    pub reason: String,
}

/// A thread and all that was recorded of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Thread {
    /// Its process.
    pub process: ProcessId,
    /// Its id.
    pub tid: Tid,
    /// The name to show.
    pub name: String,
    /// The name that it was recorded under, where a stage has changed `name`.
    pub original_name: Option<String>,
    /// What else identifies it, such as its dispatch queue.
    pub description: Option<String>,
    /// Whether it is its process's main thread.
    pub is_main: bool,
    /// When it started.
    pub start: Option<f64>,
    /// When it ended.
    pub end: Option<f64>,
    /// When it was not recorded.
    pub pauses: Vec<Pause>,
    /// The system that it ran on, where a merge has made that differ from what the metadata says.
    #[doc(hidden)]
    pub own_system: Option<Option<System>>,
    /// Its samples.
    pub samples: Samples,
    /// Samples that were taken on other occasions than `samples`, and so share no weight with
    /// them: a table for each further event, such as cache misses beside cycles.
    pub other_samples: Vec<Samples>,
    /// Tables of allocations, each known by the name of its weight.
    pub allocations: Vec<Samples>,
    /// Its markers.
    pub markers: Markers,
    /// What only one format knows.
    pub format_extra: FormatExtra,
    /// Whatever else a file of the Firefox Profiler said.
    #[deprecated(note = "only the Firefox Profiler's formats use it; others use `format_extra`")]
    pub extra: Extra,
}

references!(Thread { process, samples, other_samples, allocations, markers });

impl Thread {
    /// A thread with nothing recorded yet.
    #[expect(deprecated, reason = "every field needs a value")]
    pub fn new(process: ProcessId, tid: impl Into<Tid>, name: &str) -> Self {
        Self {
            process,
            tid: tid.into(),
            name: name.into(),
            original_name: None,
            description: None,
            is_main: false,
            start: None,
            end: None,
            pauses: Vec::new(),
            own_system: None,
            samples: Samples::default(),
            other_samples: Vec::new(),
            allocations: Vec::new(),
            markers: Markers::default(),
            format_extra: FormatExtra::new(),
            extra: Extra::new(),
        }
    }

    /// Its samples, its other samples, and then its tables of allocations.
    pub fn sample_tables(&self) -> impl Iterator<Item = &Samples> {
        std::iter::once(&self.samples).chain(&self.other_samples).chain(&self.allocations)
    }

    /// The same without the allocations.
    #[doc(hidden)]
    pub fn event_tables(&self) -> impl Iterator<Item = &Samples> + Clone {
        std::iter::once(&self.samples).chain(&self.other_samples)
    }

    /// Its samples and allocations, to be changed.
    pub fn sample_tables_mut(&mut self) -> impl Iterator<Item = &mut Samples> {
        std::iter::once(&mut self.samples)
            .chain(&mut self.other_samples)
            .chain(&mut self.allocations)
    }
}

/// Quantities that a process measured over time, such as its memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counter {
    /// The thread that it is shown with, and whose process it belongs to.
    pub thread: ThreadId,
    /// When each measurement was taken.
    pub times: Vec<f64>,
    /// The measurements; `count` is the change since the one before.
    pub columns: Columns,
    /// Its name, category, description and looks, as the Firefox Profiler defines them.
    pub extra: Extra,
}

references!(Counter { thread });

impl Counter {
    /// A counter with no measurements yet.
    pub fn new(thread: ThreadId) -> Self {
        Self { thread, times: Vec::new(), columns: Columns::new(), extra: Extra::new() }
    }

    /// Keeps only these measurements, in this order.
    pub fn select(&mut self, rows: &[usize]) {
        self.times = super::column::select(&self.times, rows);
        for column in self.columns.values_mut() {
            *column = column.select(rows);
        }
    }
}
