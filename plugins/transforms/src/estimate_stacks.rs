//! Makes stacks of a call graph, by taking a function to do the same whoever calls it.

use profpipe_core::analysis::{GraphFunction, RecordedGraph};
use profpipe_core::import::Sums;
use profpipe_core::model::{Builder, CaveatKind, Profile, StackId, WeightType};
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::{Result, register_outside_tests};
use serde::Deserialize;

/// The number of paths can double with each level, so lighter ones are not followed. Of all weight.
const LIGHTEST_PATH: f64 = 1e-4;

register_outside_tests! {
    Plugin::transform::<EstimateStacks>("estimate-stacks", "Guess the stacks of a call graph; self weights stay exact")
        .takes_call_graphs()
        .changes_stacks()
}

#[derive(Deserialize)]
struct EstimateStacks {}

impl Transform for EstimateStacks {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        if !profile.has_call_graph() {
            return Ok(());
        }
        let all_kinds = Vec::from_iter(profile.weight_types().into_iter().cloned());
        // By weight: all of it, and that whose path is a guess.
        let mut shares = vec![[0.0; 2]; all_kinds.len()];
        let mut builder = Builder::resume(std::mem::take(profile));
        for id in builder.profile.threads.ids() {
            let thread = &builder.profile.threads[id];
            let tables = thread
                .tables
                .iter()
                .filter(|table| !table.is_empty() && thread.call_graph.is_some());
            let mut kinds =
                Vec::from_iter(tables.flat_map(|table| &table.weights).map(|it| it.kind.clone()));
            // They would be spread over the paths as if they were a cost.
            kinds.retain(|kind| *kind != WeightType::calls());
            let mut sums: Sums = Sums::default();
            for (column, kind) in kinds.iter().enumerate() {
                let graph = RecordedGraph::new(&builder.profile, [id].into_iter(), kind);
                let [all, guessed] = estimate(&graph.functions, &mut builder, |stack, weight| {
                    sums.add_from(Some(stack), column, &[weight])
                });
                let known = all_kinds.iter().zip(&mut shares).filter(|(other, _)| *other == kind);
                known.for_each(|(_, share)| *share = [share[0] + all, share[1] + guessed]);
            }
            let thread = &mut builder.profile.threads[id];
            if thread.call_graph.take().is_some() && !kinds.is_empty() {
                let mut samples = sums.into_samples(&kinds);
                (0..samples.len())
                    .for_each(|row| samples.set_idle(row, samples.can_be_idle().then_some(false)));
                thread.tables = vec![samples];
            }
        }
        *profile = builder.finish();
        profile.drop_unused();

        let share = shares.iter().map(|[all, guessed]| guessed / all).fold(0.0, f64::max);
        let percent = ((share * 1000.0 - 1e-6).ceil() / 10.0).clamp(0.0, 100.0) + 0.0;
        let text = format!(
            "the stacks are estimated from a call graph: for {percent}% of the weight, the path is a guess"
        );
        cx.summarize(&text);
        cx.add_caveat(CaveatKind::Estimate, text);
        Ok(())
    }
}

/// A way to a function: its callers, and the share of its weight that came by them.
type Path = (Option<StackId>, f64);

/// Returns all weight, and that whose path is a guess.
fn estimate(
    functions: &[GraphFunction],
    builder: &mut Builder,
    mut add: impl FnMut(StackId, f64),
) -> [f64; 2] {
    let own = |function: &GraphFunction| function.own.iter().map(|it| it.1).sum::<f64>();
    let all: f64 = functions.iter().map(own).sum();
    let are_certain = certainties(functions);
    let mut paths: Vec<Vec<Path>> = vec![Vec::new(); functions.len()];
    // By function: its heaviest call so far, and the callers on the heaviest way to that.
    let mut heaviest = Vec::from_iter(functions.iter().map(|it| (it.as_root, None)));
    let mut guessed = 0.0;
    for (at, function) in functions.iter().enumerate() {
        let mut ways = std::mem::take(&mut paths[at]);
        let as_root = if function.inflow > 0.0 { function.as_root / function.inflow } else { 1.0 };
        ways.extend((as_root > 0.0).then_some((None, as_root)));
        for call in function.calls.iter().filter(|call| call.callee > at && call.weight > 0.0) {
            let callee = &functions[call.callee];
            for &(callers, share) in &ways {
                let share = share * call.weight / callee.inflow;
                if share * callee.total >= all.abs() * LIGHTEST_PATH && all != 0.0 {
                    paths[call.callee].push((Some(builder.stack(callers, call.frame)), share));
                }
            }
            if call.weight > heaviest[call.callee].0 {
                heaviest[call.callee] =
                    (call.weight, Some(builder.stack(heaviest[at].1, call.frame)));
            }
        }
        let unfollowed = (1.0 - ways.iter().map(|it| it.1).sum::<f64>()).max(0.0);
        ways.push((heaviest[at].1, unfollowed));
        guessed += own(function)
            * match are_certain[at] {
                Certainty::OnePath => 0.0,
                Certainty::Leaf => unfollowed,
                Certainty::None => 1.0,
            };
        spread(function, &ways, builder, &mut add);
    }
    [all, guessed]
}

#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    OnePath,
    /// It calls nothing, and each of its callers has one path. So its calls say how its weight divides.
    Leaf,
    None,
}

fn certainties(functions: &[GraphFunction]) -> Vec<Certainty> {
    let mut callers: Vec<Vec<usize>> = vec![Vec::new(); functions.len()];
    for (at, function) in functions.iter().enumerate() {
        function.calls.iter().for_each(|call| callers[call.callee].push(at));
    }
    let mut verdicts = Vec::with_capacity(functions.len());
    for (function, mut callers) in functions.iter().zip(callers) {
        callers.dedup();
        // A caller that comes later closes a cycle.
        let are_known = callers.iter().all(|&at| verdicts.get(at) == Some(&Certainty::OnePath));
        verdicts.push(match callers.len() + usize::from(function.as_root > 0.0) {
            ..=1 if are_known => Certainty::OnePath,
            _ if are_known && function.calls.is_empty() => Certainty::Leaf,
            _ => Certainty::None,
        });
    }
    verdicts
}

/// Deals a function's lines out to its paths in turn, so that each line keeps its weight, each path
/// gets its share, and whole numbers stay whole.
fn spread(
    function: &GraphFunction,
    ways: &[Path],
    builder: &mut Builder,
    add: &mut impl FnMut(StackId, f64),
) {
    let own: f64 = function.own.iter().map(|it| it.1).sum();
    let is_whole = function.own.iter().all(|it| it.1.fract() == 0.0);
    let mut until = 0.0;
    let mut rooms = ways.iter().map(|&(callers, share)| {
        let bounds =
            [until, until + share].map(|it| if is_whole { (it * own).round() } else { it * own });
        until += share;
        (callers, bounds[1] - bounds[0])
    });
    let (mut callers, mut room) = rooms.next().unwrap_or_default();
    for &(frame, mut left) in &function.own {
        while left > room.max(0.0) + if is_whole { 0.0 } else { own.abs() * 1e-9 }
            && let Some(next) = rooms.next()
        {
            if room > 0.0 {
                add(builder.stack(callers, frame), room);
                left -= room;
            }
            (callers, room) = next;
        }
        add(builder.stack(callers, frame), left);
        room -= left;
    }
}
