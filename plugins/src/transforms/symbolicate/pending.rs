//! Finds the frames that need a symbol, and groups their addresses by library.

use profpipe_core::model::{FrameId, LibId, Profile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::source::{Answer, Library, Lookup, is_provisional};

pub struct Pending {
    /// Sorted by library and address.
    pub frames: Vec<PendingFrame>,
    pub lookups: Vec<Lookup>,
    /// Libraries without a debug id have no lookup.
    lookup_of: FxHashMap<LibId, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PendingFrame {
    pub lib: LibId,
    pub address: u64,
    pub id: FrameId,
}

impl Pending {
    pub fn find(profile: &Profile) -> Self {
        let frames = pending_frames(profile);
        let mut lookup_of = FxHashMap::default();
        // After a merge, or with one file under two paths, one build is listed several times.
        let mut builds = FxHashMap::default();
        let mut wanted: Vec<(Library, Vec<u32>)> = Vec::new();
        for frames in frames.chunk_by(|a, b| a.lib == b.lib) {
            let lib = frames[0].lib;
            let Some(library) = Library::identify(&profile.libs[lib]) else { continue };
            let index = *builds
                .entry((library.debug_name.clone(), library.debug_id, library.has_file_offsets))
                .or_insert(wanted.len());
            match wanted.get_mut(index) {
                Some((first, _)) => first.places.extend(library.places),
                None => wanted.push((library, Vec::new())),
            }
            // No source takes a larger address, and a server would fail the whole request for it.
            wanted[index]
                .1
                .extend(frames.iter().filter_map(|frame| u32::try_from(frame.address).ok()));
            lookup_of.insert(lib, index);
        }
        let lookups =
            wanted.into_iter().map(|(library, addresses)| Lookup::new(library, addresses));
        Self { frames, lookups: lookups.collect(), lookup_of }
    }

    pub fn lookup(&self, lib: LibId) -> Option<&Lookup> {
        self.lookup_of.get(&lib).map(|&index| &self.lookups[index])
    }

    pub fn answer(&self, frame: &PendingFrame) -> Option<&Answer> {
        self.lookup(frame.lib)?.answer(u32::try_from(frame.address).ok()?)
    }
}

fn pending_frames(profile: &Profile) -> Vec<PendingFrame> {
    let mut pending = Vec::new();
    let mut expanded = FxHashSet::default();
    for id in profile.frames.ids() {
        let frame = profile.frames.get(id);
        let (Some(lib), Some(address)) = (frame.lib, frame.address) else { continue };
        if frame.inline_depth > 0 {
            expanded.insert((lib, address));
        } else if frame.symbol.is_none() || is_provisional(profile.func_name(frame.func)) {
            pending.push(PendingFrame { lib, address, id });
        }
    }
    // A named frame whose inlined calls are in the stacks already would get them a second time.
    pending.retain(|frame| {
        !expanded.contains(&(frame.lib, frame.address)) || profile.lacks_name(frame.id)
    });
    pending.sort_unstable();
    pending
}
