//! Processes and their threads.

use std::fmt::{self, Display};

use super::{FormatExtra, Markers, ProcessId, Samples};

/// An operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum System {
    /// macOS and iOS.
    MacOs,
    /// Linux and Android.
    Linux,
    /// Windows.
    Windows,
}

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
    /// The system that it ran on.
    pub system: Option<System>,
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
    /// Its samples: a table for each event, such as cache misses or allocations beside time. No two
    /// share a weight. The first is the default, and is always there, though it may be empty.
    pub tables: Vec<Samples>,
    /// Where a recorder kept a call graph in place of stacks, each sample's stack is one frame, and
    /// this has the same weights. A row whose stack is one frame is that function's total. One of
    /// two frames is what the second weighed when the first called it.
    pub call_graph: Option<Samples>,
    /// Its markers.
    pub markers: Markers,
    /// What only one format knows.
    pub format_extra: FormatExtra,
}

references!(Thread { process, tables, call_graph, markers });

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
            tables: vec![Samples::default()],
            call_graph: None,
            markers: Markers::default(),
            format_extra: FormatExtra::new(),
        }
    }
}
