//! How markers were shown before version 22, when files began to say so themselves.

use profpipe_core::model::MarkerSchema;
use serde_json::{Value, json};

use crate::firefox::fields::members;

const TEXT: &str = "string";

/// A field's key, label and format.
type Field = (&'static str, &'static str, &'static str);
/// A type's name, timeline, label and fields.
type Schema = (&'static str, Option<&'static str>, Option<&'static str>, &'static [Field]);

const FILE_IO: &[Field] = &[
    ("operation", "Operation", TEXT),
    ("source", "Source", TEXT),
    ("filename", "Filename", "file-path"),
];
const MEDIA_SAMPLE: &[Field] = &[
    ("sampleStartTimeUs", "Sample start time", "microseconds"),
    ("sampleEndTimeUs", "Sample end time", "microseconds"),
];
const STYLES: &[Field] = &[
    ("elementsTraversed", "Elements traversed", "integer"),
    ("elementsStyled", "Elements styled", "integer"),
    ("elementsMatched", "Elements matched", "integer"),
    ("stylesShared", "Styles shared", "integer"),
    ("stylesReused", "Styles reused", "integer"),
];
const PREFERENCE: &[Field] = &[
    ("prefName", "Name", TEXT),
    ("prefKind", "Kind", TEXT),
    ("prefType", "Type", TEXT),
    ("prefValue", "Value", TEXT),
];
const TRACING: &[Field] = &[("category", "Type", TEXT)];

/// The viewer has its own for `IPC` and `Network`.
const SCHEMAS: &[Schema] = &[
    ("GCMajor", Some("memory"), None, &[]),
    ("GCMinor", Some("memory"), None, &[]),
    ("GCSlice", Some("memory"), None, &[]),
    ("CC", Some("memory"), None, &[]),
    ("FileIO", None, None, FILE_IO),
    ("MediaSample", None, None, MEDIA_SAMPLE),
    ("Styles", Some("overview"), None, STYLES),
    ("PreferenceRead", None, None, PREFERENCE),
    ("UserTiming", None, Some("{marker.data.name}"), &[("entryType", "Entry Type", TEXT)]),
    ("Text", None, Some("{marker.name} —\u{a0}{marker.data.name}"), &[("name", "Details", TEXT)]),
    (
        "Log",
        None,
        Some("({marker.data.module}) {marker.data.name}"),
        &[("module", "Module", TEXT), ("name", "Name", TEXT)],
    ),
    (
        "DOMEvent",
        Some("overview"),
        Some("{marker.data.eventType}"),
        &[("latency", "Latency", "duration")],
    ),
    ("Paint", Some("overview"), None, TRACING),
    ("Navigation", Some("overview"), None, TRACING),
    ("Layout", Some("overview"), None, TRACING),
    ("RefreshDriverTick", Some("overview"), None, &[("name", "Tick Reasons", TEXT)]),
];

pub(super) fn all() -> Vec<MarkerSchema> {
    let schemas = SCHEMAS.iter().map(|&(name, timeline, label, fields)| {
        let mut display = vec!["marker-chart".to_owned(), "marker-table".to_owned()];
        display.extend(timeline.map(|timeline| format!("timeline-{timeline}")));
        let field =
            |(key, label, format): &Field| json!({"key": key, "label": label, "format": format});
        let fields: Vec<Value> = fields.iter().map(field).collect();
        let mut definition = members(json!({"display": display, "fields": fields}));
        if let Some(label) = label {
            definition.extend(["tableLabel", "chartLabel"].map(|key| (key.into(), label.into())));
        }
        MarkerSchema::new(name, definition)
    });
    schemas.collect()
}
