//! How a digest and a diff pick the functions that are worth a row.

use profpipe_core::analysis::NamePattern;
use profpipe_core::report::{Boilerplate, Percent};

profpipe_core::options! {
    pub(crate) struct Highlights {
        /// Show the weight under the functions that match each of these
        watch: Vec<NamePattern> = "[]",
        /// Leave out functions below this percentage of busy
        pub min_share: Percent = "0.5",
        ..pub boilerplate: Boilerplate,
    }
}

impl Highlights {
    /// Each once.
    pub(crate) fn watched(&self) -> impl Iterator<Item = &NamePattern> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.watch.iter().filter(move |pattern| seen.insert(pattern.as_str()))
    }
}
