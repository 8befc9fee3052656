//! The weight under each watched pattern. The runs that are held settle what a pattern means.

use profpipe_core::analysis::{Matches, NamePattern, Selection, round_sum};
use profpipe_core::{Error, Result};

use super::functions::{Pairing, SideFunctions};
use super::run::{ByRun, each};
use super::spread::Weights;

pub(super) struct Watch<'a> {
    pub pattern: &'a NamePattern,
    /// Whether it is a function's name and place. In the base, another may start on that line.
    pub is_placed: bool,
    /// By side and its function: whether it counts, whatever the pattern matches there.
    are_meant: [Vec<bool>; 2],
    /// The busy ones, by side.
    pub weights: [Weights; 2],
    /// In any run, even if it is idle.
    pub has_weight: bool,
}

impl<'a> Watch<'a> {
    pub(super) fn all(
        patterns: impl Iterator<Item = &'a NamePattern>,
        functions: &[SideFunctions; 2],
        held: &ByRun<Selection>,
    ) -> Vec<Self> {
        let pairing = std::cell::LazyCell::new(|| Pairing::new(functions));
        patterns.map(|pattern| Self::new(pattern, &pairing, functions, held)).collect()
    }

    fn new(
        pattern: &'a NamePattern,
        Pairing { all, positions }: &Pairing,
        functions: &[SideFunctions; 2],
        held: &ByRun<Selection>,
    ) -> Self {
        let mut is_meant: Vec<bool> = all.iter().map(|it| pattern.places(it)).collect();
        let is_placed = is_meant.contains(&true);
        each(held).for_each(|(_, it)| pattern.look_for_name(it.weighted.profile, it.functions()));
        // A function whose name is spelled in two ways matches by either.
        let mut is_respelled = vec![false; all.len()];
        for (functions, positions) in functions.iter().zip(positions) {
            let functions = functions.all().zip(positions);
            functions.for_each(|(it, &at)| is_respelled[at] |= it.name != all[at].name);
        }
        let needs_matching = !is_placed && is_respelled.contains(&true);
        for (side, selection) in each(held).filter(|_| needs_matching) {
            let matching = selection.matches(pattern).functions(selection.functions());
            let known = |id| functions[side].position(selection.functions().get(id));
            for at in matching.into_iter().filter_map(known).map(|at| positions[side][at]) {
                is_meant[at] |= is_respelled[at];
            }
        }
        let are_meant =
            positions.each_ref().map(|all| all.iter().map(|&at| is_meant[at]).collect());
        Self { pattern, is_placed, are_meant, weights: Default::default(), has_weight: false }
    }

    pub(super) fn add(
        &mut self,
        side: usize,
        selection: &Selection,
        known: &SideFunctions,
        factor: f64,
        sample_size: f64,
    ) -> Result<()> {
        let (functions, was_ambiguous) = (selection.functions(), self.pattern.is_ambiguous());
        let mut matches = match self.is_placed {
            true => Matches::of_frames(vec![false; functions.by_frame.len()]),
            false => selection.matches(self.pattern),
        };
        if was_ambiguous && !self.pattern.is_ambiguous() && self.has_weight {
            let cause = format!(
                "the watched `{}` is a function's name here, but an expression in the runs before; \
                 write it as one between ^ and $",
                self.pattern.as_str()
            );
            return Err(Error::new(cause).at(selection.weighted.profile.input_name()));
        }
        let is_meant =
            |it| known.position(it).and_then(|at| self.are_meant[side].get(at)) == Some(&true);
        let are_meant = functions.spread(&Vec::from_iter(functions.all.iter().map(is_meant)));
        matches.by_frame.iter_mut().zip(are_meant).for_each(|(is_match, also)| *is_match |= also);

        let [busy, idle] = selection.weight_under(&matches);
        self.has_weight |= busy != 0.0 || idle != 0.0;
        self.weights[side].add(round_sum(busy * factor), sample_size);
        Ok(())
    }
}
