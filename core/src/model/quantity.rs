//! What a weight measures, and how often that was sampled.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Unit;

/// What a weight measures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Quantity {
    /// The file does not say. Counts of samples are then taken for samples of time.
    #[default]
    Unknown,
    /// Time in which a thread ran on a CPU.
    CpuTime,
    /// Time that passed, whether a thread ran or not.
    WallTime,
    /// CPU time or wall time: the file does not say which, or a merge has added the two.
    Time,
    /// Time that passed by a program's own account of its tasks, as in Lean's trace. It covers the
    /// same work as a sampler's time, so the two are never added up.
    TracedTime,
    /// Waiting alone, such as for a lock: its length, or how often it happened.
    Waiting,
    /// All memory that was allocated, in bytes or objects.
    AllocatedMemory,
    /// The memory that was allocated and not freed, in bytes or objects.
    RetainedMemory,
    /// The memory that was in use when the most was.
    PeakMemory,
    /// The threads or goroutines that a dump lists.
    Threads,
    /// A hardware or software event, such as `cycles` or `page-faults`.
    Event(String),
}

impl Quantity {
    /// What profilers mean by a weight of this name and unit.
    pub(super) fn by_convention(name: &str, unit: &Unit) -> Self {
        let name = name.to_lowercase();
        let words: Vec<&str> = name.split(['_', '-', ' ', '.', ':']).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let is_duration = unit.in_nanoseconds().is_some();
        let is_time = is_duration || *unit == Unit::Samples;
        match &words[..] {
            ["off", "cpu", ..] => Self::Waiting,
            _ if has(&["delay", "contentions", "offcpu"]) => Self::Waiting,
            _ if is_duration && has(&["wait", "lock", "block"]) => Self::Waiting,
            ["alloc", "space" | "objects" | "size"] => Self::AllocatedMemory,
            ["inuse", "space" | "objects"] => Self::RetainedMemory,
            ["peak", "space" | "objects"] => Self::PeakMemory,
            ["cpu" | "task", "clock", ..] if is_time => Self::CpuTime,
            _ if is_time && has(&["cpu"]) => Self::CpuTime,
            _ if is_time && has(&["wall"]) => Self::WallTime,
            ["time" | "duration" | "elapsed"] | ["tracing", "ms"] if is_duration => Self::Time,
            _ if is_duration && Unit::named(&name) == *unit => Self::Time,
            _ => Self::Unknown,
        }
    }

    /// What the sum of two alike weights measures.
    #[must_use]
    pub fn added_to(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Unknown, _) | (_, Self::Unknown) if !self.is_time() && !other.is_time() => {
                Self::Unknown
            }
            _ => Self::Time,
        }
    }

    pub(super) fn is_time(&self) -> bool {
        matches!(self, Self::CpuTime | Self::WallTime | Self::Time)
    }
}

impl Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unknown => "unknown",
            Self::CpuTime => "CPU time",
            Self::WallTime => "wall time",
            Self::Time => "time",
            Self::TracedTime => "traced time",
            Self::Waiting => "waiting",
            Self::AllocatedMemory => "allocated memory",
            Self::RetainedMemory => "retained memory",
            Self::PeakMemory => "peak memory",
            Self::Threads => "threads",
            Self::Event(name) => name,
        })
    }
}

/// How much of a quantity lies between one sample and the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Period {
    /// How much; more than 0.
    pub amount: f64,
    /// Its unit.
    pub unit: Unit,
}

impl Period {
    /// One sample for every `amount` of `unit`.
    pub fn new(amount: f64, unit: Unit) -> Self {
        Self { amount, unit }
    }

    /// How long it is, if it is a time.
    pub fn in_milliseconds(&self) -> Option<f64> {
        match self.unit {
            Unit::Milliseconds => Some(self.amount),
            _ => Some(self.amount * self.unit.in_nanoseconds()? / 1e6),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity::*;
    use super::*;

    #[test]
    fn the_usual_names_tell_their_quantity() {
        for (name, unit, expected) in [
            ("cpu", "ns", CpuTime),
            ("cpu-clock:u", "ns", CpuTime),
            ("wall-time", "ns", WallTime),
            ("off_cpu", "ns", Waiting),
            ("delay", "ns", Waiting),
            ("contentions", "count", Waiting),
            ("lock-acquire-wait", "ns", Waiting),
            ("alloc_objects", "count", AllocatedMemory),
            ("inuse_space", "bytes", RetainedMemory),
            ("time", "s", Time),
            ("milliseconds", "ms", Time),
            ("cpu-migrations", "count", Unknown),
            ("gc_pause", "ns", Unknown),
            ("samples", "samples", Unknown),
            ("bytes", "bytes", Unknown),
        ] {
            assert_eq!(Quantity::by_convention(name, &Unit::named(unit)), expected, "{name}");
        }
    }
}
