//! What the statistics need of one weight in every run of a side, in the same memory for any number of runs.

use profpipe_core::analysis::round_sum;

/// The mean and the variance of some numbers, by Welford's method.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Spread {
    pub runs: f64,
    pub sum: f64,
    running_mean: f64,
    /// Of the distances from the mean.
    pub squares: f64,
}

impl Spread {
    pub(super) fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut spread = Self::default();
        values.into_iter().for_each(|value| spread.add(value));
        spread
    }

    fn add(&mut self, value: f64) {
        let distance = value - self.running_mean;
        self.runs += 1.0;
        self.sum += value;
        self.running_mean += distance / self.runs;
        self.squares += distance * (value - self.running_mean);
    }

    /// With zeros for the runs that it lacks.
    fn padded_to(self, runs: f64) -> Self {
        let of_zeros = self.running_mean.powi(2) * self.runs * (runs - self.runs) / runs;
        Self { runs, running_mean: self.sum / runs, squares: self.squares + of_zeros, ..self }
    }

    fn times(self, factor: f64) -> Self {
        let (sum, running_mean) = (self.sum * factor, self.running_mean * factor);
        Self { sum, running_mean, squares: self.squares * factor * factor, ..self }
    }

    pub(super) fn mean(self) -> f64 {
        round_sum(self.sum / self.runs)
    }

    pub(super) fn variance(self) -> f64 {
        self.squares / (self.runs - 1.0)
    }
}

/// What a function or a pattern weighs in the runs of a side.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Weights {
    pub values: Spread,
    /// Of the weights as counts of samples: Anscombe's roots, less that of zero.
    pub roots: Spread,
    pub has_any: bool,
    pub has_negatives: bool,
}

impl Weights {
    /// Runs without weight need not be added. `sample_size` is 0 where it is not known.
    pub(super) fn add(&mut self, weight: f64, sample_size: f64) {
        if weight == 0.0 {
            return;
        }
        let root = |count: f64| (count + 3.0 / 8.0).sqrt();
        self.values.add(weight);
        if sample_size > 0.0 && weight > 0.0 {
            self.roots.add(root(weight / sample_size) - root(0.0));
        }
        self.has_any = true;
        self.has_negatives |= weight < 0.0;
    }

    /// Once the side has this many runs, and its weights turn out to need this factor.
    pub(super) fn completed(self, runs: usize, factor: f64) -> Self {
        let values = self.values.padded_to(runs as f64).times(factor);
        Self { values, roots: self.roots.padded_to(runs as f64), ..self }
    }
}

#[test]
fn missing_runs_count_as_zeros() {
    let mut weights = Weights::default();
    [2.0, 4.0].into_iter().for_each(|weight| weights.add(weight, 0.0));
    // 20, 40, 0 and 0 lie 5, 25, 15 and 15 from their mean.
    let values = weights.completed(4, 10.0).values;
    assert_eq!((values.mean(), values.squares), (15.0, 1100.0));
}
