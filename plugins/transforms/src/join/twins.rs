//! Go serves one heap profile under two names, `heap` and `allocs`, which differ only in their
//! default weight. Bundles of a process's profiles hold both.

use std::path::PathBuf;

use profpipe_core::model::{Profile, Start};
use profpipe_core::plugin::Context;
use rustc_hash::FxHashMap;

const HEAP_WEIGHTS: [&str; 4] = ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"];
/// The two are fetched one after the other, perhaps with a CPU profile of 30 s between them.
const MOST_APART_MS: f64 = 60_000.0;

/// A folder and a program.
type Origin = (PathBuf, Option<String>);

struct Heap {
    origin: Origin,
    shows_allocations: bool,
    date: f64,
}

impl Heap {
    fn of(profile: &Profile) -> Option<Self> {
        let Start::Date(date) = profile.meta.start else { return None };
        let mut names = Vec::from_iter(
            profile.threads.iter().next()?.tables[0].weights.iter().map(|it| &*it.kind.name),
        );
        let shows_allocations = names[0].starts_with("alloc");
        names.sort_unstable();
        let folder = profile.meta.provenance.path()?.parent().filter(|_| names == HEAP_WEIGHTS)?;
        let origin = (folder.into(), profile.meta.main_executable.clone());
        Some(Self { origin, shows_allocations, date })
    }
}

/// By origin and default: the date and name of each profile that has no twin yet.
#[derive(Default)]
pub(crate) struct Twins(FxHashMap<(Origin, bool), Vec<(f64, String)>>);

impl Twins {
    /// Whether this is the second of such a pair.
    pub(crate) fn leaves_out(&mut self, profile: &Profile, cx: &mut Context) -> bool {
        let Some(Heap { origin, shows_allocations, date }) = Heap::of(profile) else {
            return false;
        };
        let name = profile.input_name();
        let others = self.0.entry((origin.clone(), !shows_allocations)).or_default();
        let Some(twin) = others.iter().position(|other| (other.0 - date).abs() < MOST_APART_MS)
        else {
            self.0.entry((origin, shows_allocations)).or_default().push((date, name));
            return false;
        };
        let (_, twin) = others.swap_remove(twin);
        cx.warn(format!(
            "left out {name}: it is the heap profile {twin} again, with another default weight, and would count twice"
        ));
        true
    }
}
