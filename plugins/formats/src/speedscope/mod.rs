//! speedscope's own format, which py-spy, rbspy and dotnet-trace write too.

mod events;
mod read;
mod write;

use profpipe_core::analysis::WeightOption;
use profpipe_core::model::System;
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Match, Plugin, Probe};
use serde::{Deserialize, Serialize};

use crate::notes::is_default;

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

/// The format has only units. Under this key, which speedscope passes over, we say what the weight
/// measures.
const WEIGHT_KEY: &str = "profpipeWeight";

/// What else the format has no field for, under the key `profpipe` of each of its profiles.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct ThreadNotes {
    pid: String,
    tid: String,
    #[serde(skip_serializing_if = "is_default")]
    process: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    system: Option<System>,
    #[serde(skip_serializing_if = "is_default")]
    is_default: bool,
    /// By sample.
    #[serde(skip_serializing_if = "is_default")]
    idle: Vec<u8>,
}

/// Likewise of each frame.
#[derive(Default, Hash, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameNotes {
    #[serde(skip_serializing_if = "is_default")]
    library: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    is_js: bool,
}

profpipe_core::register_outside_tests! {
    Plugin::importer::<read::SpeedscopeImporter>("speedscope", "speedscope files, sampled or evented", sniff)
        .with_endings(&[".speedscope.json"])
        .with_features(&[Threads, Times, Libraries, Lines, Units, SamplesWithoutStack, NegativeWeights, FractionalCounts])
}

profpipe_core::register_outside_tests! {
    Plugin::exporter::<write::SpeedscopeExporter>("speedscope", "A file for speedscope, with a profile for each thread", &[".speedscope.json"])
        .with_options(WeightOption::OPTIONS)
        .with_features(&[Threads, Libraries, Lines, Units, SamplesWithoutStack, FractionalCounts])
}

fn sniff(probe: &Probe) -> Match {
    let json = probe.json();
    let has_known_profile =
        matches!(json["profiles"][0]["type"].as_str(), Some("sampled" | "evented"));
    let has_both_parts = json["shared"]["frames"].is_array() && json["profiles"].is_array();
    (json["$schema"] == SCHEMA || has_known_profile || has_both_parts).into()
}
