//! Keeps what a thread did within some spans of time.

use std::ops::Range;

use profpipe_core::analysis::partners;
use profpipe_core::model::{CaveatKind, Markers, Phase, Profile, ThreadId, nanoseconds_since};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};

use super::stretches;

/// In nanoseconds since the profile's start. Its end is no part of it.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub start: f64,
    pub end: f64,
}

pub(super) struct Windows {
    /// The profile's start.
    pub origin: f64,
    /// In order, and apart from each other.
    pub all: Vec<Window>,
}

impl Windows {
    /// Joins those that touch.
    pub(super) fn covering(origin: f64, mut all: Vec<Window>) -> Self {
        all.retain(|it| it.start < it.end);
        all.sort_by(|a, b| a.start.total_cmp(&b.start));
        all.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        Self { origin, all }
    }

    /// In the windows' own terms.
    pub(super) fn elapsed(&self, time: f64) -> f64 {
        nanoseconds_since(self.origin, time)
    }

    /// The positions of those that overlap a span. A missing start or end lies outside the profile.
    pub(super) fn overlapping(&self, start: Option<f64>, end: Option<f64>) -> Range<usize> {
        let first =
            start.map_or(0, |start| self.all.partition_point(|it| it.end <= self.elapsed(start)));
        let last = end.map_or(self.all.len(), |end| {
            self.all.partition_point(|it| it.start <= self.elapsed(end))
        });
        first..last.max(first)
    }

    pub(super) fn hold(&self, time: f64) -> bool {
        !self.overlapping(Some(time), Some(time)).is_empty()
    }

    /// The two halves of an interval stay or go together.
    fn retain_markers(&self, markers: &mut Markers) {
        let partners = partners(markers);
        let is_kept = |&row: &usize| {
            let (marker, other) = (markers.get(row), markers.get(partners[row].unwrap_or(row)));
            let start = marker.start().or(other.start());
            let end =
                if marker.phase == Phase::Instant { start } else { marker.end().or(other.end()) };
            !self.overlapping(start, end).is_empty()
        };
        markers.select(&Vec::from_iter((0..markers.len()).filter(is_kept)));
    }
}

/// Cuts each thread's samples, markers and pauses to its windows.
pub(super) fn keep_windows<'w>(
    profile: &mut Profile,
    plugin: &str,
    windows_of: impl Fn(ThreadId) -> &'w Windows,
    cx: &mut Context,
) -> Result<()> {
    if profile.sample_tables().any(|samples| samples.times.is_none() && !samples.is_empty()) {
        return Err(Error::new(format!(
            "{plugin} needs times, but this profile has only totals for each stack"
        )));
    }
    let mut uncut = 0;
    for id in profile.threads.ids() {
        let (thread, windows) = (&mut profile.threads[id], windows_of(id));
        for samples in &mut thread.tables {
            uncut += stretches::retain(samples, windows, &profile.meta);
        }
        windows.retain_markers(&mut thread.markers);
        thread.pauses.retain(|pause| !windows.overlapping(pause.start, pause.end).is_empty());
    }
    if uncut > 0 {
        cx.caveat(
            CaveatKind::Estimate,
            format!(
                "{plugin} kept or dropped whole {} whose weight may reach across an end of the \
             range, since the profile does not show which stretch of time it stands for",
                count(uncut, "sample")
            ),
        );
    }
    profile.drop_unused();
    profile.meta.outcome.elapsed_ms = None;
    Ok(())
}
