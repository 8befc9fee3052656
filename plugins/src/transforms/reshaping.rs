//! What the transforms that filter and reshape a profile share.

use profpipe_core::model::{Frame, FrameId, Frames, Markers, Phase, Profile, Samples};
use profpipe_core::plugin::{Context, OptionSpec, OptionType, Pattern};
use rustc_hash::FxHashMap;

pub(super) const fn pattern_option(doc: &'static str) -> OptionSpec {
    OptionSpec::new("pattern", OptionType::Regex, doc).main().required()
}

/// By function: whether its name matches.
pub(super) fn matching_funcs(profile: &Profile, pattern: &Pattern) -> Vec<bool> {
    profile.funcs.ids().map(|func| pattern.is_match(profile.func_name(func))).collect()
}

pub(super) fn count_true(flags: &[bool]) -> usize {
    flags.iter().filter(|&&flag| flag).count()
}

/// A script's embedded text would give away the names of these functions.
pub(super) fn forget_source_texts(profile: &mut Profile, funcs: &[bool]) {
    for (func, _) in profile.funcs.iter().zip(funcs).filter(|(_, is_gone)| **is_gone) {
        let original = func.original_location.map(|location| profile.locations[location].source);
        for source in func.source.into_iter().chain(original) {
            profile.sources[source].content = None;
        }
    }
}

/// Keeps the samples and allocations for whose table and row `keep` holds.
pub(super) fn retain_samples(profile: &mut Profile, keep: impl Fn(&Samples, usize) -> bool) {
    for samples in profile.threads.iter_mut().flat_map(|thread| thread.sample_tables_mut()) {
        let rows: Vec<usize> = (0..samples.len()).filter(|&row| keep(samples, row)).collect();
        samples.select(&rows);
    }
}

pub(super) fn tables(profile: &Profile) -> impl Iterator<Item = &Samples> {
    profile.threads.iter().flat_map(|thread| thread.sample_tables())
}

/// Where the Firefox Profiler's timeline starts and ends: with the recording, else with the
/// samples, else with the markers.
pub(super) fn extent(profile: &Profile) -> (f64, f64) {
    fn span(times: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
        times.map(|time| (time, time)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
    let sampled = span(tables(profile).flat_map(|samples| samples.times.iter().flatten()).copied());
    let markers = profile.threads.iter().flat_map(|thread| thread.markers.iter());
    let marked = || span(markers.flat_map(|marker| [marker.start(), marker.end()]).flatten());
    let (first, last) = sampled.or_else(marked).unwrap_or_default();
    let meta = &profile.meta;
    let end = meta.recording_end.filter(|&end| end > last);
    (meta.recording_start.unwrap_or(first), end.unwrap_or(last + meta.interval.unwrap_or(1.0)))
}

/// Leaves out what a filter has orphaned. `filter` is written as on the command line.
pub(super) fn finish_filter(profile: &mut Profile, filter: &str, cx: &mut Context) {
    profile.compact();
    if tables(profile).all(Samples::is_empty) {
        cx.warn(format!("`{filter}` leaves no samples"));
    }
}

/// Frames that stand in for others in some stacks only, each added once.
#[derive(Default)]
pub(super) struct FrameVariants(FxHashMap<Frame, FrameId>);

impl FrameVariants {
    pub(super) fn of(&mut self, frames: &mut Frames, original: FrameId, variant: Frame) -> FrameId {
        if frames.get(original) == variant {
            return original;
        }
        *self.0.entry(variant).or_insert_with(|| frames.push(variant))
    }
}

/// By marker: the row of the other half, where a start and an end make an interval.
pub(super) fn partners(markers: &Markers) -> Vec<Option<usize>> {
    let mut partners = vec![None; markers.len()];
    let mut open: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (row, marker) in markers.iter().enumerate() {
        if marker.phase == Phase::Start {
            open.entry(marker.name).or_default().push(row);
        } else if marker.phase == Phase::End
            && let Some(start) = open.get_mut(&marker.name).and_then(Vec::pop)
        {
            (partners[start], partners[row]) = (Some(row), Some(start));
        }
    }
    partners
}
