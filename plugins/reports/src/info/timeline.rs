//! Activity over time, in stretches whose bounds are round numbers on `time-range`'s clock.

use profpipe_core::analysis::{FunctionId, Selection, round_sum};
use profpipe_core::model::nanoseconds_since;
use profpipe_core::report::Amount;
use rustc_hash::FxHashMap;
use serde::Serialize;

const MOST_STRETCHES: f64 = 20.0;

#[derive(Serialize)]
pub(super) struct Stretch<'a> {
    /// As `time-range` takes it.
    pub range: String,
    pub weight: Amount,
    /// The function with the most self weight.
    pub top: Option<&'a str>,
}

/// None where the samples have no times.
pub(super) fn of<'a>(selection: &'a Selection) -> Vec<Stretch<'a>> {
    let (weighted, functions) = (&selection.weighted, selection.functions());
    let origin = weighted.profile.extent().0;
    let spans = selection.rows().map(|(thread, row, sample)| {
        let (start, end) = weighted.table(thread)?.span(row)?;
        Some((nanoseconds_since(origin, start), nanoseconds_since(origin, end), sample))
    });
    let spans = spans.collect::<Option<Vec<_>>>().unwrap_or_default();
    let last = spans.iter().map(|&(start, end, _)| start.max(end - 1.0)).reduce(f64::max);
    let Some(last) = last.filter(|last| last.is_finite()) else { return Vec::new() };
    let steps = (3..).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power)));
    let step = steps.into_iter().find(|step| last / step < MOST_STRETCHES).unwrap_or(last);
    let position = |time: f64| (time.clamp(0.0, last.max(0.0)) / step) as usize;

    let mut weights: Vec<FxHashMap<FunctionId, f64>> =
        vec![FxHashMap::default(); position(last) + 1];
    for (start, end, sample) in spans {
        let part_before = |bound: f64| ((bound - start) / (end - start)).clamp(0.0, 1.0);
        let (first, last) = (position(start), position(start.max(end - 1.0)));
        for (at, weights) in weights.iter_mut().enumerate().take(last + 1).skip(first) {
            let from = if at == first { 0.0 } else { part_before(at as f64 * step) };
            let to = if at == last { 1.0 } else { part_before((at + 1) as f64 * step) };
            *weights.entry(functions.of_leaf(sample.stack)).or_default() +=
                sample.weight * (to - from);
        }
    }
    let (size, unit) =
        [(1e9, "s"), (1e6, "ms")].into_iter().find(|unit| step >= unit.0).unwrap_or((1e3, "us"));
    let stretch = |(at, weights): (usize, FxHashMap<FunctionId, f64>)| {
        let named =
            weights.iter().map(|(&function, weight)| (weight.abs(), functions.name(function)));
        let top = named.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
        let [from, to] = [at, at + 1].map(|bound| bound as f64 * step / size);
        Stretch {
            range: format!("{from}{unit}..{to}{unit}"),
            weight: Amount(round_sum(weights.values().sum())),
            top: top.map(|(_, name)| name),
        }
    };
    weights.into_iter().enumerate().map(stretch).collect()
}
