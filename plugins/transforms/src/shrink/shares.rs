//! Measures how far thinning has moved the shares that reports give.

use profpipe_core::analysis::{CallTree, Functions};
use profpipe_core::model::{List, Profile, Thread, ThreadId, WeightType};

/// The most that any function's share has moved, in points.
#[derive(Clone, Copy, Default)]
pub(super) struct Drift {
    pub own: f64,
    pub total: f64,
}

/// The samples that a report may be about.
struct View<'a> {
    kind: &'a WeightType,
    counts_idle: bool,
    thread: Option<ThreadId>,
}

struct Sums {
    /// All weights, without their signs.
    gross: f64,
    /// By function.
    own: Vec<f64>,
    total: Vec<f64>,
}

pub(super) struct Shares<'a> {
    profile: &'a Profile,
    functions: &'a Functions<'a>,
    before: Vec<(View<'a>, Sums)>,
}

impl<'a> Shares<'a> {
    pub(super) fn new(profile: &'a Profile, functions: &'a Functions<'a>) -> Self {
        let mut shares = Self { profile, functions, before: Vec::new() };
        let has_idle = profile.sample_tables().any(|table| table.has_idle_marks());
        for kind in profile.weight_types() {
            for counts_idle in std::iter::once(true).chain(has_idle.then_some(false)) {
                for thread in std::iter::once(None).chain(profile.meta.default_thread.map(Some)) {
                    let view = View { kind, counts_idle, thread };
                    let sums = shares.sums(&profile.threads, &view);
                    shares.before.extend((sums.gross > 0.0).then_some((view, sums)));
                }
            }
        }
        shares
    }

    /// The threads must have the stacks of the profile.
    pub(super) fn drift_of(&self, threads: &List<ThreadId, Thread>) -> Drift {
        let mut drift = Drift::default();
        for (view, before) in &self.before {
            let after = self.sums(threads, view);
            let farthest = |old: &[f64], new: &[f64]| {
                let moves = old.iter().zip(new).map(|(old, new)| (new - old).abs());
                moves.fold(0.0, f64::max) / before.gross * 100.0
            };
            drift.own = drift.own.max(farthest(&before.own, &after.own));
            drift.total = drift.total.max(farthest(&before.total, &after.total));
        }
        drift
    }

    fn sums(&self, threads: &List<ThreadId, Thread>, view: &View) -> Sums {
        let mut samples = Vec::new();
        let chosen = threads.ids().filter(|&id| view.thread.is_none_or(|only| only == id));
        for table in chosen.flat_map(|id| &threads[id].tables) {
            let Some(weights) = table.weights_of(view.kind) else { continue };
            let rows =
                (0..table.len()).filter(|&row| view.counts_idle || table.idle(row) != Some(true));
            samples.extend(rows.map(|row| (table.stacks[row], weights.values[row])));
        }
        let functions = self.functions;
        let gross = samples.iter().map(|(_, weight)| weight.abs()).sum();
        let tree = CallTree::new(&self.profile.stacks, samples);
        Sums {
            gross,
            own: tree.self_weights(functions.len(), |stack| functions.of_leaf(stack)),
            total: tree.total_weights(functions.len(), |frame| Some(functions.of(frame))),
        }
    }
}
