//! The heaviest call paths. Only the significant part of the merged call tree is ever built.

use profpipe_core::analysis::{Function, FunctionId, Selection, round_sum};
use profpipe_core::report::Amount;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Digest;

#[derive(Serialize)]
pub(super) struct CallPath<'a> {
    /// Callers first.
    pub frames: Vec<&'a str>,
    pub busy: Amount,
}

/// The last few frames on the way to a call, each with the weight that entered it.
type Window = Vec<(FunctionId, f64)>;

pub(super) fn heaviest<'a>(selection: &'a Selection, options: &Digest) -> Vec<CallPath<'a>> {
    if selection.weighted.profile.has_call_graph() {
        return Vec::new();
    }
    let mut ends = chain_ends(selection, options, |it| options.highlights.boilerplate.contains(it));
    if ends.is_empty() {
        ends = chain_ends(selection, options, |_| false);
    }
    let named = |(frames, weight): (Vec<FunctionId>, f64)| CallPath {
        frames: frames.into_iter().map(|it| selection.functions().name(it)).collect(),
        busy: Amount(weight),
    };
    let mut paths: Vec<CallPath> = ends.into_iter().map(named).collect();
    paths.sort_by(|a, b| b.busy.0.abs().total_cmp(&a.busy.0.abs()).then(a.frames.cmp(&b.frames)));
    let is_repeated = |path: &CallPath| {
        paths.iter().any(|other| {
            let larger = path.busy.0.abs().max(other.busy.0.abs());
            other.frames.len() > path.frames.len()
                && (path.busy.0 - other.busy.0).abs() * 100.0 <= options.path_tolerance.0 * larger
                && other.frames.windows(path.frames.len()).any(|part| part == path.frames)
        })
    };
    let kept = paths.iter().filter(|path| !is_repeated(path)).take(options.max_paths);
    kept.map(|path| CallPath { frames: path.frames.clone(), busy: path.busy }).collect()
}

/// Where each chain of dominant callees ends, and the heaviest weight that ends so.
fn chain_ends(
    selection: &Selection,
    options: &Digest,
    is_skipped: impl Fn(&Function) -> bool,
) -> FxHashMap<Vec<FunctionId>, f64> {
    let (tree, functions) = (selection.tree(), selection.functions());
    let mut verdicts = vec![None; functions.len()];
    let mut ends: FxHashMap<Vec<FunctionId>, f64> = FxHashMap::default();
    // The flag tells that the last frame has been entered again since.
    let mut pending = vec![(tree.root(), Window::new(), false)];
    while let Some((node, window, has_recursed)) = pending.pop() {
        let mut callees = tree.callees(&node, &functions.by_frame);
        callees
            .retain(|callee| options.path_share.is_reached(callee.total, selection.totals.gross));
        let goes_on = matches!(&callees[..], [only] if options.path_follow.is_reached(only.total, node.total));
        if let Some(&(_, entered)) = window.last().filter(|_| !goes_on) {
            let weight = round_sum(if has_recursed { entered } else { node.total });
            let heaviest = ends.entry(window.iter().map(|&(it, _)| it).collect()).or_default();
            if (weight.abs(), weight) > (heaviest.abs(), *heaviest) {
                *heaviest = weight;
            }
        }
        for callee in callees {
            let (mut window, mut has_recursed) = (window.clone(), has_recursed);
            let function = functions.get(callee.key);
            if !*verdicts[callee.key as usize].get_or_insert_with(|| is_skipped(function)) {
                let is_nameless_too = function.is_unresolved
                    && window.last().is_some_and(|&(it, _)| functions.get(it).is_unresolved);
                let earlier = window.iter().position(|&(it, _)| it == callee.key);
                let earlier = earlier.or(is_nameless_too.then(|| window.len() - 1));
                has_recursed = earlier.is_some();
                window.push((callee.key, callee.total));
                window.truncate(earlier.map_or(usize::MAX, |at| at + 1));
                window.drain(..window.len().saturating_sub(options.path_frames));
            }
            pending.push((callee, window, has_recursed));
        }
    }
    ends
}
