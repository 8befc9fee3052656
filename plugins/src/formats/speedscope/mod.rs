//! speedscope's own format, which py-spy, rbspy and dotnet-trace write too.

mod events;
mod read;
mod write;

use profpipe_core::model::Quantity;
use profpipe_core::plugin::Part::*;
use profpipe_core::plugin::{Match, Plugin, Probe};
use serde::{Deserialize, Serialize};

use crate::shared::options::WEIGHT;

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

/// The format has only units. Under this key, which speedscope passes over, we say what a weight
/// other than CPU or wall time measures.
const WEIGHT_KEY: &str = "profpipeWeight";

#[derive(Deserialize, Serialize)]
struct WeightNote {
    name: String,
    unit: String,
    quantity: Quantity,
}

profpipe_core::register! {
    Plugin::importer::<read::SpeedscopeImporter>("speedscope", "speedscope files, sampled or evented", sniff)
        .with_endings(&[".speedscope.json"])
        .holding(&[Threads, Times, Lines, Units, SamplesWithoutStack, NegativeWeights, FractionalCounts])
}

profpipe_core::register! {
    Plugin::exporter::<write::SpeedscopeExporter>("speedscope", "A file for speedscope, with a profile for each thread", &[".speedscope.json"])
        .with_options(&[WEIGHT])
        .holding(&[Threads, Lines, Units, SamplesWithoutStack, FractionalCounts])
}

fn sniff(probe: &Probe) -> Match {
    let json = probe.json();
    let has_known_profile =
        matches!(json["profiles"][0]["type"].as_str(), Some("sampled" | "evented"));
    let has_both_parts = json["shared"]["frames"].is_array() && json["profiles"].is_array();
    (json["$schema"] == SCHEMA || has_known_profile || has_both_parts).into()
}
