//! Finds the frames that need a symbol, and groups their addresses by library.

use profpipe_core::model::{FrameId, LibId, Profile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::source::{Answer, Lookup, is_provisional};
use crate::binaries::Library;

pub struct Pending {
    /// Sorted by library and address.
    pub frames: Vec<PendingFrame>,
    pub lookups: Vec<Lookup>,
    /// Libraries without a debug id have no lookup.
    lookup_of: FxHashMap<LibId, usize>,
    /// What lists of symbols said of a library, by address; or why there is no list.
    listed: FxHashMap<LibId, Result<FxHashMap<u64, Answer>, String>>,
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
        Self { frames, lookups: lookups.collect(), lookup_of, listed: FxHashMap::default() }
    }

    fn lookup(&self, lib: LibId) -> Option<&Lookup> {
        self.lookup_of.get(&lib).map(|&index| &self.lookups[index])
    }

    pub fn answer(&self, frame: &PendingFrame) -> Option<&Answer> {
        let by_id = || self.lookup(frame.lib)?.answer(u32::try_from(frame.address).ok()?);
        by_id().or_else(|| self.listed.get(&frame.lib)?.as_ref().ok()?.get(&frame.address))
    }

    /// The addresses of each library that have no answer, ascending.
    pub fn unanswered(&self) -> Vec<(LibId, Vec<u64>)> {
        let open = Vec::from_iter(self.frames.iter().filter(|frame| self.answer(frame).is_none()));
        let addresses = |frames: &[&PendingFrame]| frames.iter().map(|it| it.address).collect();
        open.chunk_by(|a, b| a.lib == b.lib)
            .map(|frames| (frames[0].lib, addresses(frames)))
            .collect()
    }

    pub fn add_listed(&mut self, lib: LibId, answers: Result<Vec<(u64, Answer)>, String>) {
        self.listed.insert(lib, answers.map(FxHashMap::from_iter));
    }

    /// Whether any source could have named its addresses.
    pub fn was_sought(&self, lib: LibId) -> bool {
        self.lookup_of.contains_key(&lib) || self.listed.contains_key(&lib)
    }

    /// Why a library's addresses have no names.
    pub fn obstacles(&self, lib: LibId) -> String {
        match (self.listed.get(&lib), self.lookup(lib)) {
            (Some(Err(obstacle)), _) => obstacle.clone(),
            (None, None) => "the recording has no debug id for it".to_owned(),
            (None, Some(lookup)) if !lookup.obstacles.is_empty() => lookup.obstacles.join("; "),
            _ => "no source knows them".to_owned(),
        }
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
