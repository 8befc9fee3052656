//! Keeps apart the processes and threads of different inputs that have the same id.

use profpipe_core::model::{Profile, Tid};
use profpipe_core::plugin::NewIds;
use rustc_hash::FxHashMap;

/// The first input to use an id keeps it. Others get `123.1`, as samply writes for a reused id.
pub(super) fn separate(profiles: &[Profile]) -> Vec<NewIds> {
    let pids = replacements(profiles, |profile| {
        profile.processes.iter().map(|process| process.pid.clone()).collect()
    });
    let tids = replacements(profiles, |profile| {
        profile.threads.iter().map(|thread| thread.tid.to_string()).collect()
    });
    pids.into_iter().zip(tids).map(|(pids, tids)| NewIds { pids, tids }).collect()
}

fn replacements(
    profiles: &[Profile],
    ids_of: impl Fn(&Profile) -> Vec<String>,
) -> Vec<FxHashMap<String, String>> {
    let ids: Vec<Vec<String>> = profiles.iter().map(ids_of).collect();
    let mut owners: FxHashMap<&str, usize> = FxHashMap::default();
    for (input, ids) in ids.iter().enumerate() {
        for id in ids {
            owners.entry(id).or_insert(input);
        }
    }
    let mut last_suffixes: FxHashMap<&str, u64> = FxHashMap::default();
    let mut all = vec![FxHashMap::default(); ids.len()];
    for (input, ids) in ids.iter().enumerate() {
        for id in ids.iter().filter(|id| owners[id.as_str()] != input) {
            let suffix = last_suffixes.entry(id).or_default();
            all[input].entry(id.clone()).or_insert_with(|| {
                loop {
                    *suffix += 1;
                    let new = format!("{id}.{suffix}");
                    if !owners.contains_key(new.as_str()) {
                        break new;
                    }
                }
            });
        }
    }
    all
}

pub(super) fn replace(profile: &mut Profile, ids: &NewIds) {
    if ids.pids.is_empty() && ids.tids.is_empty() {
        return;
    }
    for process in profile.processes.iter_mut() {
        if let Some(pid) = ids.pids.get(&process.pid) {
            process.pid.clone_from(pid);
        }
    }
    for thread in profile.threads.iter_mut() {
        if let Some(tid) = ids.tids.get(&thread.tid.to_string()) {
            thread.tid = Tid::Text(tid.clone());
        }
    }
    profpipe_core::plugin::format_rules().iter().for_each(|rules| rules.replace_ids(profile, ids));
}
