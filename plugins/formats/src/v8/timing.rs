//! How long V8's samples last. They do not come at even intervals.

use profpipe_core::model::{Quantity, Samples, Unit, WeightType, Weights};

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
