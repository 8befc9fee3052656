//! The one place that knows every clock in a profile.

use super::Profile;

impl Profile {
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
            for samples in thread.sample_tables_mut() {
                samples.times.iter_mut().flatten().for_each(shift);
            }
            thread.markers.shift(ms);
        }
        self.payloads.iter_mut().for_each(|payload| payload.shift(ms));
        for counter in self.counters.iter_mut().chain(&mut self.overhead) {
            counter.times.iter_mut().for_each(shift);
        }
    }
}
