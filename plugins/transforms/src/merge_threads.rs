//! Joins threads of the same name, or all of them.

use indexmap::IndexMap;
use profpipe_core::model::{Profile, ThreadId};
use profpipe_core::plugin::{Context, OptionType, OptionValue, Plugin, Transform};
use profpipe_core::wording::{count, excerpt};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use super::join;

register_outside_tests! {
    Plugin::transform::<MergeThreads>("merge-threads", "Join threads of the same name, or all of them")
        .with_options(MergeThreads::OPTIONS)
        .changes_stacks()
}

profpipe_core::options! {
    struct MergeThreads {
        /// Which to join: those that were recorded under one name, or all
        #[main]
        by: Grouping = "name",
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Grouping {
    Name,
    All,
}

impl OptionValue for Grouping {
    const TYPE: OptionType = OptionType::Choice(&["name", "all"]);
}

impl Transform for MergeThreads {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let mut groups: IndexMap<String, Vec<ThreadId>> = IndexMap::new();
        for (id, thread) in profile.threads.ids().zip(&profile.threads) {
            let name = match self.by {
                Grouping::Name => thread.original_name.as_ref().unwrap_or(&thread.name),
                Grouping::All => "all",
            };
            groups.entry(name.into()).or_default().push(id);
        }
        cx.summarize(format!(
            "joined {} into {}",
            count(profile.threads.len(), "thread"),
            groups.len()
        ));

        for (name, ids) in groups.iter().filter(|(_, ids)| ids.len() > 1) {
            check_weights(profile, ids).map_err(|error| error.at(excerpt(name)))?;
            let first = &mut profile.threads[ids[0]];
            (first.name, first.original_name) = (name.clone(), None);
        }
        join::threads::join(profile, groups.values(), cx)?;
        profile.compact();
        Ok(())
    }
}

/// A viewer shows one weight of a thread, so the samples of the others would go unseen.
fn check_weights(profile: &Profile, ids: &[ThreadId]) -> Result<()> {
    let tables =
        ids.iter().map(|&id| &profile.threads[id].tables[0]).filter(|table| !table.is_empty());
    let mut kinds = tables.map(|table| &table.weights[0].kind);
    let Some(first) = kinds.next() else { return Ok(()) };
    kinds.find(|&kind| kind != first).map_or(Ok(()), |other| {
        Err(Error::new(format!(
            "the threads are weighted differently ({} in {}, {} in {}); keep only some of them",
            first.name, first.unit, other.name, other.unit
        )))
    })
}
