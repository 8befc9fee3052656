//! A set of rows of a stack table, one bit each.

use crate::model::StackId;

pub(super) struct RowSet(Vec<u64>);

/// The bits of a row's word up to its own.
fn up_to(row: usize) -> u64 {
    u64::MAX >> (63 - row % 64)
}

impl RowSet {
    pub(super) fn new(rows: usize) -> Self {
        Self(vec![0; rows.div_ceil(64)])
    }

    pub(super) fn insert(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }

    /// Adds a row, and its callers while each is the row before. Returns the first caller that is
    /// elsewhere or was there already; none at the root, or if the row itself was there.
    pub(super) fn insert_chain(
        &mut self,
        last: usize,
        parents: &[Option<StackId>],
    ) -> Option<StackId> {
        let mut row = last;
        loop {
            let (word, first) = (&mut self.0[row / 64], row / 64 * 64);
            let lowest_new = first + 64 - (*word & up_to(row)).leading_zeros() as usize;
            let is_start = |&row: &usize| parents[row].map(|it| it.index() + 1) != Some(row);
            let start = (lowest_new..row + 1).rfind(is_start);
            if lowest_new <= row {
                *word |= up_to(row) & !(up_to(start.unwrap_or(lowest_new)) >> 1);
            }
            match start {
                Some(start) => return parents[start],
                None if lowest_new == first => row = first - 1,
                None => return (lowest_new <= last).then(|| StackId::from_index(lowest_new - 1)),
            }
        }
    }

    pub(super) fn first_from(&self, mut row: usize) -> Option<usize> {
        while self.0.get(row / 64)? >> (row % 64) == 0 {
            row = (row / 64 + 1) * 64;
        }
        Some(row + (self.0[row / 64] >> (row % 64)).trailing_zeros() as usize)
    }

    /// Tells how many rows of the set are not after a given one.
    pub(super) fn ranks(&self) -> impl Fn(usize) -> u32 {
        let count =
            |sum: &mut u32, word: &u64| Some(std::mem::replace(sum, *sum + word.count_ones()));
        let before = Vec::from_iter(self.0.iter().scan(0, count));
        move |row| before[row / 64] + (self.0[row / 64] & up_to(row)).count_ones()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn chains_add_up_to_all_callers(jumps in vec(0..3000_usize, 300), sampled in vec(0..300_usize, 0..9)) {
            let parent = |row: usize| row.checked_sub(if jumps[row] < 60 { 1 + jumps[row] } else { 1 });
            let parents = Vec::from_iter((0..300).map(|row| parent(row).map(StackId::from_index)));
            let (mut set, mut expected) = (RowSet::new(300), BTreeSet::new());
            for last in sampled {
                expected.extend(std::iter::successors(Some(last), |&row| parent(row)));
                let mut next = Some(last);
                while let Some(row) = next {
                    next = set.insert_chain(row, &parents).map(StackId::index);
                }
            }
            for row in 0..300 {
                prop_assert_eq!(set.first_from(row), expected.range(row..).next().copied());
                prop_assert_eq!(set.ranks()(row) as usize, expected.range(..=row).count());
            }
        }
    }
}
