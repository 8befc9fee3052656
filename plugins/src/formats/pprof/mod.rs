//! pprof's protocol buffer, which Go and most continuous profilers write.

mod labels;
mod read;
mod sniff;
mod wire;
mod write;

use profpipe_core::plugin::{Plugin, UnreadFormat};

profpipe_core::register! {
    Plugin::importer::<read::PprofImporter>("pprof", "pprof protocol buffers, as Go writes them", sniff::sniff)
}

profpipe_core::register! {
    Plugin::exporter::<write::PprofExporter>("pprof", "A protocol buffer for pprof, with every weight", &[".pb.gz", ".pprof"])
        .gzipped()
}

profpipe_core::register! {
    UnreadFormat {
        name: "a pprof profile in the old text form",
        advice: Some("convert it with `go tool pprof -proto`"),
        sniff: |probe| probe.bytes().starts_with(b"heap profile: "),
    }
}
