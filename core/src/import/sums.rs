//! Adds up the weights of what recurs, so that memory follows the stacks and not the file.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::model::{Samples, StackId, WeightType};

/// Several weights for each key, which is as a rule a stack.
pub struct Sums<K = Option<StackId>>(IndexMap<K, Vec<f64>, FxBuildHasher>);

impl<K> Default for Sums<K> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<K: Hash + Eq> Sums<K> {
    /// Adds these to a key's first weights.
    #[inline]
    pub fn add(&mut self, key: K, weights: &[f64]) {
        self.add_from(key, 0, weights);
    }

    /// Adds these to its weights from this column on.
    #[inline]
    pub fn add_from(&mut self, key: K, column: usize, weights: &[f64]) {
        let sums = self.0.entry(key).or_default();
        sums.resize(sums.len().max(column + weights.len()), 0.0);
        sums[column..].iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
    }

    /// In the order of their first mention. A key's weights end with the last that it was given.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &[f64])> {
        self.0.iter().map(|(key, sums)| (key, &sums[..]))
    }

    /// One row for each key that weighs anything.
    pub fn into_samples_by(
        self,
        kinds: &[WeightType],
        mut stack_of: impl FnMut(K) -> Option<StackId>,
    ) -> Samples {
        let mut samples = Samples::new(kinds.iter().cloned());
        for (key, mut sums) in self.0 {
            sums.resize(kinds.len(), 0.0);
            if sums.iter().any(|&sum| sum != 0.0) {
                samples.push(stack_of(key), None, &sums);
            }
        }
        samples
    }
}

impl Sums {
    /// One row for each stack that weighs anything.
    pub fn into_samples(self, kinds: &[WeightType]) -> Samples {
        self.into_samples_by(kinds, |stack| stack)
    }
}
