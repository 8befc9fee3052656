//! The call graph that a recorder kept, in one weight, with callers before their callees.

use std::collections::BTreeMap;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use crate::model::{FrameId, Profile, Samples, Stack, ThreadId, WeightType};

/// A function as its recorder told it from others.
#[derive(Default)]
pub struct GraphFunction {
    /// With its callees.
    pub total: f64,
    /// What each of its lines weighs by itself.
    pub own: Vec<(FrameId, f64)>,
    /// The calls that it makes.
    pub calls: Vec<GraphCall>,
    /// The part of its total that no caller accounts for.
    pub as_root: f64,
    /// That, and the weight of the calls from functions before it. Other calls of it close a cycle.
    pub inflow: f64,
}

/// The calls from one place to one function.
#[derive(Clone, Copy)]
pub struct GraphCall {
    /// The caller's.
    pub frame: FrameId,
    /// The callee's.
    pub callee_frame: FrameId,
    /// The callee's position.
    pub callee: usize,
    /// The callee's total in these calls.
    pub weight: f64,
}

/// The [call graphs](crate::model::Thread::call_graph) of some threads, added up.
pub struct RecordedGraph {
    /// Callers come first, except where a call closes a cycle.
    pub functions: Vec<GraphFunction>,
}

/// The part of a function's total that lies within calls from some frames.
#[derive(Clone, Copy, Default)]
pub(super) struct Within {
    pub share: f64,
    /// Whether that takes a caller's calls to be alike, wherever it was called from.
    pub is_guess: bool,
}

impl RecordedGraph {
    /// Threads that have stacks are left out.
    pub fn new(
        profile: &Profile,
        threads: impl Iterator<Item = ThreadId>,
        kind: &WeightType,
    ) -> Self {
        let mut found: Vec<GraphFunction> = Vec::new();
        let mut positions = vec![None; profile.funcs.len()];
        let mut position = |found: &mut Vec<GraphFunction>, frame: FrameId| {
            *positions[profile.func_of(frame).index()].get_or_insert_with(|| {
                found.push(GraphFunction::default());
                found.len() - 1
            })
        };
        let rows = |table| weighted_rows(profile, table, kind);
        for thread in threads.map(|id| &profile.threads[id]) {
            let Some(graph) = &thread.call_graph else { continue };
            for (stack, weight) in thread.tables.iter().flat_map(rows) {
                let at = position(&mut found, stack.frame);
                found[at].own.push((stack.frame, weight));
            }
            for (stack, weight) in rows(graph) {
                let callee = position(&mut found, stack.frame);
                match stack.parent.map(|parent| profile.stacks.get(parent).frame) {
                    Some(frame) => {
                        let caller = position(&mut found, frame);
                        found[caller].calls.push(GraphCall {
                            frame,
                            callee_frame: stack.frame,
                            callee,
                            weight,
                        });
                    }
                    None => found[callee].total += weight,
                }
            }
        }
        Self::in_order(found)
    }

    fn in_order(mut functions: Vec<GraphFunction>) -> Self {
        let (mut graph, mut called) = (DiGraph::<(), ()>::new(), vec![0.0; functions.len()]);
        functions.iter().for_each(|_| _ = graph.add_node(()));
        for (at, function) in functions.iter_mut().enumerate() {
            function.total = function.total.max(function.own.iter().map(|it| it.1).sum());
            // A cycle is entered along its heaviest call.
            function.calls.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            for call in function.calls.iter().filter(|call| call.callee != at) {
                graph.add_edge(NodeIndex::new(at), NodeIndex::new(call.callee), ());
                called[call.callee] += call.weight;
            }
        }
        for (function, called) in functions.iter_mut().zip(called) {
            // Times are rounded.
            function.as_root = Some(function.total - called)
                .filter(|&it| it > function.total * 1e-6)
                .unwrap_or(0.0);
        }
        let mut starts = Vec::from_iter(0..functions.len());
        let key = |at: usize| (functions[at].as_root, functions[at].total);
        starts.sort_by(|&a, &b| key(b).0.total_cmp(&key(a).0).then(key(b).1.total_cmp(&key(a).1)));
        let (mut search, mut ranks, mut next) =
            (DfsPostOrder::empty(&graph), vec![0; functions.len()], functions.len());
        for start in starts {
            search.move_to(NodeIndex::new(start));
            while let Some(node) = search.next(&graph) {
                next -= 1;
                ranks[node.index()] = next;
            }
        }

        let mut ranked = Vec::from_iter(ranks.iter().zip(functions));
        ranked.sort_by_key(|(rank, _)| **rank);
        let mut functions = Vec::from_iter(ranked.into_iter().map(|(_, function)| function));
        for at in 0..functions.len() {
            functions[at].inflow += functions[at].as_root;
            for call in 0..functions[at].calls.len() {
                let GraphCall { callee, weight, .. } = functions[at].calls[call];
                functions[at].calls[call].callee = ranks[callee];
                functions[ranks[callee]].inflow += if ranks[callee] > at { weight } else { 0.0 };
            }
        }
        Self { functions }
    }

    /// By function up to the position `last`: how much of it is within calls from the frames that
    /// are meant, all of which are in the functions `starts`.
    pub(super) fn within(
        &self,
        starts: impl Iterator<Item = usize>,
        last: usize,
        is_meant: impl Fn(FrameId) -> bool,
    ) -> BTreeMap<usize, Within> {
        let (mut waiting, mut done) =
            (BTreeMap::from_iter(starts.map(|at| (at, Within::default()))), BTreeMap::new());
        while let Some((at, it)) = waiting.pop_first() {
            let is_partial = it.share > 1e-9 && it.share < 1.0 - 1e-9;
            for call in self.functions[at]
                .calls
                .iter()
                .filter(|call| at < call.callee && call.callee <= last)
            {
                let is_direct = is_meant(call.frame);
                if is_direct || it.share > 0.0 {
                    let callee = waiting.entry(call.callee).or_default();
                    let part = call.weight / self.functions[call.callee].inflow;
                    callee.share = (callee.share + part * if is_direct { 1.0 } else { it.share })
                        .clamp(0.0, 1.0);
                    callee.is_guess |= !is_direct && (is_partial || it.is_guess);
                }
            }
            done.insert(at, it);
        }
        done
    }
}

/// The rows that have a stack, and weigh anything in this weight.
pub(super) fn weighted_rows<'a>(
    profile: &'a Profile,
    table: &'a Samples,
    kind: &WeightType,
) -> impl Iterator<Item = (Stack, f64)> + use<'a> {
    let weights = table.weights_of(kind).map_or(&[][..], |weights| &weights.values);
    let rows = table.stacks.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
    rows.filter_map(|(&stack, &weight)| Some((profile.stacks.get(stack?), weight)))
}
