//! The frames that are wide enough to draw. The weight of the others stays with their callers.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use rustc_hash::FxHashMap;

use super::weights::Weighted;
use crate::call_tree::{CallTree, Node};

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
        let names = IndexSet::from(["all"]);
        let mut graph = Self { names, blocks: vec![Block::default()], is_comparison: false };
        let frame_labels = graph.label_frames(drawn);
        let calls = Calls::new(drawn, &frame_labels, threads, &mut graph.names, cx);
        let least = calls.total * min_width.unwrap_or_else(|| calls.fitting_width(cx)) / 100.0;
        let owners = calls.owners(|parent, label, total| {
            (total > 0.0 && total >= least).then(|| {
                graph.blocks.push(Block { parent, label, ..Block::default() });
                graph.blocks.len() - 1
            })
        });
        graph.weigh(&calls, &owners, |block| &mut block.now);
        if calls.total == 0.0 {
            cx.warn("the flame graph is empty, since no sample has any weight");
        }
        graph
    }

    /// Finds what each block weighed before. Calls that are gone count for their callers.
    pub(super) fn compare_with(&mut self, before: &Weighted<'a>, threads: bool, cx: &mut Context) {
        let frame_labels = self.label_frames(before);
        let calls = Calls::new(before, &frame_labels, threads, &mut self.names, cx);
        let drawn: FxHashMap<(usize, u32), usize> =
            self.blocks.iter().map(|block| (block.parent, block.label)).zip(0..).skip(1).collect();
        let owners = calls.owners(|parent, label, _| drawn.get(&(parent, label)).copied());
        self.weigh(&calls, &owners, |block| &mut block.before);
        self.is_comparison = true;
    }

    pub(super) fn name(&self, block: &Block) -> &'a str {
        self.names[block.label as usize]
    }

    fn label_frames(&mut self, weighted: &Weighted<'a>) -> Vec<u32> {
        let profile = weighted.profile;
        let names = profile.funcs.ids().map(|func| profile.func_name(func));
        let labels: Vec<u32> = names.map(|name| self.names.insert_full(name).0 as u32).collect();
        profile.frames.ids().map(|frame| labels[profile.func_of(frame).index()]).collect()
    }

    fn weigh(&mut self, calls: &Calls, owners: &[Owner], side: fn(&mut Block) -> &mut Amount) {
        for (&node, weight) in &calls.weights {
            side(&mut self.blocks[owners[node as usize].block as usize]).own += weight;
        }
        for index in (0..self.blocks.len()).rev() {
            let parent = self.blocks[index].parent;
            let amount = side(&mut self.blocks[index]);
            amount.total += amount.own;
            let total = amount.total;
            if index > 0 {
                side(&mut self.blocks[parent]).total += total;
            }
        }
    }
}

/// The block that shows a node's weight.
#[derive(Clone, Copy)]
struct Owner {
    block: u32,
    is_own_block: bool,
}

/// All of one profile's calls, merged by name.
struct Calls<'a> {
    tree: CallTree<'a>,
    has_thread_roots: bool,
    /// Of the nodes in which samples end.
    weights: BTreeMap<Node, f64>,
    /// By node, with its callees.
    totals: Vec<f64>,
    total: f64,
}

impl<'a> Calls<'a> {
    fn new<'p: 'a>(
        weighted: &Weighted<'p>,
        frame_labels: &'a [u32],
        has_thread_roots: bool,
        names: &mut IndexSet<&'p str>,
        cx: &mut Context,
    ) -> Self {
        let mut groups: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for thread in &weighted.profile.threads {
            let name = if has_thread_roots { &thread.name } else { "" };
            groups.entry(name).or_default().extend(weighted.choice.of(thread));
        }
        let mut tree = CallTree::new(weighted.profile, frame_labels);
        let mut weights: BTreeMap<Node, f64> = BTreeMap::new();
        for (name, tables) in groups {
            let root = tree.begin_root(names.insert_full(name).0 as u32);
            for (samples, values) in tables {
                for (stack, value) in samples.stacks.iter().zip(values) {
                    let node = stack.map_or(root, |stack| tree.place(stack));
                    *weights.entry(node).or_default() += value * weighted.factor;
                }
            }
        }
        let all = weights.len();
        weights.retain(|_, weight| *weight >= 0.0);
        if weights.len() < all {
            let stacks = count(all - weights.len(), "stack");
            cx.warn(format!("left out {stacks} of negative weight, which cannot be drawn"));
        }
        let mut totals = vec![0.0; tree.len()];
        weights.iter().for_each(|(&node, &weight)| totals[node as usize] = weight);
        for node in (0..tree.len() as Node).rev() {
            if let Some(parent) = tree.parent(node) {
                totals[parent as usize] += totals[node as usize];
            }
        }
        Self { tree, has_thread_roots, totals, total: weights.values().sum(), weights }
    }

    /// The finest percentage at which a browser still handles the graph with ease.
    fn fitting_width(&self, cx: &mut Context) -> f64 {
        const MOST_BLOCKS: usize = 30_000;
        const ONE_PIXEL: f64 = 0.1;
        let blocks = |width: f64| {
            self.totals.iter().filter(|&&total| total >= self.total * width / 100.0).count()
        };
        let fitting = [0.01, 0.02, 0.05].into_iter().find(|&width| blocks(width) <= MOST_BLOCKS);
        let width = fitting.unwrap_or(ONE_PIXEL);
        if blocks(width) < blocks(0.01) {
            cx.note(format!("frames under {width}% are not drawn; see flamegraph.min_width"));
        }
        width
    }

    /// Asks `block_for` about each node whose parent has a block, giving it that block and the
    /// node's label and total weight.
    fn owners(&self, mut block_for: impl FnMut(usize, u32, f64) -> Option<usize>) -> Vec<Owner> {
        const ALL: Owner = Owner { block: 0, is_own_block: true };
        let mut owners: Vec<Owner> = Vec::with_capacity(self.tree.len());
        for (node, &total) in (0..).zip(&self.totals) {
            let caller = match self.tree.parent(node) {
                Some(parent) => owners[parent as usize],
                None if self.has_thread_roots => ALL,
                None => {
                    owners.push(ALL);
                    continue;
                }
            };
            let ask = || block_for(caller.block as usize, self.tree.label(node), total);
            owners.push(match caller.is_own_block.then(ask).flatten() {
                Some(block) => Owner { block: block as u32, is_own_block: true },
                None => Owner { is_own_block: false, ..caller },
            });
        }
        owners
    }
}
