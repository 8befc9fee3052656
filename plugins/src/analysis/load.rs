//! How much each thread did, and how much it was idle.

use profpipe_core::model::{Profile, Samples, StackId, ThreadId, WeightChoice};

use super::functions::Functions;
use super::idle::{IdleRules, Idleness};
use super::selection::Criteria;
use super::settled;

/// The leaf that pyinstrument adds for a function's own time.
const SELF_FRAME: &str = "[self]";

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub stack: Option<StackId>,
    pub weight: f64,
    pub is_idle: bool,
}

/// Summed weights.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    pub busy: f64,
    pub idle: f64,
    /// The weights that count, without their signs. Shares are taken of this, so none exceeds 100%.
    pub gross: f64,
    pub has_negatives: bool,
}

impl Load {
    pub(super) fn of(samples: impl Iterator<Item = Sample>, counts_idle: bool) -> Self {
        let mut load = Self::default();
        for Sample { weight, is_idle, .. } in samples {
            *(if is_idle { &mut load.idle } else { &mut load.busy }) += weight;
            load.gross += if counts_idle || !is_idle { weight.abs() } else { 0.0 };
            load.has_negatives |= weight < 0.0;
        }
        let [busy, idle, gross] = [load.busy, load.idle, load.gross].map(settled);
        Self { busy, idle, gross, ..load }
    }

    pub(crate) fn total(self) -> f64 {
        settled(self.busy + self.idle)
    }

    /// In percent.
    pub(crate) fn share(self, weight: f64) -> f64 {
        if self.gross == 0.0 { 0.0 } else { weight / self.gross * 100.0 }
    }
}

/// A profile whose samples have been sorted into idle and busy.
pub(crate) struct Activity<'a> {
    pub profile: &'a Profile,
    pub functions: Functions<'a>,
    pub weight: WeightChoice,
    /// Which show that a profile of an unknown system is perf's.
    pub has_kernel_frames: bool,
    /// By thread, in the order of its table.
    samples: Vec<Vec<Sample>>,
}

impl<'a> Activity<'a> {
    pub(crate) fn new(profile: &'a Profile, weight: WeightChoice, criteria: &Criteria) -> Self {
        Self::by_rules(profile, weight, criteria.full_names, &criteria.idle_rules)
    }

    pub(crate) fn by_rules(
        profile: &'a Profile,
        weight: WeightChoice,
        full_names: bool,
        rules: &IdleRules,
    ) -> Self {
        let functions = Functions::new(profile, full_names);
        let mut idleness = Idleness::new(profile, &functions, rules);
        let self_frame = (0..).zip(&functions.all).find(|(_, it)| it.name == SELF_FRAME);
        let without_self_frame = |stack: StackId| {
            let is_self = self_frame.is_some_and(|(id, _)| id == functions.of_leaf(Some(stack)));
            is_self.then(|| profile.stacks.get(stack).parent).flatten().unwrap_or(stack)
        };
        let of_thread = |thread| {
            let Some((samples, weights)) = weight.of(thread) else { return Vec::new() };
            let own = samples.weights_of(&weight.kind);
            let can_idle = own.is_some_and(|own| idleness.can_idle(thread, &own.kind));
            let sample = |(stack, &weight): (&Option<StackId>, &f64)| {
                let stack = stack.map(without_self_frame);
                let is_idle = can_idle && stack.is_some_and(|it| idleness.is_idle(thread, it));
                Sample { stack, weight, is_idle }
            };
            samples.stacks.iter().zip(weights).map(sample).collect()
        };
        let samples = profile.threads.iter().map(of_thread).collect();
        Self {
            profile,
            has_kernel_frames: idleness.goes_by_kernel_frames(),
            functions,
            weight,
            samples,
        }
    }

    pub(crate) fn count_all_as_busy(&mut self) {
        self.samples.iter_mut().flatten().for_each(|sample| sample.is_idle = false);
    }

    pub(crate) fn samples(&self, thread: ThreadId) -> impl Iterator<Item = Sample> {
        self.samples[thread.index()].iter().copied()
    }

    /// The table that the thread's samples are from.
    pub(crate) fn table(&self, thread: ThreadId) -> Option<&'a Samples> {
        self.weight.of(&self.profile.threads[thread]).map(|(table, _)| table)
    }

    /// Every thread, busiest first.
    pub(crate) fn ranked_threads(&self) -> Vec<(ThreadId, Load)> {
        let threads = &self.profile.threads;
        let mut ranked: Vec<(ThreadId, Load)> =
            threads.ids().map(|id| (id, Load::of(self.samples(id), false))).collect();
        ranked.sort_by(|(a_id, a), (b_id, b)| {
            let by_load = b.gross.total_cmp(&a.gross).then(b.idle.total_cmp(&a.idle));
            by_load.then_with(|| threads[*a_id].name.cmp(&threads[*b_id].name))
        });
        ranked
    }
}
