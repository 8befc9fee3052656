//! How far a change can be trusted: Welch's t-test over runs, or else the error of sampling.

use profpipe_core::analysis::round_sum;
use profpipe_core::report::Amount;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::run::{ByRun, Run};
use super::spread::{Spread, Weights};

/// One minus the confidence.
const ALPHA: f64 = 0.05;
/// How often the advised number of runs should see a change.
const POWER: f64 = 0.8;
pub(super) const MOST_RUNS_ADVISED: usize = 1000;
/// Elapsed times that agree more closely than this do so by chance.
const LEAST_ELAPSED_SPREAD_MS: f64 = 1.0;
/// In percent. One run a side does not show how the elapsed time varies, yet it always does.
pub(super) const ASSUMED_ELAPSED_SPREAD: f64 = 10.0;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Source {
    Runs,
    Sampling,
    Unknown,
}

pub(super) struct Noise {
    pub source: Source,
    /// By side; 0 where it is not known.
    sample_sizes: [f64; 2],
}

/// From the mean of the base's runs to that of the new ones.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Change {
    pub base: Amount,
    pub new: Amount,
    pub change: Amount,
    /// Of the base.
    pub percent: Option<Amount>,
    /// Half the width of the interval around `change`.
    pub margin: Option<Amount>,
    pub within_noise: bool,
    #[serde(skip)]
    p_value: f64,
    /// Of one run of each side, summed.
    #[serde(skip)]
    variance: Option<f64>,
}

/// By side: what one sample weighs, if every run counts its samples.
pub(super) fn sample_sizes(runs: &ByRun<Run>) -> [Option<f64>; 2] {
    let sizes = runs.each_ref().map(|runs| runs.iter().map(Run::sample_size).collect());
    sizes.map(|sizes: Option<Vec<f64>>| Some(Spread::of(sizes?).mean()))
}

impl Noise {
    pub(super) fn new(runs: &ByRun<Run>) -> Self {
        let sizes = sample_sizes(runs);
        let source = match sizes {
            _ if runs.iter().any(|runs| runs.len() > 1) => Source::Runs,
            [Some(_), Some(_)] => Source::Sampling,
            _ => Source::Unknown,
        };
        Self { source, sample_sizes: sizes.map(Option::unwrap_or_default) }
    }

    /// The change of the elapsed time.
    pub(super) fn elapsed_change(&self, ms: [Spread; 2]) -> Change {
        let base = ms[0].mean();
        let (of_runs, variance_is_known) = match self.source {
            Source::Runs => (variances(ms, [LEAST_ELAPSED_SPREAD_MS; 2]), true),
            _ => ([(base * ASSUMED_ELAPSED_SPREAD / 100.0).powi(2); 2], false),
        };
        let mut change = Change::new(ms, Some(of_runs));
        // Advice on the number of runs must not rest on an assumption.
        change.variance.take_if(|_| !variance_is_known);
        change
    }

    /// The change of a function or a pattern. Unlike a total, it may have few samples or none.
    pub(super) fn change_of_part(&self, weights: &[Weights; 2]) -> Change {
        let mut change = self.change(weights.map(|it| it.values));
        if let Some(p_value) = self.p_value_of_counts(weights, change.change.0) {
            change.p_value = change.p_value.min(p_value);
            change.within_noise = change.p_value >= ALPHA;
        }
        change
    }

    /// Counts vary more the larger they are, which hides a large one beside zeros from Welch's
    /// test. Their square roots vary alike (Anscombe), so Student's test can pool both sides.
    fn p_value_of_counts(&self, weights: &[Weights; 2], direction: f64) -> Option<f64> {
        /// Of the root of a Poisson count.
        const LEAST_VARIANCE: f64 = 0.25;
        let size = self.sample_sizes[0].max(self.sample_sizes[1]);
        let are_counts = size > 0.0 && weights.iter().all(|it| !it.has_negatives);
        if self.source != Source::Runs || !are_counts {
            return None;
        }
        let [base, new] = weights.map(|it| it.roots);
        let freedom = base.runs + new.runs - 2.0;
        let variance = ((base.squares + new.squares) / freedom).max(LEAST_VARIANCE);
        let errors =
            (new.mean() - base.mean()) / (variance / base.runs + variance / new.runs).sqrt();
        (errors.is_finite() && errors * direction > 0.0).then(|| 2.0 * tail(freedom, errors.abs()))
    }

    pub(super) fn change(&self, weights: [Spread; 2]) -> Change {
        let of_sampling = |side: usize| self.sample_sizes[side] * weights[side].mean().abs();
        let of_runs = match self.source {
            Source::Runs => Some(variances(weights, self.sample_sizes)),
            Source::Sampling => Some([0, 1].map(of_sampling)),
            Source::Unknown => None,
        };
        Change::new(weights, of_runs)
    }
}

/// Of each side's runs. A single run is taken to vary as the other side's do, and runs that agree
/// more closely than `least` do so by chance.
fn variances(values: [Spread; 2], least: [f64; 2]) -> [f64; 2] {
    [0, 1].map(|side| {
        let runs = values[if values[side].runs > 1.0 { side } else { 1 - side }];
        runs.variance().max(least[side].powi(2))
    })
}

impl Change {
    /// `variances` are those of one run of each side.
    fn new(values: [Spread; 2], variances: Option<[f64; 2]>) -> Self {
        let [base, new] = values.map(Spread::mean);
        let change = round_sum(new - base);
        let counts = values.map(|side| side.runs);
        let [a, b] = [0, 1].map(|side| variances.unwrap_or_default()[side] / counts[side]);
        let freedom = match counts {
            [1.0, 1.0] => f64::INFINITY,
            [1.0, runs] | [runs, 1.0] => runs - 1.0,
            [m, n] => 1.0 / ((a / (a + b)).powi(2) / (m - 1.0) + (b / (a + b)).powi(2) / (n - 1.0)),
        };
        let error = (a + b).sqrt();
        let (margin, p_value) = match variances {
            None => (None, f64::from(change == 0.0)),
            _ if !error.is_finite() || !change.is_finite() => (None, 1.0),
            _ if error == 0.0 => (Some(0.0), f64::from(change == 0.0)),
            _ => (
                Some(quantile(freedom, 1.0 - ALPHA / 2.0) * error),
                2.0 * tail(freedom, change.abs() / error),
            ),
        };
        Self {
            base: Amount(base),
            new: Amount(new),
            change: Amount(change),
            percent: (base != 0.0).then(|| Amount(round_sum(change / base.abs() * 100.0))),
            margin: margin.map(|margin| Amount(round_sum(margin))),
            within_noise: p_value >= ALPHA,
            p_value,
            variance: variances.map(|[base, new]| base + new),
        }
    }

    /// About how many runs a side would show growth by this much of the base, if these do not.
    pub(super) fn runs_needed(&self, percent: f64) -> Option<usize> {
        let wanted = self.base.0.abs() * percent / 100.0;
        self.margin.filter(|margin| margin.0 > wanted && wanted > 0.0)?;
        let variance = self.variance?;
        let suffice = |&runs: &usize| {
            let freedom = (2 * runs - 2) as f64;
            let errors = quantile(freedom, 1.0 - ALPHA / 2.0) + quantile(freedom, POWER);
            errors * (variance / runs as f64).sqrt() <= wanted
        };
        Some((2..MOST_RUNS_ADVISED).find(suffice).unwrap_or(MOST_RUNS_ADVISED))
    }
}

/// Holm's method: of all these changes together, noise passes for one at most one time in twenty.
pub(super) fn correct<'c>(changes: impl Iterator<Item = &'c mut Change>) {
    let mut changes: Vec<&mut Change> = changes.collect();
    changes.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    let (count, mut is_noise) = (changes.len(), false);
    for (rank, change) in changes.into_iter().enumerate() {
        is_noise |= change.p_value * (count - rank) as f64 >= ALPHA;
        change.within_noise = is_noise;
    }
}

fn student(freedom: f64) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| freedom.is_finite())
}

fn quantile(freedom: f64, chance: f64) -> f64 {
    student(freedom)
        .map_or_else(|| Normal::standard().inverse_cdf(chance), |t| t.inverse_cdf(chance))
}

fn tail(freedom: f64, errors: f64) -> f64 {
    student(freedom).map_or_else(|| Normal::standard().sf(errors), |t| t.sf(errors))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(source: Source, size: f64, base: &[f64], new: &[f64]) -> Change {
        Noise { source, sample_sizes: [size; 2] }
            .change([base, new].map(|it| Spread::of(it.to_vec())))
    }

    /// Variances of 2.5 each give an error of 1 with 8 degrees of freedom; tables have t = 2.306.
    #[test]
    fn the_interval_over_runs_is_students() {
        let base = [98.0, 99.0, 100.0, 101.0, 102.0];
        let [within, beyond] =
            [2.3, 2.31].map(|by| change(Source::Runs, 0.0, &base, &base.map(|it| it + by)));
        assert!((within.margin.unwrap().0 - 2.306).abs() < 1e-3);
        assert!(within.within_noise && !beyond.within_noise);
        // (1.99 + 0.85)² × 5 / 1² is 40.2.
        assert_eq!([1.0, 2.4].map(|percent| within.runs_needed(percent)), [Some(41), None]);
    }

    #[test]
    fn counts_have_poissons_error() {
        let counted = change(Source::Sampling, 2.0, &[400.0], &[850.0]);
        assert!((counted.margin.unwrap().0 - 1.96 * 50.0).abs() < 0.01);
        assert!(change(Source::Runs, 1.0, &[0.0; 5], &[1.0; 5]).within_noise);
    }

    #[test]
    fn holm_stops_at_the_first_that_fails() {
        let any = change(Source::Unknown, 0.0, &[1.0], &[2.0]);
        let mut changes = [0.04, 0.016, 0.03].map(|p_value| Change { p_value, ..any });
        correct(changes.iter_mut());
        assert_eq!(changes.map(|it| it.within_noise), [true, false, true]);
    }
}
