//! Stand-ins for private texts. They are numbered, since a hash would confirm a guess.

use indexmap::IndexSet;
use profpipe_core::wording::count;

#[derive(Clone, Copy)]
pub(super) enum Sort {
    Folder,
    Url,
    Host,
    Arguments,
    Text,
}

/// By sort: how its placeholders start, and what the summary calls it.
const NAMES: [(&str, &str); 5] = [
    ("folder", "folder"),
    ("url", "URL"),
    ("host", "host"),
    ("args", "command line"),
    ("text", "other text"),
];

#[derive(Default)]
pub(super) struct Placeholders([IndexSet<String>; NAMES.len()]);

impl Placeholders {
    /// The same for equal texts, and only for those.
    pub(super) fn of(&mut self, sort: Sort, text: &str) -> String {
        let known = &mut self.0[sort as usize];
        let position = known.get_index_of(text).unwrap_or_else(|| known.insert_full(text.into()).0);
        format!("{}-{}", NAMES[sort as usize].0, position + 1)
    }

    /// Such as `3 folders`, for each sort that has any.
    pub(super) fn counts(&self) -> Vec<String> {
        let sorts = self.0.iter().zip(NAMES).filter(|(known, _)| !known.is_empty());
        sorts.map(|(known, (_, noun))| count(known.len(), noun)).collect()
    }
}
