//! pprof's protocol buffer, which Go and most continuous profilers write.

pub(super) mod original;
pub(super) mod read;
mod sniff;
mod thread_labels;
pub(super) mod wire;
pub(super) mod write;

use profpipe_core::plugin::Part::{self, *};
use profpipe_core::plugin::Plugin;

use crate::shared::options::WEIGHT;

const ENDINGS: &[&str] = &[".pb.gz", ".pb", ".pprof", ".prof", ".pgo"];
pub(super) const PARTS: &[Part] = &[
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

profpipe_core::register! {
    Plugin::importer::<read::PprofImporter>("pprof", "pprof protocol buffers, as Go writes them", sniff::sniff)
        .with_endings(ENDINGS)
        .holding(PARTS)
}

profpipe_core::register! {
    Plugin::exporter::<write::PprofExporter>("pprof", "A protocol buffer for pprof, with every weight", ENDINGS)
        .with_options(&[WEIGHT])
        .holding(PARTS)
        .gzipped()
}
