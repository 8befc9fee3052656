//! pprof's protocol buffer, which Go and most continuous profilers write.

mod labels;
pub(super) mod notes;
pub(super) mod original;
pub(super) mod read;
mod sniff;
pub(super) mod wire;
pub(super) mod write;

use profpipe_core::analysis::WeightOption;
use profpipe_core::plugin::Feature::{self, *};
use profpipe_core::plugin::Plugin;

const ENDINGS: &[&str] = &[".pb.gz", ".pb", ".pprof", ".prof", ".pgo"];
pub(super) const FEATURES: &[Feature] = &[
    Threads,
    Labels,
    Libraries,
    Lines,
    InlinedCalls,
    SeveralWeights,
    Units,
    SamplesWithoutStack,
    NegativeWeights,
];

profpipe_core::register_outside_tests! {
    Plugin::importer::<read::PprofImporter>("pprof", "pprof protocol buffers, as Go writes them", sniff::sniff)
        .with_endings(ENDINGS)
        .with_features(FEATURES)
}

profpipe_core::register_outside_tests! {
    Plugin::exporter::<write::PprofExporter>("pprof", "A protocol buffer for pprof, with every weight", ENDINGS)
        .with_options(WeightOption::OPTIONS)
        .with_features(FEATURES)
        .gzipped()
}
