//! What version 2 has no field for. The exporter stores it under a key of our own in `meta`, in
//! threads and in markers, where other readers pass over it.

use serde::{Deserialize, Serialize};

use crate::firefox::meta::RecordingInfo;
use crate::firefox::weights::WeightNotes;
pub(super) use crate::notes::KEY;
use crate::notes::RunNotes;

/// Its presence says that callers' addresses have been moved back already, that `libs` holds for
/// all processes, and that categories and payloads have today's form.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ProfileNotes {
    #[serde(rename = "circumstances")]
    pub recording: RecordingInfo,
    pub default_thread: Option<usize>,
    pub interval_is_made_up: bool,
    /// In milliseconds, where the times do not tell it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    #[serde(flatten)]
    pub run: RunNotes,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ThreadNotes {
    pub original_name: Option<String>,
    pub description: Option<String>,
    pub has_no_times: bool,
    /// By sample.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub idle: Vec<u8>,
    #[serde(flatten)]
    pub weight: WeightNotes,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct MarkerNotes {
    pub phase: usize,
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub category: Option<usize>,
    /// The keys of `data` that are there only to tell older readers the phase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
}
