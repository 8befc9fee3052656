//! The weighted call tree of some samples.
//!
//! Most calls have a single callee, which is the next row of the stack table. So the tree is kept as
//! runs of such rows, between the places where it branches or a sample ends. Its size follows the
//! stacks that were sampled. Calls are merged by a key of each frame, such as its function, and only
//! where a reader asks for them.

use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ancestry::{Ancestry, Climber};
use super::round_sum;
use super::row_set::RowSet;
use crate::model::{FrameId, StackId, Stacks};

/// The run that has no frames and holds all others. As a child or a sibling it stands for none.
const ROOT: u32 = 0;

const FRAMES_PER_PART: usize = 100_000;
const MOST_PARTS: usize = 16;
/// About what an [`Ancestry`] costs for each row of the stack table.
const STEPS_PER_SORTED_ROW: usize = 128;

#[derive(Default)]
struct Run {
    /// Rows of the stack table.
    start: u32,
    end: u32,
    /// The weight of the samples that end in its last frame.
    own: f64,
    total: f64,
    parent: u32,
    first_child: u32,
    next_sibling: u32,
}

impl Run {
    /// That of the samples that end in it; none for the root.
    fn stack(&self) -> Option<StackId> {
        self.end.checked_sub(1).map(|last| StackId::from_index(last as usize))
    }
}

/// The calls of some samples, with their weights.
pub struct CallTree<'a> {
    /// By row of the stack table.
    frames: &'a [FrameId],
    parents: &'a [Option<StackId>],
    /// How often a call was followed to its caller, since the last [`Ancestry`] was made.
    steps: AtomicUsize,
    /// In all runs.
    frame_count: usize,
    /// A parent precedes its children.
    runs: Vec<Run>,
}

#[derive(Clone, Copy)]
struct Call {
    run: u32,
    /// The position after its frame.
    end: u32,
    /// The run at which following it began.
    origin: u32,
    weight: f64,
}

/// Calls that have the same key, and were reached by the same keys.
pub struct Node {
    /// The key of their frames.
    pub key: u32,
    /// Their weight, with that of their callees.
    pub total: f64,
    calls: Vec<Call>,
    /// Takes the place of the calls in a deep recursion.
    ancestry: Option<Box<Ancestry>>,
}

impl Call {
    fn new(run: u32, end: u32, weight: f64) -> Self {
        Self { run, end, origin: run, weight }
    }
}

impl Node {
    fn new(key: u32, total: f64, calls: Vec<Call>) -> Self {
        Self { key, total, calls, ancestry: None }
    }
}

impl<'a> CallTree<'a> {
    /// The tree of these stacks and weights.
    pub fn new(
        stacks: &'a Stacks,
        samples: impl IntoIterator<Item = (Option<StackId>, f64)>,
    ) -> Self {
        let samples: Vec<_> = samples.into_iter().filter(|&(_, weight)| weight != 0.0).collect();
        let (parents, frames) = stacks.columns();
        let [mut reached, mut ends] = [stacks.len(); 2].map(RowSet::new);
        for &(stack, _) in &samples {
            let mut next = stack;
            while let Some(last) = next {
                ends.insert(last.index());
                next = reached.insert_chain(last.index(), parents);
            }
        }
        let rank = ends.ranks();
        let run_of = |stack: Option<StackId>| stack.map_or(ROOT, |stack| rank(stack.index()));

        let (mut runs, mut end, mut frame_count) = (vec![Run::default()], 0, 0);
        while let Some((start, last)) = reached.first_from(end).zip(ends.first_from(end)) {
            end = last + 1;
            frame_count += end - start;
            let parent = run_of(parents[start]);
            runs.push(Run { start: start as u32, end: end as u32, parent, ..Run::default() });
        }
        for (stack, weight) in samples {
            runs[run_of(stack) as usize].own += weight;
        }
        for index in (0..runs.len()).rev() {
            runs[index].total += runs[index].own;
            if index != ROOT as usize {
                let (parent, total) = (runs[index].parent as usize, runs[index].total);
                runs[parent].total += total;
                runs[index].next_sibling =
                    std::mem::replace(&mut runs[parent].first_child, index as u32);
            }
        }
        Self { frames, parents, steps: AtomicUsize::new(0), frame_count, runs }
    }

    fn run(&self, index: u32) -> &Run {
        &self.runs[index as usize]
    }

    fn children(&self, run: u32) -> impl Iterator<Item = u32> {
        let link = |run: u32| (run != ROOT).then_some(run);
        std::iter::successors(link(self.run(run).first_child), move |&child| {
            link(self.run(child).next_sibling)
        })
    }

    /// The tree as it is kept, depth first and without its root: for each run, how many runs it is
    /// below the root, its frames, and the stack that ends in its last frame.
    pub fn runs(&self) -> impl Iterator<Item = (usize, &'a [FrameId], Option<StackId>)> {
        let mut pending = Vec::from_iter(self.children(ROOT).map(|run| (run, 1)));
        std::iter::from_fn(move || {
            let (index, depth) = pending.pop()?;
            pending.extend(self.children(index).map(|child| (child, depth + 1)));
            let run = self.run(index);
            Some((depth, &self.frames[run.start as usize..run.end as usize], run.stack()))
        })
    }

    /// The caller of the outermost frames. Its self weight is that of the samples without a stack.
    pub fn root(&self) -> Node {
        let total = self.run(ROOT).total;
        Node::new(0, total, vec![Call::new(ROOT, 0, total)])
    }

    /// The samples without a stack, as a node that has neither callers nor callees.
    pub fn stackless(&self, key: u32) -> Node {
        Node::new(key, self.run(ROOT).own, Vec::new())
    }

    fn ending_in(&self, node: &Node) -> impl Iterator<Item = &Run> {
        let calls = node.calls.iter().filter(|call| call.end == self.run(call.run).end);
        calls.map(|call| self.run(call.run))
    }

    /// Only for nodes that were reached from the root down.
    pub fn self_weight(&self, node: &Node) -> f64 {
        self.ending_in(node).fold(0.0, |sum, run| sum + run.own)
    }

    /// The stack of one of the samples that end in the node.
    pub fn stack_of(&self, node: &Node) -> Option<StackId> {
        self.ending_in(node).find_map(Run::stack)
    }

    /// `keys` are by frame, here and below.
    pub fn callees(&self, node: &Node, keys: &[u32]) -> Vec<Node> {
        let of_call = |&call: &Call| {
            let goes_on = call.end < self.run(call.run).end;
            let children = self
                .children(call.run)
                .take_while(move |_| !goes_on)
                .map(|run| Call::new(run, self.run(run).start + 1, self.run(run).total));
            goes_on.then_some(Call { end: call.end + 1, ..call }).into_iter().chain(children)
        };
        self.merged(node.calls.iter().flat_map(of_call), keys)
    }

    /// The frames that follow a node for as long as no sample ends and nothing branches, as far as
    /// that is quick to tell. The node becomes the last of them.
    pub fn follow_chain(&self, node: &mut Node, keys: &[u32]) -> &'a [FrameId] {
        let [call] = &mut node.calls[..] else { return &[] };
        let end = self.run(call.run).end;
        let chain = &self.frames[std::mem::replace(&mut call.end, end) as usize..end as usize];
        node.key = chain.last().map_or(node.key, |frame| keys[frame.index()]);
        chain
    }

    /// Each with the part of the node's weight that came through it.
    pub fn callers(&self, node: &Node, keys: &[u32]) -> Vec<Node> {
        let node_of = |(key, total, calls)| Node {
            ancestry: Some(Box::new(calls)),
            ..Node::new(key, total, Vec::new())
        };
        if let Some(ancestry) = &node.ancestry {
            return ancestry.callers().map(node_of).collect();
        }
        // Sorting is paid for by the steps before it, so it never more than doubles the work.
        let steps = self.steps.fetch_add(node.calls.len(), Ordering::Relaxed);
        if steps > self.frames.len() * STEPS_PER_SORTED_ROW
            && node.calls.len() > STEPS_PER_SORTED_ROW
        {
            self.steps.store(0, Ordering::Relaxed);
            let climber =
                |it: &Call| Climber { row: it.end - 1, origin: it.origin, weight: it.weight };
            let keys = self.frames.iter().map(|frame| keys[frame.index()]);
            let ancestry =
                Ancestry::new(self.parents, keys, node.calls.iter().map(climber).collect());
            return ancestry.callers().map(node_of).collect();
        }
        self.merged(node.calls.iter().filter_map(|&call| self.caller(call)), keys)
    }

    fn caller(&self, call: Call) -> Option<Call> {
        match self.run(call.run) {
            run if call.end > run.start + 1 => Some(Call { end: call.end - 1, ..call }),
            Run { parent: ROOT, .. } => None,
            run => Some(Call { run: run.parent, end: self.run(run.parent).end, ..call }),
        }
    }

    /// For a node that was reached from [`CallTree::leaves`]: the stacks of its samples, or with
    /// `only_whole` of those that have no further caller.
    pub fn stacks_through(&self, node: &Node, only_whole: bool) -> impl Iterator<Item = StackId> {
        let calls = node.calls.iter().filter(move |&&it| !only_whole || self.caller(it).is_none());
        let climbers = node.ancestry.iter().flat_map(move |ancestry| {
            if only_whole { ancestry.outermost() } else { ancestry.climbers() }
        });
        let origins = calls.map(|it| it.origin).chain(climbers.map(|it| it.origin));
        origins.filter_map(|run| self.run(run).stack())
    }

    /// Where samples end, with their self weight as the total.
    pub fn leaves(&self, keys: &[u32]) -> Vec<Node> {
        let runs = (0..).zip(&self.runs).skip(1).filter(|(_, run)| run.own != 0.0);
        self.merged(runs.map(|(index, run)| Call::new(index, run.end, run.own)), keys)
    }

    /// The calls of wanted frames that are not within another such call.
    pub fn outermost(&self, is_wanted: &[bool], keys: &[u32]) -> Vec<Node> {
        let (mut pending, mut calls) = (vec![ROOT], Vec::new());
        while let Some(index) = pending.pop() {
            let run = self.run(index);
            match (run.start..run.end).find(|&at| is_wanted[self.frames[at as usize].index()]) {
                Some(at) => calls.push(Call::new(index, at + 1, run.total)),
                None => pending.extend(self.children(index)),
            }
        }
        self.merged(calls.into_iter(), keys)
    }

    /// The last call of a wanted frame in each stack, with the weight of that stack.
    pub fn innermost(&self, is_wanted: &[bool], keys: &[u32]) -> Vec<Node> {
        let mut last: Vec<Option<Call>> = vec![None];
        for (index, run) in (0..).zip(&self.runs).skip(1) {
            let at = (run.start..run.end).rfind(|&at| is_wanted[self.frames[at as usize].index()]);
            let call = at.map(|at| Call::new(index, at + 1, 0.0));
            last.push(call.or(last[run.parent as usize]).map(|it| Call { weight: run.own, ..it }));
        }
        self.merged(last.into_iter().flatten().filter(|call| call.weight != 0.0), keys)
    }

    fn merged(&self, calls: impl Iterator<Item = Call>, keys: &[u32]) -> Vec<Node> {
        // Most often there is one node, so only the others are hashed.
        let (mut nodes, mut others): (Vec<Node>, FxHashMap<u32, usize>) = Default::default();
        for call in calls {
            let key = keys[self.frames[call.end as usize - 1].index()];
            let is_first = nodes.first().is_none_or(|first| first.key == key);
            let at = if is_first { 0 } else { *others.entry(key).or_insert(nodes.len()) };
            nodes.extend((at == nodes.len()).then(|| Node::new(key, 0.0, Vec::new())));
            nodes[at].total += call.weight;
            nodes[at].calls.push(call);
        }
        nodes
    }

    /// For each of `count` groups, the weight of the samples that end in it.
    pub fn self_weights(
        &self,
        count: usize,
        group_of: impl Fn(Option<StackId>) -> u32,
    ) -> Vec<f64> {
        let mut weights = vec![0.0; count];
        for run in self.runs.iter().filter(|run| run.own != 0.0) {
            weights[group_of(run.stack()) as usize] += run.own;
        }
        weights.into_iter().map(round_sum).collect()
    }

    /// For each of `count` groups, the weight of the samples that pass through it, once however
    /// often they do.
    pub fn total_weights(
        &self,
        count: usize,
        group_of: impl Fn(FrameId) -> Option<u32> + Sync,
    ) -> Vec<f64> {
        self.sums(count, group_of, |weights, group, _, weight| weights[group as usize] += weight)
    }

    /// Likewise for groups of calls, which `group_of` tells by a caller and a callee.
    pub(crate) fn edge_weights(
        &self,
        group_of: impl Fn(FrameId, FrameId) -> Option<(u32, u32)> + Sync,
    ) -> impl Iterator<Item = ((u32, u32), f64)> {
        let parts = self.in_parts(|tops| {
            let (mut groups, mut weights) = (IndexSet::with_hasher(FxBuildHasher), Vec::new());
            let number = |caller: Option<FrameId>, callee| {
                Some(groups.insert_full(group_of(caller?, callee)?).0 as u32)
            };
            self.first_entries(tops, number, |group, _, weight| {
                weights.resize(weights.len().max(group as usize + 1), 0.0);
                weights[group as usize] += weight;
            });
            groups.into_iter().zip(weights)
        });
        let mut sums = IndexMap::with_hasher(FxBuildHasher);
        for (group, weight) in parts.into_iter().flatten() {
            *sums.entry(group).or_default() += weight;
        }
        sums.into_iter().map(|(group, weight)| (group, round_sum(weight)))
    }

    /// Has `add` make `count` sums, from each place where a stack first gets to a group: that group,
    /// those that the stack has been in before, and the weight from there on.
    pub fn sums(
        &self,
        count: usize,
        group_of: impl Fn(FrameId) -> Option<u32> + Sync,
        add: impl Fn(&mut [f64], u32, &[u32], f64) + Sync,
    ) -> Vec<f64> {
        let parts = self.in_parts(|tops| {
            let mut sums = vec![0.0; count];
            self.first_entries(
                tops,
                |_, frame| group_of(frame),
                |group, before, weight| add(&mut sums, group, before, weight),
            );
            sums
        });
        (0..count).map(|at| round_sum(parts.iter().map(|sums| sums[at]).sum())).collect()
    }

    /// Shares the outermost runs out among the cores.
    fn in_parts<T: Send>(&self, of_part: impl Fn(Vec<u32>) -> T + Sync) -> Vec<T> {
        // It follows from the tree alone, so that sums do not depend on the number of threads.
        let parts = (self.frame_count / FRAMES_PER_PART).clamp(1, MOST_PARTS);
        let tops = |part| self.children(ROOT).skip(part).step_by(parts).collect();
        (0..parts).into_par_iter().map(|part| of_part(tops(part))).collect()
    }

    fn first_entries(
        &self,
        tops: Vec<u32>,
        mut group_of: impl FnMut(Option<FrameId>, FrameId) -> Option<u32>,
        mut enter: impl FnMut(u32, &[u32], f64),
    ) {
        let (mut entered, mut is_entered): (Vec<u32>, Vec<bool>) = Default::default();
        // With how many groups their callers have entered.
        let mut pending = Vec::from_iter(tops.into_iter().map(|top| (top, 0)));
        while let Some((index, depth)) = pending.pop() {
            entered.drain(depth..).for_each(|group| is_entered[group as usize] = false);
            let run = self.run(index);
            let mut caller = self.frames[..self.run(run.parent).end as usize].last().copied();
            for &frame in &self.frames[run.start as usize..run.end as usize] {
                if let Some(group) = group_of(caller.replace(frame), frame)
                    && is_entered.get(group as usize) != Some(&true)
                {
                    is_entered.resize(is_entered.len().max(group as usize + 1), false);
                    is_entered[group as usize] = true;
                    enter(group, &entered, run.total);
                    entered.push(group);
                }
            }
            pending.extend(self.children(index).map(|child| (child, entered.len())));
        }
    }
}
