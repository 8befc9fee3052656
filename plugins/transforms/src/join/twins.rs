//! Go serves one heap profile under two names, `heap` and `allocs`, which differ only in their
//! default weight. Bundles of a process's profiles hold both.

use std::path::Path;

use profpipe_core::model::{Profile, Start};
use profpipe_core::plugin::Context;
use rustc_hash::FxHashMap;

use super::label;

const HEAP_WEIGHTS: [&str; 4] = ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"];
/// The two are fetched one after the other, perhaps with a CPU profile of 30 s between them.
const MOST_APART_MS: f64 = 60_000.0;

struct Heap<'a> {
    /// Its folder and its program.
    origin: (&'a Path, Option<&'a str>),
    shows_allocations: bool,
    date: f64,
}

impl<'a> Heap<'a> {
    fn of(profile: &'a Profile) -> Option<Self> {
        let Start::Date(date) = profile.meta.start else { return None };
        let mut names = Vec::from_iter(
            profile.threads.iter().next()?.tables[0].weights.iter().map(|it| &*it.kind.name),
        );
        let shows_allocations = names[0].starts_with("alloc");
        names.sort_unstable();
        let origin =
            (profile.meta.provenance.path()?.parent()?, profile.meta.main_executable.as_deref());
        (names == HEAP_WEIGHTS).then_some(Self { origin, shows_allocations, date })
    }
}

/// Leaves out the second of each such pair.
pub(crate) fn leave_out(profiles: &mut Vec<Profile>, cx: &mut Context) {
    // By origin and default: the date and position of each that has no twin yet.
    let mut singles: FxHashMap<_, Vec<(f64, usize)>> = FxHashMap::default();
    let mut is_kept = vec![true; profiles.len()];
    for (position, profile) in profiles.iter().enumerate() {
        let Some(heap) = Heap::of(profile) else { continue };
        let others = singles.entry((heap.origin, !heap.shows_allocations)).or_default();
        match others.iter().position(|(date, _)| (date - heap.date).abs() < MOST_APART_MS) {
            Some(twin) => {
                let names = [position, others.swap_remove(twin).1].map(|it| label(profiles, it));
                cx.warn(format!(
                    "left out {}: it is the heap profile {} again, with another default weight, and would count twice",
                    names[0], names[1]
                ));
                is_kept[position] = false;
            }
            None => singles
                .entry((heap.origin, heap.shows_allocations))
                .or_default()
                .push((heap.date, position)),
        }
    }
    let mut is_kept = is_kept.into_iter();
    profiles.retain(|_| is_kept.next() == Some(true));
}
