//! How a digest and a diff pick the functions that are worth a row.

use profpipe_core::analysis::{ExternalCode, NamePattern, Selection};
use profpipe_core::report::{Boilerplate, Percent};

profpipe_core::options! {
    pub(crate) struct Highlights {
        /// Show the weight under the functions that match each of these
        watch: Vec<NamePattern> = "[]",
        /// Leave out functions below this percentage of busy
        pub min_share: Percent = "0.5",
        ..pub boilerplate: Boilerplate,
        ..external: ExternalCode,
    }
}

impl Highlights {
    /// By function: whether it has a name and is the program's own code.
    pub(crate) fn telling_functions(&self, selection: &Selection) -> Vec<bool> {
        let functions = selection.functions();
        let are_own = self.external.own_functions(selection.weighted.profile, functions);
        are_own
            .into_iter()
            .zip(&functions.all)
            .map(|(is_own, it)| is_own && it.has_name())
            .collect()
    }

    /// Each once.
    pub(crate) fn watched(&self) -> impl Iterator<Item = &NamePattern> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.watch.iter().filter(move |pattern| seen.insert(pattern.as_str()))
    }
}
