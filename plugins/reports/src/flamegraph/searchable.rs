//! Every sample's functions, drawn or not, so that a search gives true shares.

use profpipe_core::analysis::CallTree;
use profpipe_core::model::{FrameId, StackId};
use rustc_hash::FxHashMap;

use super::graph::{Calls, DrawnCalls, Group};

/// A stretch of calls without a branch. `page.js` reads them.
pub(super) struct Run {
    /// It is below the last run that has a depth of one less; the outermost have 0.
    pub depth: usize,
    /// Of the samples that end in it.
    pub weight: f64,
    /// The last that is drawn for those samples.
    pub block: u32,
    /// Those that no run above has, which leaves little of a deep recursion.
    pub labels: Vec<u32>,
}

/// The block that a path has reached, as an error once the path has left what is drawn.
type Reached = Result<u32, u32>;

/// A run that the present one is below.
struct Open {
    reached: Reached,
    position: usize,
}

pub(super) fn runs_of(calls: &Calls, drawn: &DrawnCalls, label_count: usize) -> Vec<Run> {
    let step = |block: u32, label: u32| drawn.get(&(block, label)).copied().ok_or(block);
    let follow = |from: Reached, frames: &[FrameId]| {
        frames.iter().try_fold(from?, |block, it| step(block, calls.labels[it.index()]))
    };
    let mut runs = Vec::new();
    for (thread, Group { samples, tree, .. }) in &calls.groups {
        let mut weights: FxHashMap<Option<StackId>, f64> = FxHashMap::default();
        samples.iter().for_each(|&(stack, weight)| *weights.entry(stack).or_default() += weight);
        let root = thread.map_or(Ok(0), |label| step(0, label));
        let (Ok(block) | Err(block)) = root;
        let weight = weights.remove(&None).unwrap_or(0.0);
        runs.push(Run { depth: 0, weight, block, labels: Vec::from_iter(*thread) });

        let inverted = root.ok().filter(|_| calls.shape.inverted);
        let inverted = inverted.map(|root| last_inverted_blocks(tree, &calls.labels, drawn, root));
        let (mut open, mut is_above) = (Vec::<Open>::new(), vec![false; label_count]);
        for (depth, frames, stack) in tree.runs() {
            for closed in open.drain(depth - 1..) {
                runs[closed.position].labels.iter().for_each(|&it| is_above[it as usize] = false);
            }
            let above = open.last().map_or(root, |it| it.reached);
            let reached = follow(above, frames);
            open.push(Open { reached, position: runs.len() });
            let block = match (&inverted, reached) {
                (Some(blocks), _) => blocks.get(&stack).copied().unwrap_or(block),
                (None, Ok(block) | Err(block)) => block,
            };
            let labels = frames.iter().map(|it| calls.labels[it.index()]);
            let labels = labels.filter(|&it| !std::mem::replace(&mut is_above[it as usize], true));
            let weight = weights.remove(&stack).unwrap_or(0.0);
            runs.push(Run { depth, weight, block, labels: labels.collect() });
        }
    }
    runs
}

/// By stack: the last block that is drawn for it, going from its leaf to its callers.
fn last_inverted_blocks(
    tree: &CallTree,
    labels: &[u32],
    drawn: &DrawnCalls,
    root: u32,
) -> FxHashMap<Option<StackId>, u32> {
    let mut blocks = FxHashMap::default();
    let mut pending = Vec::from_iter(tree.leaves(labels).into_iter().map(|node| (node, root)));
    while let Some((node, parent)) = pending.pop() {
        let block = drawn.get(&(parent, node.key)).copied();
        let ending = tree.stacks_through(&node, block.is_some());
        blocks.extend(ending.map(|stack| (Some(stack), block.unwrap_or(parent))));
        if let Some(block) = block {
            pending.extend(tree.callers(&node, labels).into_iter().map(|caller| (caller, block)));
        }
    }
    blocks
}
