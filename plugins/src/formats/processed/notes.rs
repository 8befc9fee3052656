//! What the model knows and the format has no field for. It is stored under a key of our own, in
//! `meta` and in each thread, and only where there is something to say.

use profpipe_core::model::{Outcome, Unit, WeightType};
use serde::{Deserialize, Serialize};

use super::labels::StoredLabel;
use crate::formats::firefox::meta::RecordingInfo;
use crate::formats::firefox::weights::{WeightNotes, js_allocations, native_allocations};

pub(super) const KEY: &str = "profpipe";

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
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "is_default")]
    pub label_sets: Vec<Vec<StoredLabel>>,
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
    #[serde(flatten)]
    pub weight: WeightNotes,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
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
