//! Numbers strings as they are used, so that the file holds no others.

use indexmap::IndexSet;
use profpipe_core::model::{Profile, StrId};

pub(super) struct StringIndexes<'a> {
    profile: &'a Profile,
    /// By id.
    known: Vec<Option<u32>>,
    pub used: IndexSet<&'a str, rustc_hash::FxBuildHasher>,
}

impl<'a> StringIndexes<'a> {
    pub(super) fn new(profile: &'a Profile) -> Self {
        Self { profile, known: vec![None; profile.strings.len()], used: IndexSet::default() }
    }

    pub(super) fn of(&mut self, id: StrId) -> u32 {
        let index =
            self.known[id.index()].unwrap_or_else(|| self.of_text(&self.profile.strings[id]));
        *self.known[id.index()].insert(index)
    }

    pub(super) fn of_text(&mut self, text: &'a str) -> u32 {
        self.used.insert_full(text).0 as u32
    }
}
