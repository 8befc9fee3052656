//! Replaces the ids of processes and threads where columns, logs and payloads mention them.

use profpipe_core::model::Profile;
use profpipe_core::plugin::NewIds;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::payloads;
use crate::firefox::fields::FirefoxExtra;
use crate::firefox::schema;

pub(super) fn replace_mentions(profile: &mut Profile, ids: &NewIds) {
    for thread in profile.threads.iter_mut() {
        let tables = thread.tables.iter_mut().map(|table| &mut table.columns);
        let tables = tables.chain([&mut thread.markers.columns]);
        for column in tables.filter_map(|columns| columns.get_mut("threadId")) {
            let old = std::mem::take(column);
            for mut tid in (0..old.len()).map(|row| old.get(row)) {
                replace(&mut tid, &ids.tids);
                column.push(tid);
            }
        }
    }
    if let Some(Value::Object(logs)) = profile.firefox_mut().get_mut("profilingLog") {
        let rekeyed = |(pid, log)| (ids.pids.get(&pid).cloned().unwrap_or(pid), log);
        *logs = std::mem::take(logs).into_iter().map(rekeyed).collect();
    }
    replace_in_payloads(profile, ids);
}

/// An id that the input only mentions stays: it may well be that of another input's process.
fn replace_in_payloads(profile: &mut Profile, ids: &NewIds) {
    let mut mentions: FxHashMap<(&str, &str), _> = FxHashMap::from_iter([
        (("IPC", "otherPid"), &ids.pids),
        (("IPC", "threadId"), &ids.tids),
        (("FileIO", "threadId"), &ids.tids),
    ]);
    for schema in &profile.marker_schemas {
        for (key, format) in schema::formats(schema) {
            match format.as_str() {
                Some("pid") => mentions.insert((&schema.name, key), &ids.pids),
                Some("tid") => mentions.insert((&schema.name, key), &ids.tids),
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
                    replace(tid, &ids.tids);
                }
            }
        });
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
