//! What `sum` and `shrink` share: giving up times, and joining what is then equal.

use std::hash::Hash;

use profpipe_core::model::{Frame, FrameId, Markers, Profile, Samples, Stack, StackId};
use rustc_hash::FxHashMap;

pub(super) fn forget_markers(profile: &mut Profile) {
    (profile.payloads, profile.marker_schemas) = Default::default();
    profile.threads.iter_mut().for_each(|thread| thread.markers = Markers::default());
}

/// Whether it has anything that [`forget_times`] would take from a timeline.
pub(super) fn has_timeline(profile: &Profile) -> bool {
    profile.sample_tables().any(|table| table.times.is_some())
        || profile.threads.iter().any(|thread| !thread.markers.is_empty())
        || !profile.counters.is_empty()
}

/// Leaves only weighted stacks and their labels.
pub(super) fn forget_times(profile: &mut Profile) {
    profile.meta.duration = profile.duration();
    profpipe_core::plugin::format_rules().iter().for_each(|rules| rules.move_clocks(profile, 0.0));
    forget_markers(profile);
    profile.counters.clear();
    (profile.meta.recording_start, profile.meta.recording_end) = (None, None);
    profile.processes.iter_mut().for_each(|process| (process.start, process.end) = (None, None));
    for thread in profile.threads.iter_mut() {
        (thread.start, thread.end, thread.pauses) = Default::default();
        thread.tables.iter_mut().for_each(Samples::forget_times);
    }
}

/// Changes each frame, and then joins the frames and the stacks that are equal.
pub(super) fn join_equal_stacks(profile: &mut Profile, change: impl Fn(&Profile, Frame) -> Frame) {
    let mut firsts: FxHashMap<Frame, FrameId> = FxHashMap::default();
    let mut frames = Vec::new();
    for id in profile.frames.ids() {
        let frame = change(profile, profile.frames.get(id));
        profile.frames.set(id, frame);
        frames.push(*firsts.entry(frame).or_insert(id));
    }
    let mut known: FxHashMap<Stack, StackId> = FxHashMap::default();
    profile.rebuild_stacks(|stacks, parent, frame| {
        let row = Stack::new(parent, frames[frame.index()]);
        Some(*known.entry(row).or_insert_with(|| stacks.push(row)))
    });
}

/// Joins the rows of one stack, set of labels and idle mark.
pub(super) fn join_equal_rows(table: &mut Samples) {
    join_equal_rows_by(table, |_, _| ());
}

/// The same for rows that also agree in a further key.
pub(super) fn join_equal_rows_by<K: Hash + Eq>(
    table: &mut Samples,
    key: impl Fn(&Samples, usize) -> K,
) {
    let mut firsts = FxHashMap::default();
    let first_like = |row: usize| {
        let key = (table.stacks[row], table.labels(row), table.idle(row), key(table, row));
        *firsts.entry(key).or_insert(row)
    };
    let heirs: Vec<usize> = (0..table.len()).map(first_like).collect();
    table.join_rows(&heirs);
}
