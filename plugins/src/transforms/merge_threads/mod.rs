//! Joins threads of the same name, or all of them.

mod tables;

use indexmap::IndexMap;
use profpipe_core::model::{Profile, Sampling, Thread, ThreadId};
use profpipe_core::plugin::{Context, OptionSpec, OptionType, Plugin, Transform};
use profpipe_core::wording::{count, excerpt};
use profpipe_core::{Result, register};
use serde::Deserialize;

register! {
    Plugin::transform::<MergeThreads>("merge-threads", "Join threads of the same name, or all of them")
        .with_options(&[
            OptionSpec::new("by", OptionType::Choice(&["name", "all"]), "Which to join: those that were recorded under one name, or all").with_default("name").main(),
        ])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MergeThreads {
    by: Grouping,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Grouping {
    Name,
    All,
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

        let mut successors: Vec<ThreadId> = profile.threads.ids().collect();
        for (name, ids) in groups.iter().filter(|(_, ids)| ids.len() > 1) {
            let take = |&id: &ThreadId| {
                successors[id.index()] = ids[0];
                let emptied = Thread::new(profile.threads[id].process, 0, "");
                std::mem::replace(&mut profile.threads[id], emptied)
            };
            let joined = join(ids.iter().map(take).collect(), name, profile.meta.sampling(), cx);
            profile.threads[ids[0]] =
                joined.map_err(|error| error.at(format!("merge-threads, {}", excerpt(name))))?;
        }
        profile.remove_threads(|thread| Some(successors[thread.index()]));
        profile.compact();
        Ok(())
    }
}

/// The result has the first thread's id and process.
fn join(mut threads: Vec<Thread>, name: &str, usual: Sampling, cx: &mut Context) -> Result<Thread> {
    let extra = std::mem::take(&mut threads[0].extra);
    let first = &threads[0];
    let mut joined = Thread::new(first.process, first.tid.clone(), name);
    (joined.is_main, joined.extra) = (first.is_main, extra);
    if threads.iter().all(|thread| thread.description == first.description) {
        joined.description.clone_from(&first.description);
    }
    if threads.iter().all(|thread| thread.pauses == first.pauses) {
        joined.pauses.clone_from(&first.pauses);
    }
    joined.sampling = Some(common_sampling(&threads, name, usual, cx)).filter(|&own| own != usual);
    // One thread without a start or an end leaves the whole without it.
    joined.start = threads.iter().try_fold(f64::INFINITY, |start, t| Some(start.min(t.start?)));
    joined.end = threads.iter().try_fold(f64::NEG_INFINITY, |end, t| Some(end.max(t.end?)));

    joined.samples = tables::join_samples(threads.iter().map(|thread| &thread.samples), cx)?;
    let mut allocations: IndexMap<_, Vec<_>> = IndexMap::new();
    for table in threads.iter().flat_map(|thread| &thread.allocations) {
        allocations.entry(&table.weights[0].kind).or_default().push(table);
    }
    for parts in allocations.into_values() {
        joined.allocations.push(tables::join_samples(parts.into_iter(), cx)?);
    }
    joined.markers = tables::join_markers(&threads);
    Ok(joined)
}

fn common_sampling(threads: &[Thread], name: &str, usual: Sampling, cx: &mut Context) -> Sampling {
    let all = || threads.iter().map(|thread| thread.sampling.unwrap_or(usual));
    let first = threads[0].sampling.unwrap_or(usual);
    let on_cpu_only = all().all(|own| own.on_cpu_only);
    if !on_cpu_only && all().any(|own| own.on_cpu_only) {
        cx.warn(format!(
            "only some of the threads joined as {} were sampled on the CPU alone; a report may \
             now count their time in blocking calls as idle",
            excerpt(name)
        ));
    }
    let system = first.system.filter(|_| all().all(|own| own.system == first.system));
    Sampling { system, on_cpu_only }
}
