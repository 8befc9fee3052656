//! How long V8's samples last. They do not come at even intervals.

use profpipe_core::model::{CaveatKind, Quantity, Samples, Unit, WeightType, Weights};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;

/// Makes each list of deltas as long as its number of samples. Viewers go by the samples, and
/// ignore deltas beyond them. A sample without one is taken to come at the mean interval.
pub(crate) fn fit_deltas(lists: Vec<(&mut Vec<f64>, usize)>, cx: &mut Context) {
    // The first is the delay before sampling began.
    let intervals = || lists.iter().flat_map(|(deltas, _)| deltas.iter()).skip(1);
    let mean = intervals().sum::<f64>() / intervals().count().max(1) as f64;
    let (mut missing, mut surplus) = (0, 0.0);
    for (deltas, samples) in lists {
        missing += samples.saturating_sub(deltas.len());
        let beyond: f64 = deltas.iter().skip(samples).sum();
        deltas.resize(samples, mean.round());
        // The time passed all the same, so later samples keep their places.
        if let Some(first) = deltas.first_mut() {
            *first += std::mem::take(&mut surplus);
        }
        surplus += beyond;
    }
    if missing > 0 {
        let samples = count(missing, "sample");
        let text = format!("timeDeltas has no entry for {samples}, whose time is estimated");
        cx.caveat(CaveatKind::Estimate, text);
    }
}

/// Sorts the samples, adds their lengths as the weight `time`, and returns their mean interval.
///
/// As in Chrome's developer tools, a sample lasts until the next, and the last one for the mean
/// interval, unless its end is stated. It does not outlast the recording.
pub(crate) fn add_lengths(
    samples: &mut Samples,
    stated_end: Option<f64>,
    recording_end: Option<f64>,
) -> Option<f64> {
    // V8 reports a sample late now and then, with a negative delta.
    samples.sort_by_time();
    samples.weights[0].kind.quantity = Quantity::WallTime;
    let times = samples.times.as_deref()?;
    let (first, last) = (*times.first()?, *times.last()?);
    let mean = (last - first) / (times.len() - 1) as f64;
    let interval = Some((mean * 1e6).round() / 1e6).filter(|mean| mean.is_finite() && *mean > 0.0);

    let by_interval = interval.map(|interval| last + interval);
    let end = stated_end.or(by_interval.into_iter().chain(recording_end).reduce(f64::min));
    let ends = times.iter().copied().skip(1).chain([end.unwrap_or(last).max(last)]);
    let lengths =
        times.iter().zip(ends).map(|(start, end)| ((end - start) * 1e3).round()).collect();
    let kind = WeightType::new("time", Unit::Microseconds).measuring(Quantity::WallTime);
    samples.weights.push(Weights::new(kind, lengths));
    interval
}
