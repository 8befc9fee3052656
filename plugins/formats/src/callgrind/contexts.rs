//! callgrind tells a function's calls apart in its name: `f'2` by their depth in a recursion, and
//! with `--separate-callers` `f'g'main` by their callers.

use profpipe_core::import::Sums;
use profpipe_core::model::{FrameId, StackId};
use profpipe_core::plugin::Context;
use rustc_hash::FxHashMap;

use super::read::Reader;

pub(super) struct CallContext {
    /// Its function's, without a line.
    pub frame: FrameId,
    /// Whether the function was running already.
    pub is_deeper: bool,
}

/// The function, whether it has a level, and its callers.
pub(super) fn split_name(whole: &str) -> (&str, bool, &str) {
    let (name, rest) = split_first(whole);
    match split_first(rest) {
        (level, callers) if level.parse::<u32>().is_ok() => (name, true, callers),
        _ => (name, false, rest),
    }
}

/// A lifetime of Rust's follows no name's end, and a prime is followed by no name.
fn split_first(chain: &str) -> (&str, &str) {
    let parts = |&(at, _): &(usize, &str)| {
        !chain[..at].ends_with(['<', '&', ' ', '(', ',', '+']) && at > 0 && at + 1 < chain.len()
    };
    chain
        .match_indices('\'')
        .find(parts)
        .map_or((chain, ""), |(at, _)| (&chain[..at], &chain[at + 1..]))
}

/// Each with its costs and its number of calls. None unless every name has all its callers.
pub(super) fn stacks(reader: &mut Reader, cx: &mut Context) -> Option<Sums> {
    if !reader.creator.starts_with("callgrind") {
        return None;
    }
    let names = reader.contexts.keys().map(|place| &*reader.names[place.name as usize]);
    let chains = names.map(split_name).map(|(name, _, callers)| (name, callers));
    let mut chains = Vec::from_iter(chains.enumerate());
    chains.iter().find(|(_, (_, callers))| !callers.is_empty())?;
    chains.sort_by_key(|(_, (_, callers))| callers.len());

    // By context: its callers.
    let mut parents: Vec<Option<StackId>> = vec![None; chains.len()];
    let mut known: FxHashMap<(&str, &str), StackId> = FxHashMap::default();
    for (context, (name, callers)) in chains {
        parents[context] = known.get(&split_first(callers)).copied();
        if parents[context].is_none() && !callers.is_empty() {
            cx.summarize("it is read as a call graph, since --separate-callers was less than the deepest stack");
            return None;
        }
        known.insert(
            (name, callers),
            reader.builder.stack(parents[context], reader.contexts[context].frame),
        );
    }
    // `--separate-callers5=NAME` gives only some functions their callers.
    for (&(caller, _, callee), _) in reader.calls.iter() {
        let is_recursion = reader.contexts[caller].frame == reader.contexts[callee].frame;
        (is_recursion || parents[callee].is_some()).then_some(())?;
    }

    let (width, mut sums) = (reader.events.len(), Sums::default());
    for (&(context, frame), costs) in reader.own.iter() {
        sums.add(Some(reader.builder.stack(parents[context], frame)), costs);
    }
    for (&(_, _, callee), costs) in reader.calls.iter() {
        let stack = reader.builder.stack(parents[callee], reader.contexts[callee].frame);
        sums.add_from(Some(stack), width, &costs[width..]);
    }
    Some(sums)
}
