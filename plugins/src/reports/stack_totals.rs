//! The stack table as a tree with the weight under each row. Nothing is hashed or merged, since
//! there may be millions of rows.

use profpipe_core::model::{FrameId, StackId, Stacks};
use rayon::prelude::*;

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
        let mut samples = samples.peekable();
        let rows = if samples.peek().is_some() { stacks.len() + 1 } else { 1 };
        let (mut totals, (mut first_children, mut next_siblings)) =
            rayon::join(|| filled(0.0, rows), || (filled(ROOT, rows), filled(ROOT, rows)));
        let mut last = 0;
        for sample in samples {
            totals[row_of(sample.stack)] += sample.weight;
            last = last.max(row_of(sample.stack));
        }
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
        groups_of: impl Fn(FrameId) -> G + Sync,
    ) -> Vec<f64> {
        // A fixed number of parts, so that sums do not depend on the number of threads.
        const PARTS: usize = 16;
        let part = |number: usize| {
            let mut walk = Walk {
                weights: vec![0.0; group_count],
                frames_on_path: vec![0; group_count],
                path: Vec::new(),
            };
            self.children(ROOT)
                .skip(number)
                .step_by(PARTS)
                .for_each(|top| walk.add_tree(self, top, &groups_of));
            walk.weights
        };
        let parts: Vec<Vec<f64>> = (0..PARTS).into_par_iter().map(part).collect();
        (0..group_count).map(|group| settled(parts.iter().map(|part| part[group]).sum())).collect()
    }
}

struct Walk {
    /// By group, as is `frames_on_path`.
    weights: Vec<f64>,
    frames_on_path: Vec<u32>,
    path: Vec<(Row, FrameId)>,
}

impl Walk {
    fn add_tree<G: IntoIterator<Item = u32>>(
        &mut self,
        totals: &StackTotals,
        top: Row,
        groups_of: impl Fn(FrameId) -> G,
    ) {
        let Self { weights, frames_on_path, path } = self;
        let mut row = top;
        loop {
            while row != ROOT {
                let frame = totals.frame(row);
                for group in groups_of(frame) {
                    if frames_on_path[group as usize] == 0 {
                        weights[group as usize] += totals.total(row);
                    }
                    frames_on_path[group as usize] += 1;
                }
                path.push((row, frame));
                row = totals.first_children[row as usize];
            }
            let Some((done, frame)) = path.pop() else { return };
            groups_of(frame).into_iter().for_each(|group| frames_on_path[group as usize] -= 1);
            row = if done == top { ROOT } else { totals.next_siblings[done as usize] };
        }
    }
}

/// Really written: a zeroed allocation costs two page faults where it is read before it is written.
fn filled<T: Copy>(value: T, length: usize) -> Vec<T> {
    std::iter::repeat_n(std::hint::black_box(value), length).collect()
}

fn row_of(stack: Option<StackId>) -> usize {
    stack.map_or(ROOT as usize, |stack| stack.index() + 1)
}
