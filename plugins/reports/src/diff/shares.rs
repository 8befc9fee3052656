//! Changes of shares, and the gate on them. They need no weight in common.

use profpipe_core::plugin::Context;
use profpipe_core::report::{Amount, Keys, keep_heaviest};
use serde::Serialize;

use super::Diff;
use super::functions::Paired;
use super::sides::Sides;
use super::spread::Weights;

/// Anything less is shown as 0.0.
pub(super) const VISIBLE_CHANGE: f64 = 0.05;

/// Percentages of busy, and their difference in points.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Shares {
    pub a: Amount,
    pub b: Amount,
    pub change: Amount,
}

impl Shares {
    pub(super) fn new(sides: &Sides, weights: &[Weights; 2]) -> Self {
        let [a, b] = [0, 1].map(|side| match sides.gross[side] {
            0.0 => 0.0,
            whole => weights[side].values.sum / whole * 100.0,
        });
        // What is left of equal shares after subtracting must not trip a gate.
        let [a, b, change] = [a, b, b - a].map(|share| Amount((share * 1e6).round() / 1e6 + 0.0));
        Self { a, b, change }
    }

    pub(super) fn reach(self, options: &Diff) -> bool {
        let larger = self.a.0.abs().max(self.b.0.abs());
        larger > 0.0 && larger >= options.highlights.min_share.0
    }
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Function<'a> {
    pub name: &'a str,
    #[serde(flatten)]
    pub shares: Shares,
    #[serde(flatten)]
    keys: Keys<'a>,
}

#[derive(Serialize)]
pub(super) struct ShareChanges<'a> {
    #[serde(rename = "self")]
    pub own: Vec<Function<'a>>,
    pub inclusive: Vec<Function<'a>>,
    pub gate: Option<Gate<'a>>,
}

#[derive(Serialize)]
pub(super) struct Gate<'a> {
    pub fail_above: Amount,
    tripped: bool,
    /// Every function beyond the limit, also those that the sections have no room for.
    pub functions: Vec<Function<'a>>,
}

impl<'a> ShareChanges<'a> {
    pub(super) fn new(sides: &Sides, paired: &'a Paired, options: &Diff, cx: &mut Context) -> Self {
        let largest = |weights: &[[Weights; 2]], most, is_kept: &dyn Fn(usize, Shares) -> bool| {
            let shares = weights.iter().map(|weights| Shares::new(sides, weights)).enumerate();
            let kept = shares.filter(|&(at, shares)| is_kept(at, shares));
            let mut kept = Vec::from_iter(kept.map(|(at, shares)| Function {
                name: &paired.names[at],
                shares,
                keys: Keys::of(&paired.all[at]),
            }));
            keep_heaviest(&mut kept, most, |function| (function.shares.change.0, function.name));
            kept
        };
        let is_notable = |it: Shares| it.change.0.abs() >= VISIBLE_CHANGE && it.reach(options);
        let gate = options.fail_above.map(|limit| {
            let functions = largest(&paired.own, usize::MAX, &|_, it| it.change.0 > limit.0);
            if let [Function { name, shares, .. }, others @ ..] = &functions[..] {
                let more = if others.is_empty() { String::new() } else { format!(", as did {} more", others.len()) };
                cx.trip_gate(format!(
                    "`{name}` went from {:.2}% to {:.2}% of busy, and so grew by more than {} points{more}",
                    shares.a.0, shares.b.0, limit.0
                ));
            }
            Gate { fail_above: Amount(limit.0), tripped: !functions.is_empty(), functions }
        });
        Self {
            own: largest(&paired.own, options.max_changes, &|_, it| is_notable(it)),
            inclusive: largest(&paired.totals, options.max_changes, &|at, it| {
                is_notable(it) && !options.highlights.boilerplate.contains(&paired.all[at])
            }),
            gate,
        }
    }
}
