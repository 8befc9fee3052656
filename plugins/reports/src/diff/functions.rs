//! The functions of all runs as one list, each with its weights in every run.

use std::borrow::Cow;

use indexmap::IndexSet;
use profpipe_core::analysis::{Function, Matches, NamePattern, round_sum, shown_names};
use profpipe_core::plugin::Context;
use rustc_hash::FxBuildHasher;

use super::sides::{ByRun, Run, Sides};
use crate::diff::pairing::{Build, pair};
use crate::highlights::Highlights;

/// In percent.
const LIGHT_SHARE: f64 = 1.0;

pub(super) struct Paired<'a> {
    sides: &'a Sides<'a>,
    /// As the new side has them, unless they are gone.
    pub all: Vec<Function<'a>>,
    pub names: Vec<Cow<'a, str>>,
    /// Whether each has a name and is the program's own code.
    pub are_telling: Vec<bool>,
    /// For each of a run's functions, its position in `all`.
    positions: ByRun<Vec<usize>>,
    pub own: Vec<ByRun<f64>>,
    pub totals: Vec<ByRun<f64>>,
}

impl<'a> Paired<'a> {
    pub(super) fn new(sides: &'a Sides<'a>, highlights: &Highlights) -> Self {
        let totals = sides.map(|run| run.selection.total_weights());
        // The runs of a side are of one build, so there a function is where it was.
        let [(base, base_is_light, mut in_base), (mut all, is_light, in_new)] =
            [0, 1].map(|side| {
                let (mut known, mut is_light): (IndexSet<&Function, FxBuildHasher>, Vec<bool>) =
                    Default::default();
                let of_run = |(Run { selection, .. }, totals): (&'a Run, &Vec<f64>)| -> Vec<usize> {
                    let position = |(function, &total): (&'a Function, &f64)| {
                        let position = known.insert_full(function).0;
                        is_light.resize(known.len(), true);
                        is_light[position] &= selection.totals.share(total).abs() < LIGHT_SHARE;
                        position
                    };
                    selection.functions().all.iter().zip(totals).map(position).collect()
                };
                let positions: Vec<Vec<usize>> =
                    sides.runs[side].iter().zip(&totals[side]).map(of_run).collect();
                (known.into_iter().cloned().collect::<Vec<Function>>(), is_light, positions)
            });
        let partners = pair(
            Build { functions: &base, is_light: &base_is_light },
            Build { functions: &all, is_light: &is_light },
        );
        let partners: Vec<usize> = (partners.into_iter().zip(base))
            .map(|(partner, function)| {
                all.extend(partner.is_none().then_some(function));
                partner.unwrap_or(all.len() - 1)
            })
            .collect();
        in_base.iter_mut().flatten().for_each(|position| *position = partners[*position]);
        let (names, positions) = (shown_names(&all), [in_base, in_new]);
        let mut are_telling = vec![true; all.len()];
        for (run, positions) in sides.runs.iter().flatten().zip(positions.iter().flatten()) {
            let verdicts = highlights.telling_functions(&run.selection).into_iter();
            verdicts.zip(positions).for_each(|(is_telling, &at)| are_telling[at] &= is_telling);
        }
        let mut paired =
            Self { sides, all, names, are_telling, positions, own: Vec::new(), totals: Vec::new() };
        paired.own = paired.gather(&sides.map(|run| run.selection.self_weights()));
        paired.totals = paired.gather(&totals);
        paired
    }

    /// Each run with its side, its number there, and the positions of its functions.
    pub(super) fn runs(&self) -> impl Iterator<Item = (usize, usize, &'a Run<'a>, &[usize])> {
        (0..2).flat_map(move |side| {
            let runs = self.sides.runs[side].iter().zip(&self.positions[side]).enumerate();
            runs.map(move |(number, (run, positions))| (side, number, run, &positions[..]))
        })
    }

    fn gather(&self, by_function: &ByRun<Vec<f64>>) -> Vec<ByRun<f64>> {
        let mut weights = vec![self.sides.map(|_| 0.0); self.all.len()];
        for (side, number, run, positions) in self.runs() {
            for (&position, weight) in positions.iter().zip(&by_function[side][number]) {
                weights[position][side][number] = round_sum(weight * run.factor);
            }
        }
        weights
    }

    /// The busy weight under a pattern; none if it has no weight in any run, not even idle.
    pub(super) fn watch(&self, pattern: &NamePattern, cx: &mut Context) -> Option<ByRun<f64>> {
        // In the base, another function may start on the line that the diff prints.
        let mut is_meant: Vec<bool> = self.all.iter().map(|it| pattern.places(it)).collect();
        let is_placed = is_meant.contains(&true);
        self.runs().for_each(|(_, _, run, _)| {
            pattern.look_for_name(run.selection.weighted.profile, run.selection.functions())
        });
        let of_run = |(_, _, Run { selection, .. }, _): (_, _, &Run, _)| match is_placed {
            true => Matches::of_frames(vec![false; selection.functions().by_frame.len()]),
            false => selection.matches(pattern),
        };
        let matches: Vec<Matches> = self.runs().map(of_run).collect();
        // A function whose name is spelled in two ways matches by either.
        let mut is_respelled = vec![false; self.all.len()];
        for (_, _, run, positions) in self.runs() {
            let functions = run.selection.functions().all.iter().zip(positions);
            functions.for_each(|(it, &at)| is_respelled[at] |= it.name != self.all[at].name);
        }
        for ((_, _, run, positions), matches) in self.runs().zip(&matches) {
            let matching = matches.functions(run.selection.functions()).into_iter();
            matching
                .map(|it| positions[it as usize])
                .for_each(|at| is_meant[at] |= is_respelled[at]);
        }

        let (mut weights, mut has_weight) = (ByRun::default(), false);
        for ((side, _, Run { selection, factor, .. }, positions), mut matches) in
            self.runs().zip(matches)
        {
            let frames = matches.by_frame.iter_mut().zip(&selection.functions().by_frame);
            frames.for_each(|(is_match, &function)| {
                *is_match |= is_meant[positions[function as usize]]
            });
            let [busy, idle] = selection.weight_under(&matches);
            has_weight |= busy != 0.0 || idle != 0.0;
            weights[side].push(round_sum(busy * factor));
        }
        if has_weight && !is_placed && self.all.iter().any(|it| pattern.is_line_of(it)) {
            cx.warn(format!(
                "`{}` names a line, which may hold other code on each side; watch its function",
                pattern.as_str()
            ));
        }
        has_weight.then_some(weights)
    }
}
