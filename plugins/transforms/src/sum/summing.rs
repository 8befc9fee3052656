//! A sum while its inputs arrive, and what is true of all of them together.

use profpipe_core::Result;
use profpipe_core::model::{CaveatTally, Profile, Start};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;

use super::partial::PartialSums;
use crate::aggregate::{forget_times, has_timeline};
use crate::join::twins::Twins;

#[derive(Default)]
pub(crate) struct Summing {
    partial: PartialSums,
    twins: Twins,
    inputs: usize,
    duration: Total,
    elapsed_ms: Total,
    /// Of the inputs that have a date: when the first begins, and when the last ends.
    dates: Option<(f64, f64)>,
    longest_ms: f64,
    caveats: CaveatTally,
}

/// None unless every input gives its part: only some durations would make every rate too high.
struct Total(Option<f64>);

impl Default for Total {
    fn default() -> Self {
        Self(Some(0.0))
    }
}

impl Total {
    fn add(&mut self, part: Option<f64>) {
        self.0 = [self.0, part].into_iter().sum();
    }
}

impl Summing {
    /// Counts an input, and gives it back without its times, unless it is to be left out.
    pub(crate) fn admit(&mut self, mut profile: Profile, cx: &mut Context) -> Option<Profile> {
        if self.twins.leaves_out(&profile, cx) {
            return None;
        }
        self.inputs += 1;
        let duration = profile.duration();
        self.duration.add(duration);
        self.elapsed_ms.add(profile.meta.outcome.elapsed_ms);
        let length = duration.unwrap_or(0.0);
        self.longest_ms = self.longest_ms.max(length);
        if let Start::Date(ms) = profile.meta.start {
            let date = ms + profile.meta.recording_start.unwrap_or(0.0);
            let (first, last) = self.dates.unwrap_or((date, date));
            self.dates = Some((first.min(date), last.max(date + length)));
        }
        self.caveats.add(&std::mem::take(&mut profile.meta.caveats));
        if has_timeline(&profile) {
            cx.note(
                "a sum has no times, and so no markers, counters or CPU use; `merge` keeps them",
            );
        }
        forget_times(&mut profile);
        Some(profile)
    }

    /// Takes an input that has been admitted.
    pub(crate) fn add(&mut self, profile: Profile, cx: &mut Context) -> Result<()> {
        self.partial.add(profile, cx)
    }

    pub(crate) fn finish(self, cx: &mut Context) -> Result<Profile> {
        let start = self.start();
        let mut sum = self.partial.finish(cx)?;
        (sum.meta.start, sum.meta.caveats) = (start, self.caveats.told());
        (sum.meta.duration, sum.meta.outcome.elapsed_ms) = (self.duration.0, self.elapsed_ms.0);
        cx.summarize(format!("summed {}", count(self.inputs, "profile")));
        Ok(sum)
    }

    /// For a merge, which reconciles weights by all its inputs: a sum for each kind of weights.
    /// Each lasts from the first input's start to the last one's end.
    pub(crate) fn finish_apart(self, cx: &mut Context) -> Result<Vec<Profile>> {
        let (start, (first, last)) = (self.start(), self.dates.unwrap_or_default());
        let span = self.duration.0.map(|_| self.longest_ms.max(last - first));
        let (mut sums, mut caveats) = (self.partial.finish_apart(cx)?, self.caveats.told());
        for meta in sums.iter_mut().map(|sum| &mut sum.meta) {
            (meta.start, meta.duration) = (start, span);
            meta.caveats.append(&mut caveats);
        }
        if self.inputs > 1 {
            cx.summarize(format!("summed {} without times", count(self.inputs, "profile")));
        }
        Ok(sums)
    }

    fn start(&self) -> Start {
        self.dates.map_or(Start::Unknown, |(first, _)| Start::Date(first))
    }
}
