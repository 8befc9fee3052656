//! The stack table as a tree with the weight under each row. Nothing is hashed or merged, since
//! there may be millions of rows.

use profpipe_core::model::{FrameId, StackId, Stacks};

use super::amounts::settled;
use super::load::Sample;

/// A stack's index plus one.
pub(super) type Row = u32;

/// The parent of the outermost frames. As a child or a sibling it stands for none.
pub(super) const ROOT: Row = 0;

pub(super) struct StackTotals<'a> {
    stacks: &'a Stacks,
    totals: Vec<f64>,
    /// Only rows that a sample passes through are linked.
    first_children: Vec<Row>,
    next_siblings: Vec<Row>,
}

impl<'a> StackTotals<'a> {
    pub(super) fn new(stacks: &'a Stacks, samples: impl Iterator<Item = Sample>) -> Self {
        let rows = stacks.len() + 1;
        let (mut totals, mut last) = (vec![0.0; rows], 0);
        for sample in samples {
            totals[row_of(sample.stack)] += sample.weight;
            last = last.max(row_of(sample.stack));
        }
        let (mut first_children, mut next_siblings) = (vec![ROOT; rows], vec![ROOT; rows]);
        for row in (1..=last).rev() {
            if totals[row] != 0.0 || first_children[row] != ROOT {
                let parent = row_of(stacks.get(StackId::from_index(row - 1)).parent);
                totals[parent] += totals[row];
                next_siblings[row] = std::mem::replace(&mut first_children[parent], row as Row);
            }
        }
        Self { stacks, totals, first_children, next_siblings }
    }

    pub(super) fn total(&self, row: Row) -> f64 {
        self.totals[row as usize]
    }

    /// Not for the root.
    #[inline]
    pub(super) fn frame(&self, row: Row) -> FrameId {
        self.stacks.get(StackId::from_index(row as usize - 1)).frame
    }

    pub(super) fn children(&self, row: Row) -> impl Iterator<Item = Row> {
        let link = |row: Row| (row != ROOT).then_some(row);
        std::iter::successors(link(self.first_children[row as usize]), move |&child| {
            link(self.next_siblings[child as usize])
        })
    }

    /// For each group, the weight of the samples with a frame in it, each counted once.
    pub(super) fn inclusive<G: IntoIterator<Item = u32>>(
        &self,
        group_count: usize,
        groups_of: impl Fn(FrameId) -> G,
    ) -> Vec<f64> {
        let mut weights = vec![0.0; group_count];
        let mut frames_on_path = vec![0_u32; group_count];
        let mut path = Vec::new();
        let mut row = self.first_children[ROOT as usize];
        loop {
            while row != ROOT {
                let frame = self.frame(row);
                for group in groups_of(frame) {
                    if frames_on_path[group as usize] == 0 {
                        weights[group as usize] += self.total(row);
                    }
                    frames_on_path[group as usize] += 1;
                }
                path.push((row, frame));
                row = self.first_children[row as usize];
            }
            let Some((done, frame)) = path.pop() else { break };
            groups_of(frame).into_iter().for_each(|group| frames_on_path[group as usize] -= 1);
            row = self.next_siblings[done as usize];
        }
        weights.into_iter().map(settled).collect()
    }
}

fn row_of(stack: Option<StackId>) -> usize {
    stack.map_or(ROOT as usize, |stack| stack.index() + 1)
}
