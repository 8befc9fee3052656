//! The format knows only instants, but some rows plainly stand for a stretch of time. Where that is
//! not plain, we write a column of our own.

use profpipe_core::model::{Samples, Unit};

pub(super) const COLUMN: &str = "profpipeStretch";

/// By row, the stretch that the table itself shows. `weights` are in `unit`, which is milliseconds
/// for any time, and `interval` is the profile's.
pub(super) fn implied<'a>(
    samples: &'a Samples,
    (weights, unit): (&'a [f64], &'a Unit),
    interval: Option<f64>,
) -> impl Iterator<Item = f64> + 'a {
    let times = samples.times.as_deref().unwrap_or_default();
    let is_traced =
        interval.is_none() && *unit == Unit::Milliseconds && lie_end_to_end(times, weights);
    (0..times.len()).map(move |row| {
        if is_traced {
            return weights[row];
        }
        let ms = match (unit, interval) {
            (Unit::Samples, Some(interval)) => weights[row] * interval,
            (Unit::Milliseconds, _) => weights[row],
            _ => 0.0,
        };
        // While a thread is blocked, samply writes one sample for the start and one for all the rest.
        // The latter lies at the end, has the same stack, used no CPU, and weighs as much as those
        // that it replaces.
        let is_folded_wait = row > 0
            && interval.is_some_and(|interval| ms >= 1.5 * interval)
            && samples.stacks[row] == samples.stacks[row - 1]
            && samples.cpu.as_ref().is_some_and(|cpu| cpu.values[row] == 0.0)
            && times[row] - times[row - 1] >= ms / 2.0;
        if is_folded_wait { times[row - 1] - times[row] } else { 0.0 }
    })
}

/// Whether no row, lasting as long as it weighs, reaches into the next: as in a trace of calls.
fn lie_end_to_end(times: &[f64], weights: &[f64]) -> bool {
    weights.iter().all(|&weight| weight >= 0.0)
        && times
            .windows(2)
            .zip(weights)
            .all(|(pair, weight)| pair[0] + weight <= pair[1] + ROUNDING_MS)
}

/// A nanosecond.
pub(super) const ROUNDING_MS: f64 = 1e-6;
