//! What Gecko's profiler writes, from the `.sym` files of 2012 to today's Firefox.
//!
//! The two importers differ only in what they recognise: a `.sym` wrapper may hold any version,
//! and any version occurs bare. `wire` reads the JSON, and `read` gives it meaning.

mod location;
mod notes;
mod read;
mod wire;
mod write;

use profpipe_core::analysis::WeightOption;
use profpipe_core::plugin::Feature::{self, *};
use profpipe_core::plugin::{Match, Plugin, Probe, UnreadFormat};
use profpipe_core::register_outside_tests;
use serde_json::Value;

const WRAPPER_FORMAT: &str = "profileJSONWithSymbolicationTable,1";
/// Before it, each sample listed its frames.
const FIRST_WITH_TABLES: u32 = 3;

register_outside_tests! {
    Plugin::importer::<read::GeckoImporter>("gecko", "Profiles as Firefox saves them, versions 3 to 36", |probe| sniff(probe, Form::Tables))
        .with_endings(&[".json"])
        .with_features(&[Threads, Times, Markers, Counters, CpuUse, Categories, Libraries, Lines, Units, SamplesWithoutStack, NegativeWeights, FractionalCounts])
}

const SYM_PARTS: &[Feature] = &[
    Threads,
    Times,
    Markers,
    Categories,
    Libraries,
    Lines,
    Units,
    SamplesWithoutStack,
    NegativeWeights,
    FractionalCounts,
];

register_outside_tests! {
    Plugin::importer::<read::GeckoImporter>("gecko-sym", "Legacy Gecko profiles (.sym) from Cleopatra, B2G and Talos", |probe| sniff(probe, Form::Legacy))
        .with_endings(&[".sym"])
        .with_features(SYM_PARTS)
}

register_outside_tests! {
    Plugin::exporter::<write::SymExporter>("gecko-sym", "A legacy Gecko profile with a symbolication table", &[".sym"])
        .with_options(WeightOption::OPTIONS)
        .with_features(SYM_PARTS)
}

register_outside_tests!(UnreadFormat {
    name: "a Gecko profile in the text form of 2011",
    advice: None,
    sniff: |probe| probe.json()["format"] == "profileStringWithSymbolicationTable,1",
});

#[derive(PartialEq)]
enum Form {
    Legacy,
    Tables,
}

fn sniff(probe: &Probe, wanted: Form) -> Match {
    let trimmed = without_leading_nulls(probe);
    form_of(trimmed.as_ref().unwrap_or(probe).json())
        .filter(|(form, _)| *form == wanted)
        .map_or(Match::No, |(_, sure)| sure)
}

/// A sample that was filtered out is null, and an outline shows only the first of a list.
fn without_leading_nulls(probe: &Probe) -> Option<Probe> {
    let mut rest = probe.text().trim_start().strip_prefix('[')?;
    while let Some(after) = rest.trim_start().strip_prefix("null") {
        rest = after.trim_start().strip_prefix(',')?;
    }
    probe.json()[0].is_null().then(|| Probe::from_bytes(format!("[{rest}")))
}

fn form_of(json: &Value) -> Option<(Form, Match)> {
    if json["format"] == WRAPPER_FORMAT
        || json.get("profileJSON").is_some()
        || json[0]["frames"].is_array()
    {
        return Some((Form::Legacy, Match::Certain));
    }
    let json = json.get("profile").unwrap_or(json);
    let thread = match &json["threads"] {
        Value::Object(by_number) => by_number.values().next().unwrap_or(&Value::Null),
        threads => &threads[0],
    };
    if thread["samples"][0]["frames"].is_array() {
        return Some((Form::Legacy, Match::Certain));
    }
    if ["samples", "stackTable", "frameTable"].iter().any(|key| thread[key]["schema"].is_object()) {
        return Some((Form::Tables, Match::Certain));
    }
    json.get("threads")?;
    match json["meta"]["version"].as_u64() {
        Some(version) if version >= FIRST_WITH_TABLES.into() => Some((Form::Tables, Match::Likely)),
        Some(_) => Some((Form::Legacy, Match::Likely)),
        None => thread["samples"].is_array().then_some((Form::Legacy, Match::Likely)),
    }
}
