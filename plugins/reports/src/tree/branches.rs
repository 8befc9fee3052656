//! Spends a number of rows on the heaviest parts of the call tree.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use profpipe_core::analysis::{FunctionId, Matches, NO_STACK, Node, Selection, round_sum};
use profpipe_core::model::StackId;

use super::Tree;

/// The rows that a long chain is cut to, one of which counts the others.
pub(super) const KEPT_OF_CHAIN: usize = 5;

pub(super) struct Call {
    pub function: FunctionId,
    pub depth: usize,
    pub own: f64,
    pub total: f64,
}

/// Calls that follow each other with nothing of note lost on the way.
pub(super) struct Branch {
    /// How many branches it lies within.
    pub level: usize,
    pub chain: Vec<Call>,
}

/// In the order of their rows, and how many found no room.
pub(super) fn heaviest(
    selection: &Selection,
    roots: Option<Matches>,
    options: &Tree,
    mut rows_left: usize,
    shortens_chains: bool,
) -> (Vec<Branch>, usize) {
    let (tree, functions) = (selection.tree(), selection.functions());
    let keys = &functions.by_frame;
    let is_notable = |weight: f64| options.min.is_reached(weight, selection.totals.gross);
    let notable = |mut nodes: Vec<Node>, depth: usize| {
        nodes
            .retain(|node| is_notable(node.total) && options.depth.is_none_or(|most| depth < most));
        nodes
    };
    let mut tops = match &roots {
        Some(roots) if options.inverted => tree.innermost(&roots.by_frame, keys),
        Some(roots) => tree.outermost(&roots.by_frame, keys),
        None if options.inverted => tree.leaves(keys),
        None => tree.callees(&tree.root(), keys),
    };
    let stacks = &selection.weighted.profile.stacks;
    let is_root = |leaf: &StackId| {
        roots.as_ref().is_none_or(|it| it.by_frame[stacks.get(*leaf).frame.index()])
    };
    let own_of_roots =
        tree.self_weights(functions.len(), |leaf| functions.of_leaf(leaf.filter(is_root)));
    tops.extend(roots.is_none_or(|roots| roots.no_stack).then(|| tree.stackless(NO_STACK)));
    let call = |node: &Node, depth: usize| {
        let own = match (options.inverted, depth) {
            _ if node.key == NO_STACK => node.total,
            (true, 0) => own_of_roots[node.key as usize],
            (true, 1..) => 0.0,
            _ => tree.self_weight(node),
        };
        Call { function: node.key, depth, own: round_sum(own), total: round_sum(node.total) }
    };

    // By weight and name, then by the branch that it continues. A float's bits sort as it does.
    let mut waiting = BTreeMap::new();
    let rank = |node: &Node, parent: usize| {
        (Reverse(round_sum(node.total).abs().to_bits()), functions.name(node.key), parent, node.key)
    };
    waiting.extend(notable(tops, 0).into_iter().map(|node| (rank(&node, 0), (node, 0))));
    // Each with its children. The first holds the others.
    let mut found: Vec<(Vec<Call>, Vec<usize>)> = vec![Default::default()];
    while rows_left > 0
        && let Some(((_, _, parent, _), (mut node, depth))) = waiting.pop_first()
    {
        let mut chain: Vec<Call> = Vec::new();
        let cost = |length: usize| if shortens_chains { length.min(KEPT_OF_CHAIN) } else { length };
        loop {
            chain.push(call(&node, depth + chain.len()));
            let next = if options.inverted {
                tree.callers(&node, keys)
            } else {
                tree.callees(&node, keys)
            };
            let mut next = notable(next, depth + chain.len());
            let goes_on = matches!(&next[..], [only] if !is_notable(round_sum(node.total) - round_sum(only.total)));
            match next.pop_if(|_| goes_on && cost(chain.len() + 1) <= rows_left) {
                Some(only) => node = only,
                None => {
                    let depth = depth + chain.len();
                    waiting
                        .extend(next.into_iter().map(|it| (rank(&it, found.len()), (it, depth))));
                    break;
                }
            }
        }
        rows_left -= cost(chain.len());
        let position = found.len();
        found[parent].1.push(position);
        found.push((chain, Vec::new()));
    }

    let (mut branches, mut pending) = (Vec::new(), vec![(0, 0)]);
    while let Some((position, level)) = pending.pop() {
        let (chain, children) = std::mem::take(&mut found[position]);
        pending
            .extend(children.into_iter().rev().map(|it| (it, level + usize::from(position > 0))));
        branches.extend((position > 0).then_some(Branch { level, chain }));
    }
    (branches, waiting.len())
}
