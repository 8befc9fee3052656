//! Makes one thread of each group of threads.

use indexmap::IndexMap;
use profpipe_core::model::{Profile, Samples, Thread, ThreadId, WeightType};
use profpipe_core::plugin::Context;
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};

use super::tables;

/// Each group's first thread takes in the others. Ids from before the call are void.
pub(crate) fn join<'a>(
    profile: &mut Profile,
    groups: impl Iterator<Item = &'a Vec<ThreadId>>,
    cx: &mut Context,
) -> Result<()> {
    let mut successors: Vec<ThreadId> = profile.threads.ids().collect();
    for ids in groups.filter(|ids| ids.len() > 1) {
        tables::check_columns(ids.iter().map(|&id| &profile.threads[id]))
            .map_err(|error| error.at(excerpt(&profile.threads[ids[0]].name)))?;
        let graphs = ids.iter().filter(|&&id| profile.threads[id].call_graph.is_some()).count();
        if graphs > 0 && graphs < ids.len() {
            return Err(Error::new(
                "a call graph cannot be added to stacks; put `-t estimate-stacks` first",
            ));
        }
        let take = |&id: &ThreadId| {
            successors[id.index()] = ids[0];
            let emptied = Thread::new(profile.threads[id].process, 0, "");
            std::mem::replace(&mut profile.threads[id], emptied)
        };
        profile.threads[ids[0]] = one_of(ids.iter().map(take).collect(), cx);
    }
    profile.remove_threads(|thread| Some(successors[thread.index()]));
    Ok(())
}

fn one_of(mut threads: Vec<Thread>, cx: &mut Context) -> Thread {
    let firsts = threads.iter().map(|thread| &thread.tables[0]);
    let has_default_samples = firsts.clone().any(|table| !table.is_empty());
    let others = threads.iter().flat_map(|thread| &thread.tables[1..]);
    let filled = by_weight(firsts.chain(others), cx);
    let markers = tables::join_markers(&threads);
    let graphs = Vec::from_iter(threads.iter().flat_map(|thread| &thread.call_graph));
    let call_graph = (!graphs.is_empty()).then(|| tables::join_samples(&graphs, cx));

    let mut joined = threads.remove(0);
    joined.call_graph = call_graph;
    // An empty first table still says which event is the default.
    joined.tables.truncate(usize::from(!has_default_samples));
    joined.tables.extend(filled);
    joined.markers = markers;
    for other in &threads {
        joined.description.take_if(|own| other.description.as_ref() != Some(own));
        if joined.pauses != other.pauses {
            joined.pauses.clear();
        }
        // One thread without a start or an end leaves the whole without it.
        joined.start = joined.start.zip(other.start).map(|(a, b)| a.min(b));
        joined.end = joined.end.zip(other.end).map(|(a, b)| a.max(b));
    }
    joined
}

/// One table for each default weight that has rows, in order of appearance.
fn by_weight<'a>(parts: impl Iterator<Item = &'a Samples>, cx: &mut Context) -> Vec<Samples> {
    let mut groups: Vec<Vec<&Samples>> = Vec::new();
    // A weight may be one table's default and another's second, and must end up in one table.
    let mut owners: IndexMap<&WeightType, usize> = IndexMap::new();
    for part in parts.filter(|part| !part.is_empty()) {
        let known = part.weights.iter().find_map(|weights| owners.get(&weights.kind).copied());
        let group = known.unwrap_or(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(part);
        part.weights.iter().for_each(|weights| _ = owners.entry(&weights.kind).or_insert(group));
    }
    groups.iter().map(|parts| tables::join_samples(parts, cx)).collect()
}
