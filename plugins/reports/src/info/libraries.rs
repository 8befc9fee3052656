//! How much each library weighs, and how much of that has a name.

use indexmap::IndexMap;
use profpipe_core::analysis::{Selection, library_of, round_sum};
use profpipe_core::report::Amount;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Library<'a> {
    pub name: &'a str,
    #[serde(rename = "self")]
    pub own: Amount,
    /// In percent of its self weight, or of its frames where it has none.
    pub named: Amount,
}

#[derive(Default)]
struct Tally {
    own: f64,
    /// Each of the nameless and of the named.
    weights: [f64; 2],
    frames: [f64; 2],
}

pub(super) fn of<'a>(selection: &'a Selection) -> Vec<Library<'a>> {
    let (profile, functions) = (selection.weighted.profile, selection.functions());
    let mut own = vec![0.0; profile.frames.len()];
    for (stack, weight) in selection.rows().filter_map(|(_, _, it)| Some((it.stack?, it.weight))) {
        own[profile.stacks.get(stack).frame.index()] += weight;
    }
    let mut tallies: IndexMap<&str, Tally> = IndexMap::new();
    for ((id, frame), own) in profile.frames.ids().zip(profile.frames.iter()).zip(own) {
        let Some(library) = library_of(profile, &frame) else { continue };
        let (tally, function) =
            (tallies.entry(library).or_default(), functions.get(functions.of(id)));
        let is_named = usize::from(function.has_name());
        tally.own += own;
        tally.weights[is_named] += own.abs();
        tally.frames[is_named] += 1.0;
    }
    let library = |(name, tally): (&'a str, Tally)| {
        let [nameless, named] =
            if tally.weights == [0.0; 2] { tally.frames } else { tally.weights };
        let named = Amount(round_sum(named / (nameless + named) * 100.0));
        Library { name, own: Amount(round_sum(tally.own)), named }
    };
    tallies.into_iter().map(library).collect()
}
