//! speedscope's own format, which py-spy, rbspy and dotnet-trace write too.

mod events;
mod read;
mod write;

use profpipe_core::plugin::{Match, Plugin, Probe};

use crate::options::WEIGHT;

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

profpipe_core::register! {
    Plugin::importer::<read::SpeedscopeImporter>("speedscope", "speedscope files, sampled or evented", sniff)
}

profpipe_core::register! {
    Plugin::exporter::<write::SpeedscopeExporter>("speedscope", "A file for speedscope, with a profile for each thread", &[".speedscope.json"])
        .with_options(&[WEIGHT])
}

fn sniff(probe: &Probe) -> Match {
    let json = probe.json();
    let has_known_profile =
        matches!(json["profiles"][0]["type"].as_str(), Some("sampled" | "evented"));
    let has_both_parts = json["shared"]["frames"].is_array() && json["profiles"].is_array();
    (json["$schema"] == SCHEMA || has_known_profile || has_both_parts).into()
}
