//! Keeps apart the processes and threads of different inputs that have the same id.

use profpipe_core::model::{Profile, Tid};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::payloads;
use crate::formats::firefox::schema;

/// The ids of one input that must change.
#[derive(Default)]
pub(super) struct NewIds {
    pub pids: FxHashMap<String, String>,
    tids: FxHashMap<String, String>,
}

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

impl NewIds {
    pub(super) fn apply(&self, profile: &mut Profile) {
        if self.pids.is_empty() && self.tids.is_empty() {
            return;
        }
        for process in profile.processes.iter_mut() {
            if let Some(pid) = self.pids.get(&process.pid) {
                process.pid.clone_from(pid);
            }
        }
        for thread in profile.threads.iter_mut() {
            if let Some(tid) = self.tids.get(&thread.tid.to_string()) {
                thread.tid = Tid::Text(tid.clone());
            }
            let tables = thread.allocations.iter_mut().map(|table| &mut table.columns);
            let tables = tables.chain([&mut thread.samples.columns, &mut thread.markers.columns]);
            for column in tables.filter_map(|columns| columns.get_mut("threadId")) {
                let old = std::mem::take(column);
                for mut tid in (0..old.len()).map(|row| old.get(row)) {
                    replace(&mut tid, &self.tids);
                    column.push(tid);
                }
            }
        }
        if let Some(Value::Object(logs)) = profile.extra.get_mut("profilingLog") {
            let rekeyed = |(pid, log)| (self.pids.get(&pid).cloned().unwrap_or(pid), log);
            *logs = std::mem::take(logs).into_iter().map(rekeyed).collect();
        }
        self.apply_to_payloads(profile);
    }

    /// An id that the input only mentions stays: it may well be that of another input's process.
    fn apply_to_payloads(&self, profile: &mut Profile) {
        let mut mentions: FxHashMap<(&str, &str), _> = FxHashMap::from_iter([
            (("IPC", "otherPid"), &self.pids),
            (("IPC", "threadId"), &self.tids),
            (("FileIO", "threadId"), &self.tids),
        ]);
        for schema in &profile.marker_schemas {
            for (key, format) in schema::formats(schema) {
                match format.as_str() {
                    Some("pid") => mentions.insert((&schema.name, key), &self.pids),
                    Some("tid") => mentions.insert((&schema.name, key), &self.tids),
                    _ => None,
                };
            }
        }
        for payload in profile.payloads.iter_mut() {
            payloads::edit(payload, |kind, fields, _| {
                for (key, value) in fields {
                    if let Some(new_ids) = mentions.get(&(kind, key)) {
                        replace(value, new_ids);
                    } else if let Some(tid) = value.get_mut("tid").filter(|_| key == "cause") {
                        replace(tid, &self.tids);
                    }
                }
            });
        }
    }
}

fn replace(id: &mut Value, new_ids: &FxHashMap<String, String>) {
    let new = match &*id {
        Value::String(text) => new_ids.get(text),
        Value::Number(number) => new_ids.get(&number.to_string()),
        _ => None,
    };
    if let Some(new) = new {
        *id = new.as_str().into();
    }
}
