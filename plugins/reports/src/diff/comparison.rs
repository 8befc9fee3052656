//! What a diff says. The serialised fields are the JSON report, which is a promise.

use profpipe_core::analysis::Totals;
use profpipe_core::plugin::Context;
use profpipe_core::report::{Amount, Summary, keep_heaviest};
use profpipe_core::{Error, Result};
use serde::Serialize;

use super::Diff;
use super::changes::Changes;
use super::functions::Paired;
use super::gate::{Limit, SlowerGate, Subject};
use super::noise::{Change, Noise, Source, correct};
use super::shares::{ShareChanges, Shares};
use super::sides::Sides;
use super::spread::Spread;
use super::watch::Watch;

#[derive(Serialize)]
pub(super) struct Comparison<'a> {
    pub a: SideSummary<'a>,
    pub b: SideSummary<'a>,
    /// Those of both sides.
    caveats: Vec<String>,
    weight: Option<&'a str>,
    /// Of the weights that follow, which need totals that can be compared.
    unit: Option<&'a str>,
    pub per_second: bool,
    pub noise: Source,
    busy_change: Option<Amount>,
    pub busy: Option<Change>,
    /// In milliseconds.
    pub elapsed: Option<Change>,
    pub changes: Changes<'a>,
    #[serde(flatten)]
    pub shares: ShareChanges<'a>,
    pub watch: Vec<Watched<'a>>,
    pub unmatched: Vec<&'a str>,
    pub slower_gate: Option<SlowerGate<'a>>,
    #[serde(skip)]
    pub sides: &'a Sides<'a>,
}

/// The means of a side's runs.
#[derive(Serialize)]
pub(super) struct SideSummary<'a> {
    #[serde(flatten)]
    pub summary: Summary<'a>,
    pub runs: usize,
    pub duration_ms: Option<Amount>,
}

#[derive(Serialize)]
pub(super) struct Watched<'a> {
    pub pattern: &'a str,
    #[serde(flatten)]
    pub shares: Shares,
    pub weight: Option<Change>,
}

impl<'a> SideSummary<'a> {
    fn new(sides: &'a Sides<'a>, side: usize) -> Self {
        let runs = &sides.runs[side];
        let mean_of = |weight: fn(Totals) -> f64| {
            Amount(Spread::of(runs.iter().map(|run| weight(run.totals) * run.within_side)).mean())
        };
        let mut summary = Summary::new(sides.first(side));
        summary.input = sides.name(side);
        // The first run's own are replaced, and what the report has added to them stays.
        let stored = sides.first(side).weighted.profile.meta.caveats.len();
        summary.caveats.splice(..stored, sides.caveats[side].iter().map(|it| it.text.clone()));
        [summary.total, summary.idle, summary.busy] =
            [Totals::total, |it: Totals| it.idle, |it: Totals| it.busy].map(mean_of);
        let durations: Option<Vec<f64>> = runs.iter().map(|run| run.duration_ms).collect();
        let duration_ms = durations.map(|all| Amount(Spread::of(all).mean()));
        Self { summary, runs: runs.len(), duration_ms }
    }
}

impl<'a> Comparison<'a> {
    /// Trips the gates, and warns where passing them would mean little.
    pub(super) fn new(
        sides: &'a Sides<'a>,
        paired: &'a Paired<'a>,
        watches: &[Watch<'a>],
        options: &'a Diff,
        cx: &mut Context,
    ) -> Result<Self> {
        for run in sides.runs.iter().flatten().filter(|run| run.totals.gross == 0.0) {
            cx.warn(format!("{}: no sample is busy, so every share is 0", run.name));
        }
        let noise = Noise::new(&sides.runs);
        let (mut watch, mut unmatched) = (Vec::new(), Vec::new());
        for &Watch { pattern, is_placed, weights, has_weight, .. } in watches {
            if !has_weight {
                pattern.tell_unmatched(cx)?;
                if options.has_gate() {
                    return Err(Error::new(format!(
                        "the watched `{}` has no weight on either side, so a gate on it could never trip",
                        pattern.as_str()
                    )));
                }
                unmatched.push(pattern.as_str());
                continue;
            }
            if !is_placed && paired.all.iter().any(|it| pattern.is_line_of(it)) {
                cx.warn(format!(
                    "`{}` names a line, which may hold other code on each side; watch its function",
                    pattern.as_str()
                ));
            }
            let weights = sides.completed(weights);
            let shares = Shares::new(sides, &weights);
            let weight = sides.compares_totals.then(|| noise.change_of_part(&weights));
            watch.push(Watched { pattern: pattern.as_str(), shares, weight });
        }
        correct(watch.iter_mut().filter_map(|it| it.weight.as_mut()));
        keep_heaviest(&mut watch, usize::MAX, |it| (it.shares.change.0, it.pattern));

        let busy = sides.weigh(|totals| totals.busy).map(Spread::of);
        let mut busy = sides.compares_totals.then(|| noise.change(busy));
        // Where rates are compared, the length of a run is not its result.
        let elapsed = sides.elapsed().filter(|_| !options.per_second && sides.unfinished.is_none());
        let mut elapsed = elapsed.map(|ms| noise.elapsed_change(ms));
        // Two verdicts must raise no more false alarms than one.
        correct(busy.iter_mut().chain(&mut elapsed));

        let slower_gate = options.fail_slower.map(|Limit(limit)| {
            let busy = busy.map(|change| (Subject::Busy, None, change));
            let watched =
                watch.iter().filter_map(|it| Some((Subject::Watch, Some(it.pattern), it.weight?)));
            let elapsed = elapsed.map(|change| (Subject::Elapsed, None, change));
            let gate = SlowerGate::new(limit, busy.into_iter().chain(watched).chain(elapsed));
            for check in gate.checks.iter().filter(|check| check.tripped) {
                let subject = check.pattern.map_or(check.noun().into(), |it| format!("`{it}`"));
                cx.trip_gate(format!("{subject} {}", check.growth(limit)));
            }
            if gate.checks.iter().any(|check| check.runs_needed.is_some()) {
                cx.summarize(format!("too few runs or too much noise to see a change of {limit}%"));
            }
            gate
        });
        let [a, b] = [0, 1].map(|side| SideSummary::new(sides, side));
        let caveats = [("base", &a), ("new", &b)].into_iter().flat_map(|(name, side)| {
            side.summary.caveats.iter().map(move |text| format!("{name}: {text}"))
        });
        Ok(Self {
            caveats: caveats.collect(),
            a,
            b,
            weight: sides.weight.as_ref().map(|kind| &*kind.name),
            unit: sides
                .weight
                .as_ref()
                .filter(|_| sides.compares_totals)
                .map(|kind| kind.unit.name()),
            per_second: options.per_second,
            noise: noise.source,
            busy_change: busy.and_then(|busy| busy.percent),
            busy,
            elapsed,
            changes: busy.map(|_| Changes::new(sides, paired, &noise, options)).unwrap_or_default(),
            shares: ShareChanges::new(sides, paired, options, cx),
            watch,
            unmatched,
            slower_gate,
            sides,
        })
    }
}
