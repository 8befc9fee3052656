//! What is said of a function. The serialised fields are the JSON report, which is a promise.

use indexmap::IndexSet;
use profpipe_core::analysis::{FunctionId, Matches, NO_STACK, NamePattern, Selection};
use profpipe_core::report::{Amount, Keys, keep_heaviest};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use super::instructions::HotInstruction;

#[derive(Default, Serialize)]
pub(super) struct Peeked<'a> {
    pub name: &'a str,
    #[serde(rename = "self")]
    pub own: Amount,
    pub total: Amount,
    pub calls: Option<Amount>,
    #[serde(flatten)]
    pub keys: Keys<'a>,
    pub callers: Vec<Edge<'a>>,
    pub callees: Vec<Edge<'a>>,
    pub lines: Vec<HotLine<'a>>,
    pub instructions: Vec<HotInstruction>,
    #[serde(skip)]
    pub omitted_instructions: usize,
    /// Of each of those lists.
    #[serde(skip)]
    pub omitted: [usize; 3],
    #[serde(skip)]
    pub function: FunctionId,
}

#[derive(Serialize)]
pub(super) struct Edge<'a> {
    pub name: &'a str,
    pub weight: Amount,
    pub calls: Option<Amount>,
    #[serde(flatten)]
    keys: Keys<'a>,
}

#[derive(Serialize)]
pub(super) struct HotLine<'a> {
    pub file: Option<&'a str>,
    pub line: u32,
    #[serde(rename = "self")]
    pub own: Amount,
    pub total: Amount,
    pub source: Option<String>,
}

/// The heaviest of the matching functions, and how many more there are.
pub(super) fn of_heaviest<'a>(
    selection: &'a Selection,
    matches: &Matches,
    pattern: &NamePattern,
    [most_functions, most_rows]: [usize; 2],
) -> (Vec<Peeked<'a>>, usize) {
    let functions = selection.functions();
    let (own, mut totals) = (selection.self_weights(), selection.total_weights());
    totals[NO_STACK as usize] = own[NO_STACK as usize];
    let mut peeked: Vec<Peeked> = (matches.functions(functions).into_iter())
        .map(|function| Peeked {
            name: functions.name(function),
            own: Amount(own[function as usize]),
            total: Amount(totals[function as usize]),
            keys: Keys::of(functions.get(function)),
            function,
            ..Peeked::default()
        })
        .filter(|it| it.total.0 != 0.0 || it.own.0 != 0.0)
        .collect();
    // Whoever types a whole name wants that function first, however light.
    let is_named = |it: &Peeked| functions.get(it.function).name == pattern.as_str();
    keep_heaviest(&mut peeked, usize::MAX, |it| (it.total.0, it.name));
    let omitted = keep_heaviest(&mut peeked, most_functions, |it| (f64::from(is_named(it)), ""));

    let mut positions = vec![None; functions.len()];
    (0..).zip(&peeked).for_each(|(at, it)| positions[it.function as usize] = Some(at));
    add_edges(selection, &positions, &mut peeked);
    add_lines(selection, &positions, &mut peeked);
    for it in &mut peeked {
        it.omitted = [
            keep_heaviest(&mut it.callers, most_rows, |edge| (edge.weight.0, edge.name)),
            keep_heaviest(&mut it.callees, most_rows, |edge| (edge.weight.0, edge.name)),
            keep_heaviest(&mut it.lines, most_rows, |line| (line.total.0, "")),
        ];
    }
    (peeked, omitted)
}

/// As in pprof, a function is not its own caller, and a sample counts once for each pair.
fn add_edges<'a>(selection: &'a Selection, positions: &[Option<usize>], peeked: &mut [Peeked<'a>]) {
    let functions = selection.functions();
    let is_peeked: Vec<bool> =
        functions.by_frame.iter().map(|&it| positions[it as usize].is_some()).collect();
    let weights = selection.graph().edges(|caller, callee| {
        (is_peeked[caller.index()] || is_peeked[callee.index()]).then_some(())?;
        let edge = (functions.of(caller), functions.of(callee));
        (edge.0 != edge.1).then_some(edge)
    });
    let counts = selection.graph().counts();
    let mut by_edge: FxHashMap<_, f64> = FxHashMap::default();
    if let Some(counts) = counts {
        peeked.iter_mut().for_each(|it| it.calls = Some(Amount(0.0)));
        for &(frame, count) in &counts.of_functions {
            let calls =
                positions[functions.of(frame) as usize].and_then(|at| peeked[at].calls.as_mut());
            calls.into_iter().for_each(|calls| calls.0 += count);
        }
        for &(caller, callee, count) in &counts.of_edges {
            *by_edge.entry((functions.of(caller), functions.of(callee))).or_default() += count;
        }
    }
    for ((caller, callee), weight) in weights {
        let calls = by_edge.get(&(caller, callee)).copied().map(Amount);
        let edge = |other| Edge {
            name: functions.name(other),
            weight: Amount(weight),
            calls,
            keys: Keys::of(functions.get(other)),
        };
        positions[caller as usize].into_iter().for_each(|at| peeked[at].callees.push(edge(callee)));
        positions[callee as usize].into_iter().for_each(|at| peeked[at].callers.push(edge(caller)));
    }
}

fn add_lines<'a>(selection: &'a Selection, positions: &[Option<usize>], peeked: &mut [Peeked<'a>]) {
    let (profile, functions) = (selection.weighted.profile, selection.functions());
    let mut lines: IndexSet<(usize, Option<&str>, u32), FxBuildHasher> = IndexSet::default();
    let group_of = |frame| {
        let line = (
            positions[functions.of(frame) as usize]?,
            functions.file_of(frame),
            functions.line_of(frame)?,
        );
        Some(lines.insert_full(line).0 as u32)
    };
    let groups: Vec<Option<u32>> = profile.frames.ids().map(group_of).collect();
    if lines.is_empty() {
        return;
    }
    let weights = super::weigh_groups(selection, &groups, lines.len());
    for ((at, file, line), [own, total]) in lines.into_iter().zip(weights) {
        let line = HotLine { file, line, own: Amount(own), total: Amount(total), source: None };
        peeked[at].lines.extend((total != 0.0).then_some(line));
    }
    peeked.iter_mut().for_each(|it| it.lines.sort_by_key(|hot| hot.line));
}
