//! Folded stacks: one line for each stack, as in `main;work 12`.

mod read;
mod write;

use profpipe_core::plugin::Part::*;
use profpipe_core::plugin::{OptionSpec, OptionType, Plugin};

use crate::shared::options::WEIGHT;

profpipe_core::register! {
    Plugin::importer::<read::FoldedImporter>("folded", "One line for each stack, as flame graph tools write", read::sniff)
        .with_endings(&[".folded", ".collapsed", ".txt"])
        .with_options(&[
            OptionSpec::new("two_counts", OptionType::Bool, "Read two counts on each line, as `difffolded` writes them, as the weights `before` and `after`").with_default("false"),
        ])
        .holding(&[NegativeWeights, FractionalCounts])
}

profpipe_core::register! {
    Plugin::exporter::<write::FoldedExporter>("folded", "One line for each stack, as flame graph tools read", &[".folded"])
        .with_options(&[
            OptionSpec::new("threads", OptionType::Bool, "Put the thread's name first in each stack").with_default("false"),
            WEIGHT,
        ])
        .plain_text()
        .holding(&[NegativeWeights, FractionalCounts])
}

/// Whether a line starts with `#`, after any spaces. Unindented, it is a comment; so a stack that
/// starts this way is written with one more space, which reading takes off again.
fn starts_like_comment(line: &str) -> bool {
    line.trim_start_matches(' ').starts_with('#')
}
