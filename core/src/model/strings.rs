//! The string table.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Index;

use rustc_hash::FxBuildHasher;

use super::ids::StrId;
use super::references::Table;
use super::row_index::HashedIds;
use super::table::Rows;

/// Each distinct text once. Entries are shared, so they never change: intern a new one instead.
#[derive(Clone, Default)]
pub struct Strings {
    /// End to end, which saves an allocation for each.
    texts: String,
    ends: Vec<usize>,
    ids: HashedIds<StrId>,
}

impl Strings {
    /// The id of this text, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> StrId {
        let Self { texts, ends, ids } = self;
        let new = StrId::from_index(ends.len());
        let id = ids.find_or_add(hash(text), new, |id| text_at(texts, ends, id) == text);
        if id == new {
            texts.push_str(text);
            ends.push(texts.len());
        }
        id
    }

    pub(super) fn reserve(&mut self, strings: usize) {
        self.ends.reserve(strings);
        self.ids.reserve(strings);
    }

    /// The id of this text, if it is there.
    pub fn find(&self, text: &str) -> Option<StrId> {
        self.ids.find(hash(text), |id| self[id] == *text)
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// All strings, in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|row| &self[StrId::from_index(row)])
    }

    /// The length of all together.
    pub(super) fn bytes(&self) -> usize {
        self.texts.len()
    }
}

#[inline]
fn hash(text: &str) -> u64 {
    FxBuildHasher.hash_one(text)
}

#[inline]
fn text_at<'a>(texts: &'a str, ends: &[usize], id: StrId) -> &'a str {
    let start = id.index().checked_sub(1).map_or(0, |before| ends[before]);
    &texts[start..ends[id.index()]]
}

impl Index<StrId> for Strings {
    type Output = str;

    #[inline]
    fn index(&self, id: StrId) -> &str {
        text_at(&self.texts, &self.ends, id)
    }
}

impl PartialEq for Strings {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Strings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

references!(Strings {});

impl Rows for Strings {
    fn row_count(&self) -> usize {
        self.len()
    }

    fn visit_row(&self, _: usize, _: &mut impl FnMut(Table, u32)) {}

    fn retain_rows(&mut self, keep: &[bool]) {
        let all = std::mem::take(self);
        self.reserve(keep.iter().filter(|&&keep| keep).count());
        for (text, _) in all.iter().zip(keep).filter(|&(_, &keep)| keep) {
            self.intern(text);
        }
    }
}
