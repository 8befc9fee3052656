//! Totals, calls and their numbers: from stacks, or from the graph that a recorder kept in their place.

use std::cell::Cell;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::recorded_graph::{GraphFunction, RecordedGraph, weighted_rows};
use super::{CallTree, Selection, round_sum};
use crate::model::{FrameId, WeightType};

/// Of all weight.
const NOTABLE_GUESS: f64 = 0.001;

/// The call graph of a [`Selection`]. Its answers are by groups of frames, such as functions or files.
#[derive(Clone, Copy)]
pub struct CallGraph<'s, 'a> {
    pub(super) selection: &'s Selection<'a>,
    /// For a thread with a recorded graph, it has only the self weights.
    pub(super) tree: &'s CallTree<'a>,
    pub(super) recorded: &'s RecordedGraph,
    pub(super) has_guessed: &'s Cell<bool>,
}

impl CallGraph<'_, '_> {
    /// For each of `count` groups, the weight that passes through it, once however often it does.
    pub fn totals(
        self,
        count: usize,
        group_of: impl Fn(FrameId) -> Option<u32> + Sync,
    ) -> Vec<f64> {
        let mut totals = self.tree.total_weights(count, &group_of);
        let mut members: IndexMap<u32, Vec<(usize, f64)>, FxBuildHasher> = IndexMap::default();
        for (at, function) in self.recorded.functions.iter().enumerate() {
            for &(frame, weight) in &function.own {
                group_of(frame).into_iter().for_each(|group| totals[group as usize] -= weight);
            }
            for (group, weight) in parts(at, function, &group_of) {
                members.entry(group).or_default().push((at, weight));
            }
        }
        let gross = self.selection.totals.gross;
        for (group, members) in members {
            let (total, guessed) = self.outermost(&members, |frame| group_of(frame) == Some(group));
            self.has_guessed.set(self.has_guessed.get() || guessed > gross * NOTABLE_GUESS);
            totals[group as usize] = round_sum((totals[group as usize] + total).min(gross));
        }
        totals
    }

    /// What some parts of functions weigh outside each other's calls, and how much of them that
    /// took a guess for. Each comes with its function's position.
    fn outermost(self, parts: &[(usize, f64)], is_theirs: impl Fn(FrameId) -> bool) -> (f64, f64) {
        if let [(_, weight)] = parts {
            return (*weight, 0.0);
        }
        let (starts, last) = (parts.iter().map(|it| it.0), parts[parts.len() - 1].0);
        let within = self.recorded.within(starts, last, is_theirs);
        let total = parts.iter().map(|(at, weight)| weight * (1.0 - within[at].share)).sum();
        let guessed = parts.iter().filter(|(at, _)| within[at].is_guess).map(|it| it.1).sum();
        (total, guessed)
    }

    /// Likewise for groups of calls, which `group_of` tells by a caller and a callee.
    pub fn edges(
        self,
        group_of: impl Fn(FrameId, FrameId) -> Option<(u32, u32)> + Sync,
    ) -> IndexMap<(u32, u32), f64> {
        let mut edges: IndexMap<_, _> = self.tree.edge_weights(&group_of).collect();
        for caller in &self.recorded.functions {
            let mut own: IndexMap<_, f64> = IndexMap::new();
            for call in &caller.calls {
                let Some(group) = group_of(call.frame, call.callee_frame) else { continue };
                *own.entry((group, call.callee)).or_default() += call.weight;
            }
            for ((group, callee), weight) in own {
                // Some recorders count a call again at each level of a recursion.
                let weight = weight.min(caller.total).min(self.recorded.functions[callee].total);
                let sum = edges.entry(group).or_default();
                *sum = round_sum(*sum + weight);
            }
        }
        edges
    }

    /// For each two of `count` groups, the weight that gets to the inner one from within the outer
    /// one, at `inner * count + outer`.
    pub fn nesting(
        self,
        count: usize,
        group_of: impl Fn(FrameId) -> Option<u32> + Sync,
    ) -> Vec<f64> {
        let mut sums = self.tree.sums(count * count, &group_of, |sums, inner, outer, weight| {
            let row = &mut sums[inner as usize * count..][..count];
            outer.iter().for_each(|&outer| row[outer as usize] += weight);
        });
        let all = self.recorded.functions.iter().enumerate();
        let members = all
            .flat_map(|(at, it)| parts(at, it, &group_of).into_iter().map(move |part| (at, part)));
        let members: Vec<(usize, (u32, f64))> = members.collect();
        let last = members.last().map_or(0, |it| it.0);
        for outer in 0..count as u32 {
            let starts = members.iter().filter(|(_, (group, _))| *group == outer).map(|it| it.0);
            let within = self.recorded.within(starts, last, |frame| group_of(frame) == Some(outer));
            for (at, (inner, weight)) in members.iter().filter(|(_, (inner, _))| *inner != outer) {
                sums[*inner as usize * count + outer as usize] +=
                    weight * within.get(at).map_or(0.0, |it| it.share);
            }
        }
        sums
    }

    /// None where the recorder did not count calls.
    pub fn counts(self) -> Option<Counts> {
        let (profile, kind) = (self.selection.weighted.profile, WeightType::calls());
        profile.weight_types().contains(&&kind).then_some(())?;
        let rows = |table| weighted_rows(profile, table, &kind);
        let mut counts = Counts::default();
        for thread in self.selection.threads().map(|id| &profile.threads[id]) {
            let own = Vec::from_iter(thread.tables.iter().flat_map(rows));
            counts.of_functions.extend(own.iter().map(|(stack, count)| (stack.frame, *count)));
            for (stack, count) in thread.call_graph.as_ref().map_or(own, |it| rows(it).collect()) {
                let caller = stack.parent.map(|parent| profile.stacks.get(parent).frame);
                counts.of_edges.extend(caller.map(|caller| (caller, stack.frame, count)));
            }
        }
        Some(counts)
    }
}

/// Numbers of calls. A frame may be listed several times.
#[derive(Default)]
pub struct Counts {
    /// By a frame of the function that was called.
    pub of_functions: Vec<(FrameId, f64)>,
    /// By the caller's frame and the callee's.
    pub of_edges: Vec<(FrameId, FrameId, f64)>,
}

/// What of a function's total is in each group: all of it, or that of some of its lines.
fn parts(
    at: usize,
    function: &GraphFunction,
    group_of: impl Fn(FrameId) -> Option<u32>,
) -> Vec<(u32, f64)> {
    let calls = function
        .calls
        .iter()
        .filter(|call| call.callee != at)
        .map(|call| (call.frame, call.weight));
    let lines = function.own.iter().copied().chain(calls);
    let mut groups = lines.clone().map(|(frame, _)| group_of(frame));
    let first = groups.next().flatten();
    if groups.all(|group| group == first) {
        return Vec::from_iter(first.map(|group| (group, function.total)));
    }
    let mut parts: IndexMap<Option<u32>, f64, FxBuildHasher> = IndexMap::default();
    for (frame, weight) in lines {
        *parts.entry(group_of(frame)).or_default() += weight;
    }
    let part = |(group, weight): (Option<u32>, f64)| Some((group?, weight.min(function.total)));
    parts.into_iter().filter_map(part).collect()
}
