//! Processes, their threads and their counters.

use std::fmt::{self, Display};

use super::{Columns, Extra, Markers, ProcessId, Samples, Sampling, ThreadId};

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
    /// How it was sampled, where a merge has made that differ from what the metadata says.
    #[doc(hidden)]
    pub sampling: Option<Sampling>,
    /// Its samples.
    pub samples: Samples,
    /// Tables of allocations, each known by the name of its weight.
    pub allocations: Vec<Samples>,
    /// Its markers.
    pub markers: Markers,
    /// Whatever else the file said.
    pub extra: Extra,
}

references!(Thread { process, samples, allocations, markers });

impl Thread {
    /// A thread with nothing recorded yet.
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
            sampling: None,
            samples: Samples::default(),
            allocations: Vec::new(),
            markers: Markers::default(),
            extra: Extra::new(),
        }
    }

    /// Its samples, and then its tables of allocations.
    pub fn sample_tables(&self) -> impl Iterator<Item = &Samples> {
        std::iter::once(&self.samples).chain(&self.allocations)
    }

    /// The same tables, to be changed.
    pub fn sample_tables_mut(&mut self) -> impl Iterator<Item = &mut Samples> {
        std::iter::once(&mut self.samples).chain(&mut self.allocations)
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
