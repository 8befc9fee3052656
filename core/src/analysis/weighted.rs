//! A profile in one weight: its samples, and how much each thread did.

use super::{Functions, WeightChoice, round_sum};
use crate::model::{Profile, Samples, StackId, ThreadId};

/// One row of a thread, in the chosen weight.
#[derive(Clone, Copy)]
pub struct Sample {
    /// Its stack.
    pub stack: Option<StackId>,
    /// Its weight.
    pub weight: f64,
    /// Whether its thread was waiting.
    pub is_idle: bool,
}

/// Summed weights.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// Of the busy samples.
    pub busy: f64,
    /// Of the idle ones.
    pub idle: f64,
    /// The weights that count, without their signs. Shares are taken of this, so none exceeds 100%.
    pub gross: f64,
    /// Whether some weight is below zero.
    pub has_negatives: bool,
}

impl Totals {
    pub(super) fn of(samples: impl Iterator<Item = Sample>, counts_idle: bool) -> Self {
        let mut totals = Self::default();
        for Sample { weight, is_idle, .. } in samples {
            *(if is_idle { &mut totals.idle } else { &mut totals.busy }) += weight;
            totals.gross += if counts_idle || !is_idle { weight.abs() } else { 0.0 };
            totals.has_negatives |= weight < 0.0;
        }
        let [busy, idle, gross] = [totals.busy, totals.idle, totals.gross].map(round_sum);
        Self { busy, idle, gross, ..totals }
    }

    /// Busy and idle together.
    pub fn total(self) -> f64 {
        round_sum(self.busy + self.idle)
    }

    /// In percent.
    pub fn share(self, weight: f64) -> f64 {
        if self.gross == 0.0 { 0.0 } else { weight / self.gross * 100.0 }
    }
}

/// A profile in one weight, with its functions told apart.
pub struct WeightedProfile<'a> {
    /// The profile.
    pub profile: &'a Profile,
    /// Its functions.
    pub functions: Functions<'a>,
    /// The weight.
    pub weight: WeightChoice,
    /// Whether idle samples count as busy ones.
    pub is_all_busy: bool,
}

impl<'a> WeightedProfile<'a> {
    /// `full_names` keeps overloads and template instances apart.
    pub fn new(profile: &'a Profile, weight: WeightChoice, full_names: bool) -> Self {
        Self { profile, functions: Functions::new(profile, full_names), weight, is_all_busy: false }
    }

    /// A thread's samples, in the order of its table.
    pub fn samples(&self, thread: ThreadId) -> impl Iterator<Item = Sample> {
        let samples = self.weight.samples(&self.profile.threads[thread]);
        samples.map(|sample| Sample { is_idle: sample.is_idle && !self.is_all_busy, ..sample })
    }

    /// The table that the thread's samples are from.
    pub fn table(&self, thread: ThreadId) -> Option<&'a Samples> {
        self.weight.of(&self.profile.threads[thread]).map(|(table, _)| table)
    }

    /// Every thread, busiest first.
    pub fn ranked_threads(&self) -> Vec<(ThreadId, Totals)> {
        let threads = &self.profile.threads;
        let mut ranked: Vec<(ThreadId, Totals)> =
            threads.ids().map(|id| (id, Totals::of(self.samples(id), false))).collect();
        ranked.sort_by(|(a_id, a), (b_id, b)| {
            let by_load = b.gross.total_cmp(&a.gross).then(b.idle.total_cmp(&a.idle));
            by_load.then_with(|| threads[*a_id].name.cmp(&threads[*b_id].name))
        });
        ranked
    }
}
