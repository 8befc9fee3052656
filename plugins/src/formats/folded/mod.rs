//! Folded stacks: one line for each stack, as in `main;work 12`.

mod write;

use profpipe_core::plugin::{OptionSpec, OptionType, Plugin};

use crate::options::WEIGHT;

profpipe_core::register! {
    Plugin::exporter::<write::FoldedExporter>("folded", "One line for each stack, as flame graph tools read", &[".folded"])
        .with_options(&[
            OptionSpec::new("threads", OptionType::Bool, "Put the thread's name first in each stack").with_default("false"),
            WEIGHT,
        ])
        .plain_text()
}
