//! What the model knows and the format has no field for. It is stored under a key of our own, in
//! `meta` and in each thread, and only where there is something to say.

use profpipe_core::model::{FormatExtra, Unit, WeightType};
use serde::{Deserialize, Serialize};

use super::labels::StoredLabel;
use crate::firefox::meta::RecordingInfo;
use crate::firefox::weights::{WeightNotes, js_allocations, native_allocations};
use crate::notes::RunNotes;
pub(super) use crate::notes::{KEY, is_default};

/// The key of a thread's tables for which the viewer has no place.
pub(super) const TABLES: &str = "profpipeTables";
/// Our columns in a table of samples: its idle marks, and the start of the name of each further weight.
pub(super) const IDLE: &str = "profpipeIdle";
pub(super) const WEIGHT: &str = "profpipeWeight";
/// Our columns in the tables of code.
pub(super) const SYSTEM_NAME: &str = "profpipeSystemName";
pub(super) const RECORDED_NAME: &str = "profpipeRecordedName";
pub(super) const LARGE_ADDRESS: &str = "profpipeAddress";

/// The key of a table of allocations, and its weight.
type Allocations = (&'static str, fn() -> WeightType);

pub(super) const ALLOCATIONS: [Allocations; 2] =
    [("jsAllocations", js_allocations), ("nativeAllocations", native_allocations)];

#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ProfileNotes {
    #[serde(skip_serializing_if = "is_default")]
    #[serde(rename = "circumstances")]
    pub recording: Option<RecordingInfo>,
    #[serde(skip_serializing_if = "is_default")]
    pub default_thread: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub interval_is_made_up: bool,
    /// In milliseconds, where the times do not tell it.
    #[serde(skip_serializing_if = "is_default")]
    pub duration: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub label_sets: Vec<Vec<StoredLabel>>,
    /// The members of `meta` that are there only because the viewer needs them.
    #[serde(skip_serializing_if = "is_default")]
    pub made_up: Vec<String>,
    /// The end of the recording, where made-up times would lie beyond it.
    #[serde(skip_serializing_if = "is_default")]
    pub end: Option<f64>,
    /// How many stacks there were. The viewer renumbers them when it saves a part of a profile,
    /// and knows nothing of our further tables.
    #[serde(skip_serializing_if = "is_default")]
    pub stacks: Option<usize>,
    /// What other formats carry along.
    #[serde(skip_serializing_if = "is_default")]
    pub other_formats: FormatExtra,
    #[serde(flatten)]
    pub run: RunNotes,
}

#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ThreadNotes {
    #[serde(skip_serializing_if = "is_default")]
    pub original_name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub times_are_made_up: bool,
    /// The members that are there only because the viewer needs them.
    #[serde(skip_serializing_if = "is_default")]
    pub made_up: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub markers_lack_categories: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub other_formats: FormatExtra,
    #[serde(flatten)]
    pub weight: WeightNotes,
}

/// Stands in each table of samples but a thread's first, if the table does not tell it by itself.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct TableNotes {
    pub weights: Vec<WeightType>,
    pub times_are_made_up: bool,
}

/// What formats other than the Firefox Profiler's carry along.
pub(super) fn of_other_formats(extra: &FormatExtra) -> FormatExtra {
    let mut others = extra.clone();
    others.retain(|format, _| !format.starts_with("firefox"));
    others
}

/// The section of `meta.extra`, which the viewer shows, that owns up to made-up times.
pub(super) fn made_up_times_section() -> serde_json::Value {
    let value = "Made up: the source has totals for each stack, but no times";
    serde_json::json!({"label": KEY, "entries": [{"label": "Times", "format": "string", "value": value}]})
}

/// The weight that a `weightType` stands for.
pub(super) fn weight_type(name: &str) -> WeightType {
    WeightType::new(name, if name == "tracing-ms" { Unit::Milliseconds } else { Unit::named(name) })
}
