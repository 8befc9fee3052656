//! What a format may or may not hold.

use crate::model::{Profile, Samples, Unit};

/// What a profile may have beyond stacks of names and one weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Feature {
    /// More than one thread.
    Threads,
    /// When each sample was taken.
    Times,
    /// Labels on samples.
    Labels,
    /// Named instants and intervals.
    Markers,
    /// Quantities measured over time.
    Counters,
    /// The CPU time between samples.
    CpuUse,
    /// Kinds of work.
    Categories,
    /// The library that code is in.
    Libraries,
    /// Source files and lines.
    Lines,
    /// Which calls were inlined.
    InlinedCalls,
    /// More than one weight.
    SeveralWeights,
    /// Weights other than counts of samples.
    Units,
    /// Samples that have no stack.
    SamplesWithoutStack,
    /// Weights below zero.
    NegativeWeights,
    /// Counts that are not whole numbers.
    FractionalCounts,
}

impl Feature {
    /// All of them.
    pub const ALL: [Self; 15] = {
        let mut all = [Self::Threads; 15];
        let (context, weights) = all.split_at_mut(Self::CONTEXT.len());
        context.copy_from_slice(&Self::CONTEXT);
        weights.copy_from_slice(&Self::WEIGHTS);
        all
    };

    /// What describes samples and their code.
    pub const CONTEXT: [Self; 10] = [
        Self::Threads,
        Self::Times,
        Self::Labels,
        Self::Markers,
        Self::Counters,
        Self::CpuUse,
        Self::Categories,
        Self::Libraries,
        Self::Lines,
        Self::InlinedCalls,
    ];

    /// What changes a number where it is lost, so that an exporter must say so itself.
    pub const WEIGHTS: [Self; 5] = [
        Self::SeveralWeights,
        Self::Units,
        Self::SamplesWithoutStack,
        Self::NegativeWeights,
        Self::FractionalCounts,
    ];

    /// As messages and the manual call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Threads => "threads",
            Self::Times => "times",
            Self::Labels => "labels",
            Self::Markers => "markers",
            Self::Counters => "counters",
            Self::CpuUse => "CPU use",
            Self::Categories => "categories",
            Self::Libraries => "libraries",
            Self::Lines => "source lines",
            Self::InlinedCalls => "inlining",
            Self::SeveralWeights => "several weights",
            Self::Units => "units",
            Self::SamplesWithoutStack => "samples without a stack",
            Self::NegativeWeights => "negative weights",
            Self::FractionalCounts => "fractional counts",
        }
    }

    /// Whether a profile has it.
    pub fn is_in(self, profile: &Profile) -> bool {
        let in_samples = |has: fn(&Samples) -> bool| {
            profile.sample_tables().any(|samples| !samples.is_empty() && has(samples))
        };
        let columns = || profile.sample_tables().flat_map(|samples| &samples.weights);
        let frames = || profile.frames.iter();
        match self {
            Self::Threads => profile.threads.len() > 1,
            Self::Times => in_samples(|samples| samples.times.is_some()),
            Self::Labels => in_samples(Samples::has_labels),
            Self::Markers => profile.threads.iter().any(|thread| !thread.markers.is_empty()),
            Self::Counters => !profile.counters.is_empty(),
            Self::CpuUse => in_samples(|samples| samples.cpu.is_some()),
            // An idle one can be told by the name `(idle)` in any format.
            Self::Categories => {
                frames().any(|frame| frame.category.is_some_and(|id| !profile.categories[id].idle))
            }
            Self::Libraries => frames().any(|frame| frame.lib.is_some()),
            Self::Lines => {
                frames().any(|frame| frame.line.or(profile.funcs.get(frame.func).line).is_some())
            }
            Self::InlinedCalls => frames().any(|frame| frame.inline_depth > 0),
            Self::SeveralWeights => in_samples(|samples| samples.weights.len() > 1),
            Self::Units => profile.weight_types().iter().any(|kind| kind.unit != Unit::Samples),
            Self::SamplesWithoutStack => in_samples(|samples| samples.stacks.contains(&None)),
            Self::NegativeWeights => columns().flat_map(|w| &w.values).any(|&value| value < 0.0),
            Self::FractionalCounts => (columns()
                .filter(|w| w.kind.unit.in_nanoseconds().is_none()))
            .any(|weights| weights.values.iter().any(|value| value.fract() != 0.0)),
        }
    }
}
