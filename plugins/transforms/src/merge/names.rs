//! Says in each thread's name which process it is from.

use std::path::Path;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{NewIds, without_compression};
use rustc_hash::FxHashMap;

pub(super) fn add_processes(profiles: &mut [Profile], new_ids: &[NewIds]) {
    let mut first_users: FxHashMap<String, usize> = FxHashMap::default();
    for (input, (profile, new_ids)) in profiles.iter_mut().zip(new_ids).enumerate() {
        let provenance = &profile.meta.provenance;
        let pathless = if provenance.is_joined { "sum" } else { "stdin" };
        let stem = provenance.path().map_or(pathless.into(), stem);
        let mut suffixes = Vec::new();
        for process in profile.processes.iter_mut() {
            process.name.take_if(|name| name.is_empty());
            let name = process.name.get_or_insert_with(|| stem.clone());
            let mut label = if is_made_up(&process.pid) {
                name.clone()
            } else {
                format!("{name}:{}", process.pid)
            };
            // The recorded id is the one that users know, so it stays unless it is ambiguous.
            if *first_users.entry(label.clone()).or_insert(input) != input {
                label =
                    format!("{name}:{}", new_ids.pids.get(&process.pid).unwrap_or(&process.pid));
            }
            suffixes.push(format!(" ({label})"));
        }
        for thread in profile.threads.iter_mut() {
            let suffix = &suffixes[thread.process.index()];
            // An earlier merge may have added it.
            if !thread.name.ends_with(suffix) {
                thread.original_name.get_or_insert_with(|| thread.name.clone());
                thread.name += suffix;
            }
        }
    }
}

/// Whether it is what importers give where a file has no pid, or a merge has made of that.
fn is_made_up(pid: &str) -> bool {
    matches!(pid.split('.').next(), Some("" | "0")) || pid.starts_with("Unknown Process ")
}

/// `a` for `a.json.gz`.
fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let plain = Path::new(without_compression(&name));
    plain.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
