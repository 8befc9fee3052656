//! OpenTelemetry's profiles. They grew out of pprof's, so both ways go through its tables.

mod decode;
mod read;
mod tables;
mod wire;
mod write;

use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::Plugin;

const ENDINGS: &[&str] = &[".otlp", ".otlp.json"];

/// The attributes that hold what pprof has fields for.
mod key {
    pub const BUILD_ID: &str = "process.executable.build_id.gnu";
    pub const HAS_FUNCTIONS: &str = "pprof.mapping.has_functions";
    pub const COMMENTS: &str = "pprof.profile.comment";
    pub const DROP_FRAMES: &str = "pprof.profile.drop_frames";
    pub const KEEP_FRAMES: &str = "pprof.profile.keep_frames";
    pub const DOC_URL: &str = "pprof.profile.doc_url";
    pub const DEFAULT_TYPE: &str = "pprof.scope.default_sample_type";
    /// For each profile of a scope, the position that its type had.
    pub const TYPE_ORDER: &str = "pprof.scope.sample_type_order";
}

profpipe_core::register_outside_tests! {
    Plugin::importer::<read::OtlpImporter>("otlp", "OpenTelemetry profiles, as protocol buffers or JSON", decode::sniff)
        .with_endings(ENDINGS)
        .with_features(&[Threads, Times, Labels, Libraries, Lines, InlinedCalls, SeveralWeights, Units, SamplesWithoutStack, NegativeWeights])
}

profpipe_core::register_outside_tests! {
    Plugin::exporter::<write::OtlpExporter>("otlp", "An OpenTelemetry profile, with every weight", ENDINGS)
        .with_options(write::OtlpExporter::OPTIONS)
        .with_features(super::pprof::FEATURES)
}
