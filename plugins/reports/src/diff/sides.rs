//! The runs of each side, once all have been taken in.

use std::path::Path;

use profpipe_core::analysis::{Selection, Totals, round_sum};
use profpipe_core::model::{Caveat, Unit, WeightType};

use super::run::{ByRun, Run};
use super::spread::{Spread, Weights};

/// The calls of one run, or those of a side's later runs together.
pub(super) struct Part<'a> {
    pub side: usize,
    pub selection: Selection<'a>,
    /// From its weights to those that are compared.
    pub factor: f64,
    pub runs: usize,
}

pub(super) struct Sides<'a> {
    pub runs: ByRun<Run<'a>>,
    /// Those of the base, and then those of the new side. Each side begins with its first run.
    pub parts: Vec<Part<'a>>,
    /// By side: from the weights as they were gathered to those that are compared.
    pub corrections: [f64; 2],
    /// By side: what shares are of, summed over its runs.
    pub gross: [f64; 2],
    pub caveats: [Vec<Caveat>; 2],
    /// What both measure; none if they have nothing in common.
    pub weight: Option<WeightType>,
    pub compares_totals: bool,
    /// Names a run that may have ended early, so that its total says nothing.
    pub unfinished: Option<String>,
}

impl<'a> Sides<'a> {
    pub(super) fn first(&self, side: usize) -> &Selection<'a> {
        &self.parts[self.parts.partition_point(|part| part.side < side)].selection
    }

    /// Gathered weights as they are compared, and in every run.
    pub(super) fn completed(&self, weights: [Weights; 2]) -> [Weights; 2] {
        [0, 1].map(|side| weights[side].completed(self.runs[side].len(), self.corrections[side]))
    }

    /// Why only shares can be compared.
    pub(super) fn obstacle(&self) -> Option<String> {
        let [a, b] = self.runs.each_ref().map(|runs| &runs[0].kind);
        match self.weight {
            _ if self.compares_totals => None,
            _ if self.unfinished.is_some() => self.unfinished.clone(),
            Some(_) => Some(format!(
                "the units differ ({} and {}), and the length of a sample is not known",
                a.unit, b.unit
            )),
            None => Some(format!("the profiles have no weight in common ({a} and {b})")),
        }
    }

    /// One total of each run, as it is compared.
    pub(super) fn weigh(&self, total: fn(Totals) -> f64) -> ByRun<f64> {
        let weigh = |run: &Run| round_sum(total(run.totals) * run.factor);
        self.runs.each_ref().map(|runs| runs.iter().map(weigh).collect())
    }

    /// In milliseconds, if every run has it.
    pub(super) fn elapsed(&self) -> Option<[Spread; 2]> {
        let of_side = |side: usize| -> Option<Vec<f64>> {
            self.runs[side].iter().map(|run| run.elapsed_ms).collect()
        };
        Some([of_side(0)?, of_side(1)?].map(Spread::of))
    }

    /// Whether a side's samples differ in length by enough to show in its figures.
    pub(super) fn has_mixed_rates(&self) -> bool {
        let counts = |run: &&Run| run.kind.unit == Unit::Samples;
        self.runs.iter().any(|runs| {
            let lengths = runs.iter().filter(counts).filter_map(|it| it.kind.milliseconds_each());
            lengths.clone().fold(0.0, f64::max) > lengths.fold(f64::INFINITY, f64::min) * 1.01
        })
    }

    /// The runs that weigh over twice as much as their side's middle one, or under half.
    pub(super) fn outliers(&self) -> Vec<String> {
        let of_side = |(runs, weights): (&Vec<Run>, Vec<f64>)| {
            let mut sorted = weights.clone();
            sorted.sort_by(f64::total_cmp);
            let middle = sorted[sorted.len() / 2];
            let far = runs
                .iter()
                .zip(weights)
                .filter(|(_, it)| runs.len() > 2 && (*it > 2.0 * middle || *it < middle / 2.0));
            Vec::from_iter(far.map(|(run, _)| run.name.to_string()))
        };
        self.runs.iter().zip(self.weigh(|it| it.gross)).flat_map(of_side).collect()
    }

    /// The file of a single run, or else the folder of all.
    pub(super) fn name(&self, side: usize) -> String {
        fn folder<'a>(run: &Run<'a>, levels_up: usize) -> Option<&'a Path> {
            Path::new(run.name).ancestors().nth(levels_up).filter(|&it| run.is_file && it != "")
        }
        let runs = &self.runs[side];
        let shared_folder = |levels_up: usize| {
            let first = folder(&runs[0], levels_up);
            first.filter(|_| runs.iter().all(|run| folder(run, levels_up) == first))
        };
        match (runs.len() - 1, shared_folder(1).or_else(|| shared_folder(2))) {
            (0, _) => runs[0].name.to_string(),
            (_, Some(folder)) => folder.display().to_string(),
            (more, None) => format!("{} and {more} more", runs[0].name),
        }
    }
}
