//! How much each thread did, and how much it was idle.

use std::iter::Sum;

use profpipe_core::Result;
use profpipe_core::model::{Profile, StackId, ThreadId, Unit, WeightChoice};
use profpipe_core::plugin::Context;

use super::amounts::settled;
use super::idle::Idleness;
use super::labels::Labels;
use super::settings::Settings;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub stack: Option<StackId>,
    pub weight: f64,
    pub is_idle: bool,
}

/// Summed weights.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub busy: f64,
    pub idle: f64,
    /// The busy weights without their signs. Shares are taken of this, so none exceeds 100%.
    pub gross: f64,
    pub has_negatives: bool,
}

impl Load {
    pub(super) fn total(self) -> f64 {
        settled(self.busy + self.idle)
    }

    /// In percent.
    pub(super) fn share(self, weight: f64) -> f64 {
        if self.gross == 0.0 { 0.0 } else { weight / self.gross * 100.0 }
    }
}

impl Sum<Sample> for Load {
    fn sum<I: Iterator<Item = Sample>>(samples: I) -> Self {
        let mut load = Self::default();
        for Sample { weight, is_idle, .. } in samples {
            if is_idle {
                load.idle += weight;
            } else {
                load.busy += weight;
                load.gross += weight.abs();
            }
            load.has_negatives |= weight < 0.0;
        }
        let [busy, idle, gross] = [load.busy, load.idle, load.gross].map(settled);
        Self { busy, idle, gross, ..load }
    }
}

/// A profile whose samples have been sorted into idle and busy.
pub(super) struct Activity<'a> {
    pub profile: &'a Profile,
    pub labels: Labels<'a>,
    pub unit: Unit,
    /// By thread.
    samples: Vec<Vec<Sample>>,
}

impl<'a> Activity<'a> {
    pub(super) fn new(profile: &'a Profile, settings: &Settings, cx: &mut Context) -> Result<Self> {
        let choice = profile.choose_weight(settings.weight.as_deref(), cx)?;
        let labels = Labels::new(profile);
        let samples = classify(profile, &labels, &choice, settings);
        Ok(Self { profile, labels, unit: choice.kind.unit, samples })
    }

    pub(super) fn samples(&self, thread: ThreadId) -> impl Iterator<Item = Sample> {
        self.samples[thread.index()].iter().copied()
    }

    /// Every thread, busiest first.
    pub(super) fn ranked_threads(&self) -> Vec<(ThreadId, Load)> {
        let threads = &self.profile.threads;
        let mut ranked: Vec<(ThreadId, Load)> =
            threads.ids().map(|id| (id, self.samples(id).sum())).collect();
        ranked.sort_by(|(a_id, a), (b_id, b)| {
            let by_load = b.gross.total_cmp(&a.gross).then(b.idle.total_cmp(&a.idle));
            by_load.then_with(|| threads[*a_id].name.cmp(&threads[*b_id].name))
        });
        ranked
    }

    /// The file that it came from.
    pub(super) fn input(&self) -> String {
        input_of(self.profile)
    }
}

pub(super) fn input_of(profile: &Profile) -> String {
    match (&profile.meta.path, &profile.meta.merged_from[..]) {
        (Some(path), _) => path.display().to_string(),
        (None, []) => "-".into(),
        (None, [first, ..]) => format!("{} (merged with others)", first.display()),
    }
}

fn classify(
    profile: &Profile,
    labels: &Labels,
    choice: &WeightChoice,
    settings: &Settings,
) -> Vec<Vec<Sample>> {
    let mut idleness = Idleness::new(profile, labels, settings);
    let of_thread = |thread| {
        let Some((samples, weights)) = choice.of(thread) else { return Vec::new() };
        let can_idle = choice.kind.unit != Unit::Bytes && idleness.can_idle(thread);
        let sample = |(&stack, &weight): (&Option<StackId>, &f64)| Sample {
            stack,
            weight,
            is_idle: can_idle && stack.is_some_and(|stack| idleness.is_idle(thread, stack)),
        };
        samples.stacks.iter().zip(weights).map(sample).collect()
    };
    profile.threads.iter().map(of_thread).collect()
}
