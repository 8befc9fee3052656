//! The Firefox Profiler's processed format, which samply writes too, as JSON or as JsonSlabs.

mod labels;
mod notes;
mod read;
mod stretches;
mod write;

use profpipe_core::json::SLABS_MAGIC;
use profpipe_core::model::ResourceKind;
use profpipe_core::plugin::{Match, Part, Plugin, Probe};

use crate::shared::options::WEIGHT;

const VERSION_KEY: &str = "preprocessedProfileVersion";

const PARTS: &[Part] = {
    use Part::*;
    &[
        Threads,
        Times,
        Labels,
        Markers,
        Counters,
        CpuUse,
        Categories,
        Libraries,
        Lines,
        InlinedCalls,
        Units,
        SamplesWithoutStack,
        NegativeWeights,
        FractionalCounts,
    ]
};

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
        .with_endings(&[".json"])
        .holding(PARTS)
}

profpipe_core::register! {
    Plugin::exporter::<write::ProcessedExporter>("processed", "A profile for the Firefox Profiler, version 70", &[".json"])
        .with_options(&[WEIGHT])
        .holding(PARTS)
}

profpipe_core::register! {
    Plugin::importer::<read::ProcessedImporter>("jslb", "Firefox Profiler and samply profiles in the binary JsonSlabs container", sniff_slabs)
        .with_endings(&[".jslb"])
        .holding(PARTS)
}

profpipe_core::register! {
    Plugin::exporter::<write::SlabsExporter>("jslb", "A profile for the Firefox Profiler, version 70, as JsonSlabs", &[".jslb"])
        .with_options(&[WEIGHT])
        .holding(PARTS)
}

fn sniff_slabs(probe: &Probe) -> Match {
    probe.bytes().starts_with(&SLABS_MAGIC).into()
}

fn sniff(probe: &Probe) -> Match {
    probe.json()["meta"].get(VERSION_KEY).is_some().into()
}
