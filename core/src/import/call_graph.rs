//! Gathers what a recorder knows that keeps a call graph in place of stacks.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::Sums;
use crate::model::{Builder, CaveatKind, FrameId, ThreadId, WeightType};
use crate::plugin::Context;

/// Functions with their self weights, totals and numbers of calls, and the calls between them. A
/// function is told by its frames' [`func`](crate::model::Frame::func). Whatever is given twice is added up.
pub struct CallGraph {
    kinds: Vec<WeightType>,
    own: Sums<FrameId>,
    totals: Sums<FrameId>,
    calls: Sums<[FrameId; 2]>,
}

impl CallGraph {
    /// For these weights. It adds [`WeightType::calls`] itself, if it is given any.
    pub fn new(kinds: Vec<WeightType>) -> Self {
        Self { kinds, own: Sums::default(), totals: Sums::default(), calls: Sums::default() }
    }

    /// What a function weighs by itself, or one of its lines.
    #[inline]
    pub fn add_self(&mut self, frame: FrameId, weights: &[f64]) {
        self.own.add(frame, weights);
    }

    /// What it weighs with its callees, each counted once however deep the recursion.
    #[inline]
    pub fn add_total(&mut self, function: FrameId, weights: &[f64]) {
        self.totals.add(function, weights);
    }

    /// How often it was called.
    pub fn add_count(&mut self, function: FrameId, count: f64) {
        self.own.add_from(function, self.kinds.len(), &[count]);
    }

    /// How often `caller` called `callee`, or 0 if that is not known, and the callee's total in those calls.
    pub fn add_call(&mut self, caller: FrameId, callee: FrameId, count: f64, weights: &[f64]) {
        self.calls.add([caller, callee], weights);
        self.calls.add_from([caller, callee], self.kinds.len(), &[count]);
    }

    /// For a recorder whose totals count recursion again at each level. No function weighs more than
    /// itself and its callees, nor more than the cycle that it is in, for which this leaves a caveat.
    pub fn bound_totals(&mut self, builder: &Builder, cx: &mut Context) {
        let funcs = &builder.profile.funcs;
        let node = |frame: FrameId| builder.profile.func_of(frame).index();
        let edges = self.calls.iter().map(|(&[from, to], _)| (node(from) as u32, node(to) as u32));
        let mut graph: DiGraph<(), ()> = DiGraph::from_edges(edges);
        (graph.node_count()..funcs.len()).for_each(|_| _ = graph.add_node(()));
        let (cycles, mut cycle_of) = (kosaraju_scc(&graph), vec![0; funcs.len()]);
        for (cycle, members) in cycles.iter().enumerate() {
            members.iter().for_each(|member| cycle_of[member.index()] = cycle);
        }

        let width = self.kinds.len();
        let [mut of_node, mut of_cycle] = [(); 2].map(|()| vec![vec![0.0; width]; funcs.len()]);
        let add = |sums: &mut [f64], weights: &[f64]| {
            sums.iter_mut().zip(weights).for_each(|(a, b)| *a += b)
        };
        let own = self.own.iter().map(|(&frame, weights)| (node(frame), None, weights));
        let calls =
            self.calls.iter().map(|(&[from, to], weights)| (node(from), Some(node(to)), weights));
        for (from, to, weights) in own.chain(calls).filter(|(from, to, _)| *to != Some(*from)) {
            add(&mut of_node[from], weights);
            if to.is_none_or(|to| cycle_of[to] != cycle_of[from]) {
                add(&mut of_cycle[cycle_of[from]], weights);
            }
        }
        for (&frame, given) in std::mem::take(&mut self.totals).iter() {
            let bounds = of_node[node(frame)].iter().zip(&of_cycle[cycle_of[node(frame)]]);
            let least = given.iter().zip(bounds).map(|(given, (a, b))| given.min(a.min(*b)));
            self.totals.add(frame, &Vec::from_iter(least));
        }
        if cycles.len() < funcs.len() {
            let text = "the totals of functions that call each other in a cycle are upper bounds";
            cx.add_caveat(CaveatKind::Estimate, text);
        }
    }

    /// Makes it the thread's.
    pub fn finish(mut self, thread: ThreadId, builder: &mut Builder) {
        let width = self.kinds.len();
        let has_counts =
            self.own.iter().any(|(_, weights)| weights.get(width).is_some_and(|&it| it != 0.0));
        self.kinds.extend(has_counts.then(WeightType::calls));
        let mut own = self.own.into_samples_by(&self.kinds, |frame| builder.stack_of([frame]));
        // A total does not say how much of it is waiting, so no self weight may be set apart as that.
        (0..own.len()).for_each(|row| own.set_idle(row, own.can_be_idle().then_some(false)));
        let mut rows: Sums = Sums::default();
        self.totals
            .iter()
            .for_each(|(&frame, weights)| rows.add(builder.stack_of([frame]), weights));
        self.calls.iter().for_each(|(&ends, weights)| rows.add(builder.stack_of(ends), weights));
        let thread = &mut builder.profile.threads[thread];
        (thread.tables[0], thread.call_graph) = (own, Some(rows.into_samples(&self.kinds)));
    }
}
