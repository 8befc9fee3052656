//! The one place that knows every clock in a profile.

use super::Profile;

/// Far beyond any real one, and small enough to be summed.
const DURATIONS: std::ops::Range<f64> = 0.0..1e100;

/// From one time to another, in whole nanoseconds, so that rounding cannot put a sample on the
/// wrong side of a bound.
pub fn nanoseconds_since(origin: f64, time: f64) -> f64 {
    ((time - origin) * 1e6).round()
}

impl Profile {
    /// Where the timeline starts and ends on which users give and read times: with the recording,
    /// else with the samples, else with the markers. It is the Firefox Profiler's.
    pub fn extent(&self) -> (f64, f64) {
        let markers = self.threads.iter().flat_map(|thread| thread.markers.iter());
        let times = markers.flat_map(|marker| [marker.start(), marker.end()]).flatten();
        let marked = || widest(times.map(|time| (time, time)));
        let (first, last) = self.sampled_span().or_else(marked).unwrap_or_default();
        let meta = &self.meta;
        let end = meta.recording_end.filter(|&end| end > last);
        (meta.recording_start.unwrap_or(first), end.unwrap_or(last + meta.interval.unwrap_or(1.0)))
    }

    /// For how many milliseconds it was recorded, if that is known.
    pub fn duration(&self) -> Option<f64> {
        self.meta.duration.filter(|ms| DURATIONS.contains(ms)).or_else(|| self.duration_by_times())
    }

    /// The span of the recording, or else that of the samples.
    pub fn duration_by_times(&self) -> Option<f64> {
        let by_samples = || {
            let (first, last) = self.sampled_span()?;
            Some(
                last - self.meta.recording_start.unwrap_or(first)
                    + self.meta.interval.unwrap_or(0.0),
            )
        };
        self.meta.recorded_span().or_else(by_samples).filter(|ms| DURATIONS.contains(ms))
    }

    /// When the first sample begins and the last one ends.
    pub fn sampled_span(&self) -> Option<(f64, f64)> {
        widest(
            self.sample_tables()
                .flat_map(|table| (0..table.len()).map_while(|row| table.span(row))),
        )
    }

    /// Adds `ms` to every time in the profile. [`Meta::start`](super::Meta::start) stays as it is.
    pub fn shift_clocks(&mut self, ms: f64) {
        let shift = |time: &mut f64| *time += ms;
        let shift_span = |start: &mut Option<f64>, end: &mut Option<f64>| {
            start.iter_mut().chain(end).for_each(shift);
        };
        shift_span(&mut self.meta.recording_start, &mut self.meta.recording_end);
        for process in self.processes.iter_mut() {
            shift_span(&mut process.start, &mut process.end);
        }
        for thread in self.threads.iter_mut() {
            shift_span(&mut thread.start, &mut thread.end);
            for pause in &mut thread.pauses {
                shift_span(&mut pause.start, &mut pause.end);
            }
            for samples in &mut thread.tables {
                samples.times.iter_mut().flatten().for_each(shift);
            }
            thread.markers.shift(ms);
        }
        self.payloads.iter_mut().for_each(|payload| payload.shift(ms));
        for counter in &mut self.counters {
            counter.times.iter_mut().for_each(shift);
        }
    }
}

/// From the first start to the last end.
fn widest(spans: impl Iterator<Item = (f64, f64)>) -> Option<(f64, f64)> {
    spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}
