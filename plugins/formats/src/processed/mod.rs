//! The Firefox Profiler's processed format, which samply writes too, as JSON or as JsonSlabs.

mod labels;
mod notes;
mod read;
mod stretches;
mod write;

use profpipe_core::analysis::WeightOption;
use profpipe_core::json::SLABS_MAGIC;
use profpipe_core::model::{Profile, ResourceKind, StrId};
use profpipe_core::plugin::{Feature, Match, Plugin, Probe};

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

profpipe_core::register_outside_tests! {
    Plugin::importer::<read::ProcessedImporter>("processed", "Firefox Profiler and samply profiles, versions 41 to 75", sniff)
        .with_aliases(&["samply"])
        .with_endings(&[".json"])
        .with_features(&Feature::ALL)
}

profpipe_core::register_outside_tests! {
    Plugin::exporter::<write::ProcessedExporter<false>>("processed", "A profile for the Firefox Profiler, version 70", &[".json"])
        .with_options(WeightOption::OPTIONS)
        .with_features(&Feature::ALL)
}

profpipe_core::register_outside_tests! {
    Plugin::importer::<read::ProcessedImporter>("jslb", "Firefox Profiler and samply profiles in the binary JsonSlabs container", sniff_slabs)
        .with_endings(&[".jslb"])
        .with_features(&Feature::ALL)
}

profpipe_core::register_outside_tests! {
    Plugin::exporter::<write::ProcessedExporter<true>>("jslb", "A profile for the Firefox Profiler, version 70, as JsonSlabs", &[".jslb"])
        .with_options(WeightOption::OPTIONS)
        .with_features(&Feature::ALL)
}

/// By function: the linker's name, as far as the symbols of its frames tell it.
fn implied_system_names(profile: &Profile) -> Vec<Option<StrId>> {
    let mut names = vec![None; profile.funcs.len()];
    for frame in profile.frames.iter().filter(|frame| frame.inline_depth == 0) {
        let name = frame.symbol.map(|symbol| profile.symbols[symbol].name);
        let known = &mut names[frame.func.index()];
        *known = known.or(name.filter(|&name| name != profile.funcs.get(frame.func).name));
    }
    names
}

fn sniff_slabs(probe: &Probe) -> Match {
    probe.bytes().starts_with(&SLABS_MAGIC).into()
}

fn sniff(probe: &Probe) -> Match {
    probe.json()["meta"].get(VERSION_KEY).is_some().into()
}
