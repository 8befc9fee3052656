//! Folded stacks: one line for each stack, as in `main;work 12`.

mod counts;
mod read;
mod write;

use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::Plugin;

profpipe_core::register_outside_tests! {
    Plugin::importer::<read::FoldedImporter>("folded", "One line for each stack, as flame graph tools write", read::sniff)
        .with_endings(&[".folded", ".collapsed", ".txt"])
        .with_options(read::FoldedImporter::OPTIONS)
        .with_features(&[NegativeWeights, FractionalCounts])
}

profpipe_core::register_outside_tests! {
    Plugin::exporter::<write::FoldedExporter>("folded", "One line for each stack, as flame graph tools read", &[".folded"])
        .with_options(write::FoldedExporter::OPTIONS)
        .plain_text()
        .with_features(&[NegativeWeights])
}

/// Whether a line starts with `#`, after any spaces. Unindented, it is a comment; so a stack that
/// starts this way is written with one more space, which reading takes off again.
fn starts_like_comment(line: &str) -> bool {
    line.trim_start_matches(' ').starts_with('#')
}
