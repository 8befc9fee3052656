//! The Firefox Profiler's processed format, which samply writes too.

mod notes;
mod read;
mod write;

use profpipe_core::model::ResourceKind;
use profpipe_core::plugin::{Match, Plugin, Probe, UnreadFormat};

use crate::options::WEIGHT;

const VERSION_KEY: &str = "preprocessedProfileVersion";

/// By the number that the format gives them.
const RESOURCE_KINDS: [ResourceKind; 6] = [
    ResourceKind::Unknown,
    ResourceKind::Library,
    ResourceKind::Addon,
    ResourceKind::WebHost,
    ResourceKind::OtherHost,
    ResourceKind::Url,
];

profpipe_core::register! {
    Plugin::importer::<read::ProcessedImporter>("processed", "Firefox Profiler and samply profiles, versions 41 to 75", sniff)
        .with_aliases(&["samply"])
}

profpipe_core::register! {
    Plugin::exporter::<write::ProcessedExporter>("processed", "A profile for the Firefox Profiler, version 70", &[".json"])
        .with_options(&[WEIGHT])
}

profpipe_core::register! {
    UnreadFormat {
        name: "a JsonSlabs (.jslb) profile",
        advice: Some("have the recorder or the Firefox Profiler save it as JSON"),
        sniff: |probe| probe.bytes().starts_with(b"\xdc\xdfJSLB"),
    }
}

fn sniff(probe: &Probe) -> Match {
    probe.json()["meta"].get(VERSION_KEY).is_some().into()
}
