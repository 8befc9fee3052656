//! The string table.

use std::ops::Index;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::ids::StrId;
use super::references::Table;
use super::table::Rows;

/// Each distinct text once. Entries are shared, so they never change: intern a new one instead.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strings(IndexSet<Box<str>, FxBuildHasher>);

impl Strings {
    /// The id of this text, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> StrId {
        let index = self.0.get_index_of(text);
        StrId::from_index(index.unwrap_or_else(|| self.0.insert_full(text.into()).0))
    }

    pub(super) fn reserve(&mut self, strings: usize) {
        self.0.reserve(strings);
    }

    /// The id of this text, if it is there.
    pub fn find(&self, text: &str) -> Option<StrId> {
        self.0.get_index_of(text).map(StrId::from_index)
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// All strings, in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|text| &**text)
    }
}

impl Index<StrId> for Strings {
    type Output = str;

    fn index(&self, id: StrId) -> &str {
        &self.0[id.index()]
    }
}

references!(Strings {});

impl Rows for Strings {
    fn row_count(&self) -> usize {
        self.len()
    }

    fn visit_row(&self, _: usize, _: &mut impl FnMut(Table, u32)) {}

    fn retain_rows(&mut self, keep: &[bool]) {
        let mut keep = keep.iter();
        self.0.retain(|_| keep.next() == Some(&true));
    }
}
