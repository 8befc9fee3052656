//! Finds the rows of a table by their content, without a second copy of them.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Each with its row's hash, so that growing need not read the rows again.
#[derive(Clone, Debug)]
pub(super) struct HashedIds<I>(HashTable<(u32, I)>);

impl<I> Default for HashedIds<I> {
    fn default() -> Self {
        Self(HashTable::new())
    }
}

impl<I: Copy> HashedIds<I> {
    #[inline]
    pub(super) fn find(&self, hash: u64, is_equal: impl Fn(I) -> bool) -> Option<I> {
        let is_meant = |&(other, id): &(u32, I)| other == hash as u32 && is_equal(id);
        self.0.find(widened(hash as u32), is_meant).map(|&(_, id)| id)
    }

    /// The id of the equal row, or else `new`, which that row has from now on.
    #[inline]
    pub(super) fn find_or_add(&mut self, hash: u64, new: I, is_equal: impl Fn(I) -> bool) -> I {
        self.find(hash, is_equal).unwrap_or_else(|| {
            let hash = hash as u32;
            self.0.insert_unique(widened(hash), (hash, new), |&(hash, _)| widened(hash));
            new
        })
    }

    pub(super) fn reserve(&mut self, rows: usize) {
        self.0.reserve(rows, |&(hash, _)| widened(hash));
    }
}

/// The table goes by both the lowest and the highest bits.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Each row has an owner, as a frame has its function. Most owners have just one, which is found
/// without hashing.
#[derive(Debug)]
pub(super) struct RowIndex<I> {
    /// By owner.
    firsts: Vec<Option<I>>,
    others: HashedIds<I>,
}

impl<I> Default for RowIndex<I> {
    fn default() -> Self {
        Self { firsts: Vec::new(), others: HashedIds::default() }
    }
}

impl<I: Copy> RowIndex<I> {
    /// The id of the row that is equal to this one, or else `new`, which it has from now on.
    /// `owner` is a position in a table of `owners` rows.
    #[inline]
    pub(super) fn id_of<R: Hash + Eq>(
        &mut self,
        row: &R,
        (owner, owners): (usize, usize),
        new: I,
        get: impl Fn(I) -> R,
    ) -> I {
        if self.firsts.len() <= owner {
            self.firsts.resize(owners, None);
        }
        match self.firsts.get_mut(owner) {
            Some(first @ None) => *first.insert(new),
            Some(Some(first)) if get(*first) == *row => *first,
            _ => self.others.find_or_add(FxBuildHasher.hash_one(row), new, |id| get(id) == *row),
        }
    }
}

#[test]
fn equal_rows_get_one_id_whatever_their_owner() {
    let (mut index, mut rows) = (RowIndex::default(), Vec::new());
    // Owner 7 does not exist, as in a profile that has not been validated yet.
    let asked = [(0, 'a'), (0, 'b'), (1, 'a'), (0, 'b'), (0, 'a'), (7, 'a'), (7, 'a'), (1, 'a')];
    let ids = asked.map(|row: (usize, char)| {
        let id = index.id_of(&row, (row.0, 2), rows.len(), |id| rows[id]);
        rows.extend((id == rows.len()).then_some(row));
        id
    });
    assert_eq!(ids, [0, 1, 2, 1, 0, 3, 3, 2]);
}
