//! Python's sampler takes every thread, and says in markers which of them were running.

use profpipe_core::model::Profile;

const RUNNING: &str = "On CPU";
const WAITING: &str = "Off CPU";

/// Makes those markers the samples' idle marks.
pub(super) fn mark_idle(profile: &mut Profile) {
    let Profile { threads, strings, meta, .. } = profile;
    // In the sampler's other modes, every thread is said to be off the CPU.
    let has_states =
        || threads.iter().flat_map(|it| it.markers.iter()).any(|it| &strings[it.name] == RUNNING);
    if meta.product != "Python" || !has_states() {
        return;
    }
    for thread in threads.iter_mut() {
        let states =
            thread.markers.iter().filter(|it| [RUNNING, WAITING].contains(&&strings[it.name]));
        let mut states = Vec::from_iter(
            states.filter_map(|it| Some((it.start()?, &strings[it.name] == WAITING))),
        );
        states.sort_by(|a, b| a.0.total_cmp(&b.0));
        let table = &mut thread.tables[0];
        for row in 0..table.len() {
            let Some((time, _)) = table.span(row).filter(|_| table.idle(row).is_none()) else {
                continue;
            };
            let state = states[..states.partition_point(|it| it.0 <= time)].last();
            table.set_idle(row, state.map(|it| it.1));
        }
    }
}
