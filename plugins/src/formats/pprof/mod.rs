//! pprof's protocol buffer, which Go and most continuous profilers write.

mod original;
mod read;
mod sniff;
mod thread_labels;
mod wire;
mod write;

use profpipe_core::plugin::Part::{self, *};
use profpipe_core::plugin::{Plugin, UnreadFormat};

use crate::shared::options::WEIGHT;

const ENDINGS: &[&str] = &[".pb.gz", ".pb", ".pprof", ".prof", ".pgo"];
const PARTS: &[Part] = &[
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

profpipe_core::register! {
    UnreadFormat {
        name: "a pprof profile in the old text form",
        advice: Some("convert it with `go tool pprof -proto`"),
        sniff: |probe| probe.bytes().starts_with(b"heap profile: "),
    }
}
