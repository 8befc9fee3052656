//! The frames that are wide enough to draw. The weight of the others stays with their callers.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use profpipe_core::model::{StackId, Stacks};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use rustc_hash::FxHashMap;

use super::weights::Weighted;
use crate::analysis::selection::samples_by_thread_name;
use crate::analysis::tree::CallTree;

/// Percentages, of which the last is a pixel.
const WIDTHS: [f64; 4] = [0.01, 0.02, 0.05, 0.1];
/// So many a browser still handles with ease.
const MOST_BLOCKS: usize = 30_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Amount {
    pub total: f64,
    /// What the drawn callees leave of the total.
    pub own: f64,
}

#[derive(Default)]
pub(super) struct Block {
    pub parent: usize,
    label: u32,
    pub now: Amount,
    pub before: Amount,
}

pub(super) struct Graph<'a> {
    names: IndexSet<&'a str>,
    /// The first stands for everything, and a parent precedes its children.
    pub blocks: Vec<Block>,
    pub is_comparison: bool,
}

impl<'a> Graph<'a> {
    pub(super) fn new(
        drawn: &Weighted<'a>,
        threads: bool,
        min_width: Option<f64>,
        cx: &mut Context,
    ) -> Self {
        let mut names = IndexSet::from(["all"]);
        let calls = Calls::new(drawn, threads, &mut names, cx);
        let total: f64 = calls.groups.values().flatten().map(|(_, weight)| weight).sum();
        let mut blocks = Vec::new();
        for width in min_width.as_ref().map_or(&WIDTHS[..], std::slice::from_ref) {
            let is_last = min_width.is_some() || Some(width) == WIDTHS.last();
            let most = if is_last { usize::MAX } else { MOST_BLOCKS + 1 };
            blocks = vec![Block::default()];
            calls.weigh(
                &mut blocks,
                |block| &mut block.now,
                |blocks, parent, label, weight| {
                    let is_drawn =
                        weight > 0.0 && weight >= total * width / 100.0 && blocks.len() < most;
                    blocks.extend(is_drawn.then_some(Block { parent, label, ..Block::default() }));
                    is_drawn.then_some(blocks.len() - 1)
                },
            );
            if blocks.len() < most {
                if min_width.is_none() && *width > WIDTHS[0] {
                    cx.note(format!(
                        "frames under {width}% are not drawn; see flamegraph.min_width"
                    ));
                }
                break;
            }
        }
        if total == 0.0 {
            cx.warn("the flame graph is empty, since no sample has any weight");
        }
        Self { names, blocks, is_comparison: false }
    }

    /// Finds what each block weighed before. Calls that are gone count for their callers.
    pub(super) fn compare_with(&mut self, before: &Weighted<'a>, threads: bool, cx: &mut Context) {
        let calls = Calls::new(before, threads, &mut self.names, cx);
        let drawn: FxHashMap<(usize, u32), usize> =
            self.blocks.iter().map(|block| (block.parent, block.label)).zip(0..).skip(1).collect();
        let find = |_: &mut _, parent, label, _| drawn.get(&(parent, label)).copied();
        calls.weigh(&mut self.blocks, |block| &mut block.before, find);
        self.is_comparison = true;
    }

    pub(super) fn name(&self, block: &Block) -> &'a str {
        self.names[block.label as usize]
    }
}

/// One profile's samples, as far as they can be drawn.
struct Calls<'a> {
    stacks: &'a Stacks,
    /// By frame.
    labels: Vec<u32>,
    /// By the label of their thread, if threads are drawn.
    groups: BTreeMap<Option<u32>, Vec<(Option<StackId>, f64)>>,
}

impl<'a> Calls<'a> {
    fn new(
        weighted: &Weighted<'a>,
        threads: bool,
        names: &mut IndexSet<&'a str>,
        cx: &mut Context,
    ) -> Self {
        let (profile, mut label) = (weighted.profile, |name| names.insert_full(name).0 as u32);
        let by_func: Vec<u32> =
            profile.funcs.ids().map(|it| label(profile.func_name(it))).collect();
        let labels: Vec<u32> = profile.frames.iter().map(|it| by_func[it.func.index()]).collect();
        let (mut groups, mut negative) = (BTreeMap::new(), 0);
        for (name, mut samples) in samples_by_thread_name(profile, &weighted.choice, threads) {
            samples.iter_mut().for_each(|(_, weight)| *weight *= weighted.factor);
            if samples.iter().any(|&(_, weight)| weight < 0.0) {
                // A stack's weights may cancel out, also with those of one that reads the same.
                let tree = CallTree::new(&profile.stacks, samples.drain(..));
                let mut pending = vec![tree.root()];
                while let Some(node) = pending.pop() {
                    let weight = tree.self_weight(&node);
                    samples.extend((weight > 0.0).then(|| (tree.stack_of(&node), weight)));
                    negative += usize::from(weight < 0.0);
                    pending.extend(tree.callees(&node, &labels));
                }
            }
            groups.insert(threads.then(|| label(name)), samples);
        }
        if negative > 0 {
            let stacks = count(negative, "stack");
            cx.warn(format!("left out {stacks} of negative weight, which cannot be drawn"));
        }
        Self { stacks: &profile.stacks, labels, groups }
    }

    /// Asks `block_for` about each call whose caller has a block, giving it that block and the
    /// call's label and total weight.
    fn weigh(
        &self,
        blocks: &mut Vec<Block>,
        side: fn(&mut Block) -> &mut Amount,
        mut block_for: impl FnMut(&mut Vec<Block>, usize, u32, f64) -> Option<usize>,
    ) {
        for (thread, samples) in &self.groups {
            let total = samples.iter().map(|(_, weight)| weight).sum();
            let Some(root) = thread.map_or(Some(0), |label| block_for(blocks, 0, label, total))
            else {
                side(&mut blocks[0]).own += total;
                continue;
            };
            let tree = CallTree::new(self.stacks, samples.iter().copied());
            let mut pending = vec![(tree.root(), root)];
            while let Some((node, block)) = pending.pop() {
                side(&mut blocks[block]).own += tree.self_weight(&node);
                for callee in tree.callees(&node, &self.labels) {
                    match block_for(blocks, block, callee.key, callee.total) {
                        Some(drawn) => pending.push((callee, drawn)),
                        None => side(&mut blocks[block]).own += callee.total,
                    }
                }
            }
        }
        for index in (0..blocks.len()).rev() {
            let parent = blocks[index].parent;
            let amount = side(&mut blocks[index]);
            amount.total += amount.own;
            let total = amount.total;
            if index > 0 {
                side(&mut blocks[parent]).total += total;
            }
        }
    }
}
