//! The `meta` object.

use profpipe_core::json::number;
use profpipe_core::model::{Extra, Profile, Samples, ThreadId};
use serde_json::{Value, json};

use super::super::notes::{self, ProfileNotes, is_default};
use super::super::{VERSION_KEY, labels};
use super::samples::{SampleFormat, lacks_times};
use crate::firefox::categories::CategoryList;
use crate::firefox::fields::{FirefoxExtra, members};
use crate::firefox::meta::RecordingInfo;
use crate::firefox::schema;
use crate::notes::RunNotes;

const VERSION: u32 = 70;
/// The Gecko format that goes with it.
const GECKO_VERSION: u32 = 36;

pub(super) fn fields(profile: &Profile, categories: &CategoryList, format: &SampleFormat) -> Extra {
    let meta = &profile.meta;
    let schemas = profile.marker_schemas.iter().map(schema::write);
    let mut fields = members(json!({"version": GECKO_VERSION, "processType": 0}));
    fields.extend(meta.firefox().clone());
    fields.extend(members(json!({
        VERSION_KEY: VERSION,
        "product": meta.product,
        "interval": number(format.interval()),
        "startTime": number(meta.start.ms()),
        "categories": categories.list,
        "markerSchema": schemas.collect::<Vec<_>>(),
    })));

    let indexes = |threads: &[ThreadId]| {
        (!threads.is_empty()).then(|| threads.iter().map(|id| id.index()).collect())
    };
    let mut tables = profile.threads.iter().filter_map(|thread| format.table(thread));
    let has_made_up_times = tables.any(lacks_times);
    // The viewer would hide the samples whose made-up times lie beyond it.
    let end = meta.recording_end.filter(|_| !has_made_up_times);
    let notes = profile_notes(profile, format, has_made_up_times);
    let optional: [(&str, Option<Value>); 7] = [
        ("symbolicated", meta.symbolicated.map(Value::from)),
        ("profilingStartTime", meta.recording_start.map(number)),
        ("profilingEndTime", end.map(number)),
        ("initialVisibleThreads", indexes(&meta.visible_threads)),
        ("initialSelectedThreads", indexes(&meta.selected_threads)),
        ("sampleUnits", format.cpu_unit_name().map(|cpu| sample_units(&fields, cpu))),
        (notes::KEY, (!is_default(&notes)).then(|| json!(notes))),
    ];
    fields.extend(optional.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));

    if has_made_up_times && let Value::Array(sections) = fields.entry("extra").or_insert(json!([]))
    {
        sections.push(notes::made_up_times_section());
    }
    fields
}

fn sample_units(meta: &Extra, cpu: &str) -> Value {
    let mut units = members(
        meta.get("sampleUnits").cloned().unwrap_or(json!({"time": "ms", "eventDelay": "ms"})),
    );
    units.insert("threadCPUDelta".into(), cpu.into());
    units.into()
}

fn profile_notes(
    profile: &Profile,
    format: &SampleFormat,
    has_made_up_times: bool,
) -> ProfileNotes {
    let meta = &profile.meta;
    let needed =
        ["version", "processType"].into_iter().chain(format.cpu_unit_name().map(|_| "sampleUnits"));
    let has_further_tables = profile.threads.iter().any(|thread| {
        let is_shown = |table: &Samples| {
            format.table(thread).is_some_and(|shown| std::ptr::eq(shown, table))
                || notes::ALLOCATIONS.iter().any(|(_, kind)| kind() == table.weights[0].kind)
        };
        thread.tables.iter().any(|table| !table.is_empty() && !is_shown(table))
    });
    ProfileNotes {
        recording: Some(RecordingInfo::of(profile))
            .filter(|known| *known != RecordingInfo::implied_by(profile)),
        default_thread: meta.default_thread.map(ThreadId::index),
        interval_is_made_up: meta.interval.is_none(),
        duration: profile.duration().filter(|&ms| Some(ms) != profile.duration_by_times()),
        end: meta.recording_end.filter(|_| has_made_up_times),
        label_sets: labels::stored_sets(profile),
        made_up: needed
            .filter(|&key| !meta.firefox().contains_key(key))
            .map(String::from)
            .collect(),
        stacks: has_further_tables.then(|| profile.stacks.len()),
        other_formats: notes::of_other_formats(&meta.format_extra),
        run: RunNotes::of(profile),
    }
}
