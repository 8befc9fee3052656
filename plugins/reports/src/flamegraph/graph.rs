//! The frames that are wide enough to draw. The weight of the others stays with the frames
//! that they would stand on.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use profpipe_core::analysis::{CallTree, Node};
use profpipe_core::model::StackId;
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::searchable::{Run, runs_of};
use super::weights::Weighted;

/// Percentages, of which the last is a pixel.
const WIDTHS: [f64; 4] = [0.01, 0.02, 0.05, 0.1];
/// So many a browser still handles with ease.
const MOST_BLOCKS: usize = 30_000;
/// Inverted stacks share no callers, so a small file can ask for more blocks than memory holds.
const MOST_BLOCKS_EVER: usize = 20_000_000;

/// Which frames are drawn, and on which others they stand.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub threads: bool,
    pub inverted: bool,
    /// In functions: neither the root nor a thread counts.
    pub max_depth: usize,
    pub min_width: Option<f64>,
    pub without_idle: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Amount {
    pub total: f64,
    /// What the drawn children leave of the total.
    pub own: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub parent: u32,
    label: u32,
}

/// What one profile weighs.
#[derive(Default)]
pub(super) struct Side {
    /// By block.
    pub amounts: Vec<Amount>,
    /// Of the samples that were left out as idle.
    pub idle: f64,
    /// Whether `max_depth` hides any frame.
    pub is_cut: bool,
}

/// The block for a parent and a label.
pub(super) type DrawnCalls = FxHashMap<(u32, u32), u32>;

pub(super) struct Graph<'a> {
    pub shape: Shape,
    /// By label.
    pub names: IndexSet<&'a str>,
    /// The first stands for everything, and a parent precedes its children.
    pub blocks: Vec<Block>,
    pub now: Side,
    pub before: Option<Side>,
    pub searchable: Vec<Run>,
    /// By name, what the calls weighed that a drawn block no longer has.
    pub gone: IndexMap<&'a str, f64>,
    drawn: DrawnCalls,
    /// The calls that drawn blocks have, but that are too narrow.
    narrow: FxHashSet<(u32, u32)>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(drawn: &Weighted<'a>, shape: Shape, cx: &mut Context) -> Result<Self> {
        let mut names = IndexSet::from(["all"]);
        let calls = Calls::new(drawn, shape, &mut names, cx);
        let total: f64 = calls.groups.values().map(|group| group.total).sum();
        if total == 0.0 {
            let but = if calls.idle == 0.0 { "" } else { " that is not idle" };
            cx.warn(format!("the flame graph is empty, since no sample{but} has any weight"));
        }
        let widths = shape.min_width.as_ref().map_or(&WIDTHS[..], std::slice::from_ref);
        for width in widths {
            let most = if Some(width) == widths.last() { MOST_BLOCKS_EVER } else { MOST_BLOCKS };
            let (mut blocks, mut narrow) = (vec![Block::default()], FxHashSet::default());
            let mut now = calls.weigh(1, |parent, label, weight| {
                let is_drawn =
                    weight > 0.0 && weight >= total * width / 100.0 && blocks.len() <= most;
                blocks.extend(is_drawn.then_some(Block { parent, label }));
                narrow.extend((!is_drawn && weight > 0.0).then_some((parent, label)));
                is_drawn.then_some(blocks.len() as u32 - 1)
            });
            if blocks.len() <= most {
                if *width > widths[0] {
                    cx.note(format!(
                        "frames under {width}% are not drawn; see flamegraph.min_width"
                    ));
                }
                now.add_up(&blocks);
                let drawn =
                    blocks.iter().map(|it| (it.parent, it.label)).zip(0..).skip(1).collect();
                let searchable = runs_of(&calls, &drawn, names.len());
                let (before, gone) = (None, IndexMap::new());
                return Ok(Self {
                    shape,
                    names,
                    blocks,
                    now,
                    before,
                    searchable,
                    gone,
                    drawn,
                    narrow,
                });
            }
        }
        Err(Error::new(format!(
            "the flame graph would have over {}; set flamegraph.max_depth or raise flamegraph.min_width",
            count(MOST_BLOCKS_EVER, "frame")
        )))
    }

    /// Finds what each block weighed before. Calls that are gone count for their parents.
    pub(super) fn compare_with(&mut self, before: &Weighted<'a>, cx: &mut Context) {
        let calls = Calls::new(before, self.shape, &mut self.names, cx);
        let find = |parent: u32, label: u32, weight: f64| {
            let block = self.drawn.get(&(parent, label)).copied();
            if block.is_none() && weight > 0.0 && !self.narrow.contains(&(parent, label)) {
                *self.gone.entry(self.names[label as usize]).or_default() += weight;
            }
            block
        };
        let mut before = calls.weigh(self.blocks.len(), find);
        before.add_up(&self.blocks);
        self.before = Some(before);
        self.gone.sort_by(|_, a, _, b| b.total_cmp(a));
    }

    pub(super) fn name(&self, block: usize) -> &'a str {
        self.names[self.blocks[block].label as usize]
    }
}

impl Side {
    fn add_own(&mut self, block: u32, weight: f64) {
        let block = block as usize;
        self.amounts.resize(self.amounts.len().max(block + 1), Amount::default());
        self.amounts[block].own += weight;
    }

    fn add_up(&mut self, blocks: &[Block]) {
        for (index, block) in blocks.iter().enumerate().rev() {
            self.amounts[index].total += self.amounts[index].own;
            if index > 0 {
                self.amounts[block.parent as usize].total += self.amounts[index].total;
            }
        }
    }
}

/// One profile's samples, as far as they can be drawn.
pub(super) struct Calls<'a> {
    pub shape: Shape,
    /// By frame.
    pub labels: Vec<u32>,
    /// By the label of their thread, if threads are drawn.
    pub groups: BTreeMap<Option<u32>, Group<'a>>,
    idle: f64,
}

pub(super) struct Group<'a> {
    pub samples: Vec<(Option<StackId>, f64)>,
    pub tree: CallTree<'a>,
    total: f64,
}

impl<'a> Calls<'a> {
    fn new(
        weighted: &Weighted<'a>,
        shape: Shape,
        names: &mut IndexSet<&'a str>,
        cx: &mut Context,
    ) -> Self {
        let (profile, mut label) = (weighted.profile, |name| names.insert_full(name).0 as u32);
        let by_func: Vec<u32> =
            profile.funcs.ids().map(|it| label(profile.func_name(it))).collect();
        let labels: Vec<u32> = profile.frames.iter().map(|it| by_func[it.func.index()]).collect();
        let (mut groups, mut negative) = (BTreeMap::new(), 0);
        let (by_thread, idle) = weighted.samples(shape.threads, shape.without_idle);
        for (name, mut samples) in by_thread {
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
            let total = samples.iter().map(|(_, weight)| weight).sum();
            let tree = CallTree::new(&profile.stacks, samples.iter().copied());
            groups.insert(shape.threads.then(|| label(name)), Group { samples, tree, total });
        }
        if negative > 0 {
            let stacks = count(negative, "stack");
            cx.warn(format!("left out {stacks} of negative weight, which cannot be drawn"));
        }
        Self { shape, labels, groups, idle }
    }

    /// Finds the blocks' own weights, of which `known` exist already. Asks `block_for` about each
    /// call whose parent has a block, giving it that block and the call's label and total weight.
    fn weigh(&self, known: usize, mut block_for: impl FnMut(u32, u32, f64) -> Option<u32>) -> Side {
        let mut side =
            Side { amounts: vec![Amount::default(); known], idle: self.idle, is_cut: false };
        for (thread, &Group { ref tree, total, .. }) in &self.groups {
            let Some(root) = thread.map_or(Some(0), |label| block_for(0, label, total)) else {
                side.add_own(0, total);
                continue;
            };
            let mut pending = vec![(tree.root(), root, 0)];
            while let Some((node, block, depth)) = pending.pop() {
                let (own, children) = self.split(tree, &node, depth);
                side.add_own(block, own);
                let is_last = depth == self.shape.max_depth;
                side.is_cut |= is_last && !children.is_empty();
                for child in children {
                    match if is_last { None } else { block_for(block, child.key, child.total) } {
                        Some(drawn) => pending.push((child, drawn, depth + 1)),
                        None => side.add_own(block, child.total),
                    }
                }
            }
        }
        side
    }

    /// The weight that goes no further than the node, and where the rest goes.
    fn split(&self, tree: &CallTree, node: &Node, depth: usize) -> (f64, Vec<Node>) {
        if !self.shape.inverted {
            return (tree.self_weight(node), tree.callees(node, &self.labels));
        }
        if depth == 0 {
            return (tree.self_weight(node), tree.leaves(&self.labels));
        }
        let callers = tree.callers(node, &self.labels);
        let rest = node.total - callers.iter().map(|caller| caller.total).sum::<f64>();
        // Fractions that are added in another order leave a little, of either sign.
        let is_noise = rest < 0.0 || rest.fract() != 0.0 && rest < node.total * 1e-12;
        (if is_noise { 0.0 } else { rest }, callers)
    }
}
