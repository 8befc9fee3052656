//! The functions that explain a change of the total.

use profpipe_core::report::{Keys, keep_heaviest};
use serde::Serialize;

use super::Diff;
use super::functions::Paired;
use super::noise::{Change, Noise, correct};
use super::shares::Shares;
use super::sides::{Part, Sides};
use super::spread::Weights;
use crate::chains::{CANDIDATES_PER_ROW, Candidate, Nesting};

/// Changes within noise are shown only so as to tell how large that is.
const NOISY_ROWS: usize = 3;

#[derive(Clone, Copy, Serialize)]
pub(super) struct Changed<'a> {
    pub name: &'a str,
    #[serde(flatten)]
    pub weight: Change,
    pub shares: Shares,
    #[serde(flatten)]
    keys: Keys<'a>,
    #[serde(skip)]
    is_telling: bool,
    #[serde(skip)]
    pub position: usize,
}

#[derive(Default, Serialize)]
pub(super) struct Changes<'a> {
    #[serde(rename = "self")]
    pub own: Vec<Changed<'a>>,
    pub total: Vec<Changed<'a>>,
    pub new: Vec<Changed<'a>>,
    pub gone: Vec<Changed<'a>>,
    /// By function: whether its self weight and its total changed beyond noise, if that was tested.
    #[serde(skip)]
    pub are_real: Vec<[Option<bool>; 2]>,
}

impl<'a> Changes<'a> {
    pub(super) fn new(sides: &Sides, paired: &'a Paired, noise: &Noise, options: &Diff) -> Self {
        let tested =
            |weights: &[[Weights; 2]], is_wanted: &dyn Fn(usize) -> bool| -> Vec<Changed> {
                let row = |(position, weights): (usize, &[Weights; 2])| {
                    let shares = Some(Shares::new(sides, weights))
                        .filter(|it| it.reach(options) && is_wanted(position))?;
                    Some(Changed {
                        name: &paired.names[position],
                        weight: noise.change_of_part(weights),
                        shares,
                        keys: Keys::of(&paired.all[position]),
                        is_telling: paired.are_telling[position],
                        position,
                    })
                };
                weights.iter().enumerate().filter_map(row).collect()
            };
        let mut own = tested(&paired.own, &|_| true);
        let mut total =
            tested(&paired.totals, &|at| !options.highlights.boilerplate.contains(&paired.all[at]));
        // A leaf's total is its self weight, and so no further test.
        let is_leaf = |it: &Changed| paired.own[it.position] == paired.totals[it.position];
        total.retain(|it| !is_leaf(it));
        correct(own.iter_mut().chain(&mut total).map(|it| &mut it.weight));
        let mut are_real = vec![[None; 2]; paired.all.len()];
        for it in &own {
            let is_real = Some(!it.weight.within_noise);
            are_real[it.position] = [is_real, is_real.filter(|_| is_leaf(it))];
        }
        total.iter().for_each(|it| are_real[it.position][1] = Some(!it.weight.within_noise));

        let most = options.max_changes;
        let absent_from = |side: usize| {
            let all = own
                .iter()
                .filter(|it| is_leaf(it))
                .chain(&total)
                .filter(|it| !it.weight.within_noise);
            let is_absent = |it: &&Changed| !paired.totals[it.position][side].has_any;
            largest(all.filter(is_absent).copied().collect(), most)
        };
        let (new, gone) = (absent_from(0), absent_from(1));
        total.retain(|it| it.weight.change.0 != 0.0);
        let (mut real, mut noisy): (Vec<_>, Vec<_>) =
            total.into_iter().partition(|it| !it.weight.within_noise);
        for (rows, most) in [(&mut real, most), (&mut noisy, NOISY_ROWS)] {
            let candidates = most.saturating_mul(CANDIDATES_PER_ROW);
            keep_heaviest(rows, candidates, |it| (it.weight.change.0, it.name));
            keep_explaining(rows, sides, paired);
        }
        let total = [real, noisy].concat();
        Self { own: largest(own, most), total: largest(total, most), new, gone, are_real }
    }

    /// The innermost function that accounts for most of a change in this direction, if possible
    /// one of the program's own.
    pub(super) fn cause(&self, change: f64) -> Option<&Changed<'a>> {
        let is_most = |it: &&Changed| !it.weight.within_noise && it.weight.change.0 / change > 0.5;
        let causes = self.own.iter().filter(is_most).chain(self.total.iter().rev().filter(is_most));
        causes.min_by_key(|it| !it.is_telling)
    }
}

/// Those beyond noise first.
fn largest(mut rows: Vec<Changed>, most: usize) -> Vec<Changed> {
    rows.retain(|it| it.weight.change.0 != 0.0);
    keep_heaviest(&mut rows, usize::MAX, |it| (it.weight.change.0, it.name));
    let (real, noisy): (Vec<_>, Vec<_>) = rows.into_iter().partition(|it| !it.weight.within_noise);
    real.into_iter().chain(noisy.into_iter().take(NOISY_ROWS)).take(most).collect()
}

/// One for each chain of callers that have the same change.
fn keep_explaining(rows: &mut Vec<Changed>, sides: &Sides, paired: &Paired) {
    let mut among_rows = vec![None; paired.all.len()];
    (0..).zip(&*rows).for_each(|(row, it)| among_rows[it.position] = Some(row));
    let mut nesting = Nesting::new(rows.len());
    let parts = sides.parts.iter().zip(&paired.positions).filter(|_| rows.len() > 1);
    for (Part { side, selection, factor, .. }, positions) in parts {
        let by_function = Vec::from_iter(positions.iter().map(|&at| among_rows[at]));
        let factor = [-factor, *factor][*side] / sides.runs[*side].len() as f64;
        nesting.add(selection, &by_function, factor);
    }
    nesting.thin_out(rows, |it| {
        let [base, new] = &paired.own[it.position];
        Candidate {
            total: it.weight.change.0,
            own: new.values.mean() - base.values.mean(),
            is_telling: it.is_telling,
        }
    });
}
