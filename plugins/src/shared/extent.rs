//! The clock on which users give and read times.

use profpipe_core::model::Profile;

/// Where the Firefox Profiler's timeline starts and ends: with the recording, else with the
/// samples, else with the markers.
pub(crate) fn extent(profile: &Profile) -> (f64, f64) {
    fn span(times: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
        times.map(|time| (time, time)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
    let sampled = profile.sampled_span();
    let markers = profile.threads.iter().flat_map(|thread| thread.markers.iter());
    let marked = || span(markers.flat_map(|marker| [marker.start(), marker.end()]).flatten());
    let (first, last) = sampled.or_else(marked).unwrap_or_default();
    let meta = &profile.meta;
    let end = meta.recording_end.filter(|&end| end > last);
    (meta.recording_start.unwrap_or(first), end.unwrap_or(last + meta.interval.unwrap_or(1.0)))
}

/// In whole nanoseconds, so that rounding cannot put a sample on the wrong side of a bound.
pub(crate) fn elapsed(origin: f64, time: f64) -> f64 {
    ((time - origin) * 1e6).round()
}
