//! Numbers strings as they are used, so that the file holds no others.

use indexmap::IndexSet;
use profpipe_core::model::{Profile, StrId, Typed};

use crate::firefox::fields::FirefoxExtra;

pub(super) struct StringIndexes<'a> {
    profile: &'a Profile,
    /// By id.
    known: Vec<Option<u32>>,
    pub used: IndexSet<&'a str, rustc_hash::FxBuildHasher>,
}

impl<'a> StringIndexes<'a> {
    /// Starts with all that the threads use, since they are written after the table of strings.
    pub(super) fn new(profile: &'a Profile) -> Self {
        let mut strings =
            Self { profile, known: vec![None; profile.strings.len()], used: IndexSet::default() };
        for thread in &profile.threads {
            for marker in thread.markers.iter() {
                strings.of(marker.name);
                for (_, typed) in marker.payload.iter().flat_map(|&id| profile.payloads[id].typed())
                {
                    if let Typed::String(id) = typed {
                        strings.of(*id);
                    }
                }
            }
            let events =
                thread.firefox().get("jsTracer").and_then(|tracer| tracer["events"].as_array());
            strings.used.extend(events.into_iter().flatten().filter_map(|event| event.as_str()));
        }
        strings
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
