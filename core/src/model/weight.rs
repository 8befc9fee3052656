//! What a weight measures, and the choice of one weight for outputs that hold only one.

use std::fmt::{self, Display};

use super::{Profile, Samples, Thread};
use crate::plugin::Context;
use crate::wording::{count, unknown};
use crate::{Error, Result};

/// The unit of a weight.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// Samples, each of which stands for one interval of time.
    Samples,
    /// Nanoseconds.
    Nanoseconds,
    /// Microseconds.
    Microseconds,
    /// Milliseconds.
    Milliseconds,
    /// Seconds.
    Seconds,
    /// Bytes.
    Bytes,
    /// Anything else, such as `count` or `cycles`.
    Other(String),
}

impl Unit {
    /// The unit with this name or abbreviation.
    pub fn named(name: &str) -> Self {
        match name {
            "samples" | "sample" => Self::Samples,
            "nanoseconds" | "nanosecond" | "ns" => Self::Nanoseconds,
            "microseconds" | "microsecond" | "us" | "µs" => Self::Microseconds,
            "milliseconds" | "millisecond" | "ms" => Self::Milliseconds,
            "seconds" | "second" | "s" => Self::Seconds,
            "bytes" | "byte" => Self::Bytes,
            other => Self::Other(other.into()),
        }
    }

    /// Its name, in the plural.
    pub fn name(&self) -> &str {
        match self {
            Self::Samples => "samples",
            Self::Nanoseconds => "nanoseconds",
            Self::Microseconds => "microseconds",
            Self::Milliseconds => "milliseconds",
            Self::Seconds => "seconds",
            Self::Bytes => "bytes",
            Self::Other(name) => name,
        }
    }

    /// How long it is, if it is a unit of time.
    pub fn in_nanoseconds(&self) -> Option<f64> {
        match self {
            Self::Nanoseconds => Some(1.0),
            Self::Microseconds => Some(1e3),
            Self::Milliseconds => Some(1e6),
            Self::Seconds => Some(1e9),
            _ => None,
        }
    }
}

impl Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What a column of weights measures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WeightType {
    /// The name by which users choose it, such as `samples`, `cpu` or `alloc_space`.
    pub name: String,
    /// Its unit.
    pub unit: Unit,
}

impl WeightType {
    /// A weight of this name and unit.
    pub fn new(name: &str, unit: Unit) -> Self {
        Self { name: name.into(), unit }
    }

    /// The number of samples.
    pub fn samples() -> Self {
        Self::new("samples", Unit::Samples)
    }
}

/// One type of weight that can be summed over the threads of a profile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WeightChoice {
    /// The type that was chosen.
    pub kind: WeightType,
}

impl WeightChoice {
    /// The thread's samples or allocations that have this weight, with the weights.
    pub fn of<'a>(&self, thread: &'a Thread) -> Option<(&'a Samples, &'a [f64])> {
        thread.sample_tables().find_map(|samples| {
            let weights = samples.weights.iter().find(|weights| weights.kind == self.kind)?;
            Some((samples, &weights.values[..]))
        })
    }
}

impl Profile {
    /// Every type of weight that some sample or allocation has, in order of appearance.
    pub fn weight_types(&self) -> Vec<&WeightType> {
        let tables = self.threads.iter().flat_map(Thread::sample_tables);
        let filled = tables.filter(|samples| !samples.is_empty());
        distinct(filled.flat_map(|samples| &samples.weights).map(|weights| &weights.kind))
    }

    /// Chooses the weight of this name, or else the default one that all threads share. Warns
    /// of the samples that lack it.
    pub fn choose_weight(&self, name: Option<&str>, cx: &mut Context) -> Result<WeightChoice> {
        let all = self.weight_types();
        let candidates = match name {
            Some(name) => all.iter().copied().filter(|kind| kind.name == name).collect(),
            None => self.default_weight_types(&all),
        };
        let kind = match (&candidates[..], name) {
            ([kind], _) => (*kind).clone(),
            ([], Some(name)) if !all.is_empty() => {
                return Err(Error::new(unknown(
                    "weight",
                    name,
                    all.iter().map(|kind| &*kind.name),
                )));
            }
            ([], _) => WeightType::samples(),
            (several, _) => {
                let described = |kind: &&WeightType| format!("{} in {}", kind.name, kind.unit);
                let kinds: Vec<String> = several.iter().map(described).collect();
                return Err(Error::new(format!(
                    "threads are weighted differently ({}) and cannot be summed; choose with the \
                     `weight` option or keep only some threads",
                    kinds.join(", ")
                )));
            }
        };
        let choice = WeightChoice { kind };
        let lacking = self.threads.iter().filter(|thread| choice.of(thread).is_none());
        match lacking.map(|thread| thread.samples.len()).sum() {
            0 => {}
            samples => cx.warn(format!(
                "left out {} of threads that have no `{}` weight",
                count(samples, "sample"),
                choice.kind.name
            )),
        }
        Ok(choice)
    }

    /// The first weight of each thread's samples; in a profile of allocations alone, theirs.
    fn default_weight_types<'a>(&'a self, all: &[&'a WeightType]) -> Vec<&'a WeightType> {
        let sampled = self.threads.iter().filter(|thread| !thread.samples.is_empty());
        let firsts = sampled.filter_map(|thread| thread.samples.weights.first());
        let defaults = distinct(firsts.map(|weights| &weights.kind));
        if defaults.is_empty() { all.to_vec() } else { defaults }
    }
}

fn distinct<'a>(kinds: impl Iterator<Item = &'a WeightType>) -> Vec<&'a WeightType> {
    kinds.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
