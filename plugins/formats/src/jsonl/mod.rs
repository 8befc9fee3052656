//! The model's plain form: a JSON object to a line. docs/jsonl.md defines it.

mod read;
mod wire;
mod write;

use profpipe_core::analysis::WeightOption;
use profpipe_core::plugin::{Feature, Match, Plugin, Probe};
use profpipe_core::register_outside_tests;

register_outside_tests! {
    Plugin::importer::<read::JsonlImporter>("jsonl", "A JSON object for each sample, for scripts", sniff)
        .with_endings(&[".jsonl"])
        .with_features(&Feature::ALL)
}

register_outside_tests! {
    Plugin::exporter::<write::JsonlExporter>("jsonl", "A JSON object for each sample, for scripts", &[".jsonl"])
        .with_options(WeightOption::OPTIONS)
        .takes_call_graphs()
        .plain_text()
        .with_features(&Feature::ALL)
}

fn sniff(probe: &Probe) -> Match {
    // The outline is that of the first line.
    let first = probe.json();
    let has = |key: &str| !first[key].is_null();
    match first["type"].as_str() {
        None | Some("sample") => first["stack"].is_array().into(),
        Some("profile") => has("version").into(),
        Some(kind)
            if wire::TYPES.contains(&kind) && (has("name") || has("thread") || has(kind)) =>
        {
            Match::Likely
        }
        Some(_) => Match::No,
    }
}
