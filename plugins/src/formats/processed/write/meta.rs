//! The `meta` object.

use profpipe_core::json::number;
use profpipe_core::model::{Extra, Profile, ThreadId};
use serde_json::{Value, json};

use super::super::VERSION_KEY;
use super::super::notes::{self, ProfileNotes, is_default};
use super::samples::{SampleFormat, lacks_times};
use crate::formats::firefox::categories::CategoryList;
use crate::formats::firefox::fields::members;
use crate::formats::firefox::meta::Circumstances;
use crate::formats::firefox::schema;

const VERSION: u32 = 70;
/// The Gecko format that goes with it.
const GECKO_VERSION: u32 = 36;

pub(super) fn fields(profile: &Profile, categories: &CategoryList, format: &SampleFormat) -> Extra {
    let meta = &profile.meta;
    let schemas = profile.marker_schemas.iter().map(schema::write);
    let mut fields = members(json!({"version": GECKO_VERSION, "processType": 0}));
    fields.extend(meta.extra.clone());
    fields.extend(members(json!({
        VERSION_KEY: VERSION,
        "product": meta.product,
        "interval": number(format.interval),
        "startTime": number(meta.start.ms()),
        "categories": categories.list,
        "markerSchema": schemas.collect::<Vec<_>>(),
    })));

    let indexes = |threads: &[ThreadId]| {
        (!threads.is_empty()).then(|| threads.iter().map(|id| id.index()).collect())
    };
    let notes = profile_notes(profile);
    let optional: [(&str, Option<Value>); 7] = [
        ("symbolicated", meta.symbolicated.map(Value::from)),
        ("profilingStartTime", meta.recording_start.map(number)),
        ("profilingEndTime", meta.recording_end.map(number)),
        ("initialVisibleThreads", indexes(&meta.visible_threads)),
        ("initialSelectedThreads", indexes(&meta.selected_threads)),
        ("sampleUnits", format.cpu_unit_name().map(|cpu| sample_units(&fields, cpu))),
        (notes::KEY, (!is_default(&notes)).then(|| json!(notes))),
    ];
    fields.extend(optional.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));

    if profile.threads.iter().any(|thread| lacks_times(&thread.samples))
        && let Value::Array(sections) = fields.entry("extra").or_insert(json!([]))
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

fn profile_notes(profile: &Profile) -> ProfileNotes {
    ProfileNotes {
        circumstances: Some(Circumstances::of(&profile.meta))
            .filter(|known| *known != Circumstances::implied_by(profile)),
        default_thread: profile.meta.default_thread.map(ThreadId::index),
        interval_is_made_up: profile.meta.interval.is_none(),
    }
}
