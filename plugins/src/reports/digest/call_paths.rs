//! The heaviest call paths. Only the significant part of the merged call tree is ever built.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Digest;
use crate::reports::amounts::{Amount, settled};
use crate::reports::labels::Label;
use crate::reports::stack_totals::{ROOT, Row};
use crate::reports::subject::{State, Subject};
use crate::reports::wildcards::Wildcards;

#[derive(Serialize)]
pub(super) struct CallPath<'a> {
    /// Callers first.
    pub frames: Vec<&'a str>,
    pub busy: Amount,
}

/// The stacks that read the same once their names are cleaned.
struct Node {
    rows: Vec<Row>,
    weight: f64,
    /// The last few frames on the way here that are not boilerplate.
    frames: Vec<Label>,
}

pub(super) fn heaviest<'a>(subject: &'a Subject, options: &Digest) -> Vec<CallPath<'a>> {
    let mut ends = chain_ends(subject, options, &options.settings.boilerplate);
    if ends.is_empty() {
        ends = chain_ends(subject, options, &Wildcards::default());
    }
    let labels = &subject.activity.labels;
    let named = |(frames, weight): (Vec<Label>, f64)| CallPath {
        frames: frames.into_iter().map(|label| labels.name(label)).collect(),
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
    subject: &Subject,
    options: &Digest,
    boilerplate: &Wildcards,
) -> FxHashMap<Vec<Label>, f64> {
    let (totals, labels) = (subject.totals(State::Busy), &subject.activity.labels);
    let mut is_boilerplate = vec![None; labels.len()];
    let mut ends: FxHashMap<Vec<Label>, f64> = FxHashMap::default();
    let mut pending = vec![Node { rows: vec![ROOT], weight: subject.load.busy, frames: vec![] }];
    while let Some(node) = pending.pop() {
        let mut callees: FxHashMap<Label, (Vec<Row>, f64)> = FxHashMap::default();
        for row in node.rows.iter().flat_map(|&row| totals.children(row)) {
            let (rows, weight) = callees.entry(labels.of(totals.frame(row))).or_default();
            rows.push(row);
            *weight += totals.total(row);
        }
        let start = pending.len();
        for (label, (rows, weight)) in callees {
            if !options.path_share.is_reached(weight, subject.load.gross) {
                continue;
            }
            let mut frames = node.frames.clone();
            let verdict = &mut is_boilerplate[label as usize];
            if !*verdict.get_or_insert_with(|| boilerplate.matches(labels.name(label))) {
                frames.push(label);
                frames.drain(..frames.len().saturating_sub(options.path_frames));
            }
            pending.push(Node { rows, weight: settled(weight), frames });
        }
        let goes_on = matches!(&pending[start..],
            [only] if options.path_follow.is_reached(only.weight, node.weight));
        if !goes_on && !node.frames.is_empty() {
            let heaviest = ends.entry(node.frames).or_default();
            if (node.weight.abs(), node.weight) > (heaviest.abs(), *heaviest) {
                *heaviest = node.weight;
            }
        }
    }
    ends
}
