//! Adds up the weights of what recurs, so that memory follows the stacks and not the file.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::model::{Samples, StackId, WeightType};

/// Several weights for each key, which is as a rule a stack.
pub struct Sums<K = Option<StackId>> {
    /// How many weights each key has been given.
    lengths: IndexMap<K, u32, FxBuildHasher>,
    /// `width` for each key, in their order.
    weights: Vec<f64>,
    width: usize,
    /// The position of the last key, which often comes again at once.
    recent: usize,
}

impl<K> Default for Sums<K> {
    fn default() -> Self {
        Self { lengths: IndexMap::default(), weights: Vec::new(), width: 1, recent: 0 }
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
        let end = column + weights.len();
        self.widen(end);
        if self.lengths.get_index(self.recent).is_none_or(|(recent, _)| *recent != key) {
            let entry = self.lengths.entry(key);
            self.recent = entry.index();
            entry.or_default();
            self.weights.resize(self.lengths.len() * self.width, 0.0);
        }
        let length = &mut self.lengths[self.recent];
        *length = (*length).max(end as u32);
        let sums = self.weights[self.recent * self.width + column..].iter_mut();
        sums.zip(weights).for_each(|(sum, weight)| *sum += weight);
    }

    #[inline]
    fn widen(&mut self, width: usize) {
        if width > self.width {
            let padding = std::iter::repeat_n(&0.0, width - self.width);
            let rows = self.weights.chunks(self.width);
            self.weights =
                rows.flat_map(|row| row.iter().chain(padding.clone())).copied().collect();
            self.width = width;
        }
    }

    /// In the order of their first mention. A key's weights end with the last that it was given.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &[f64])> {
        let rows = self.lengths.iter().zip(self.weights.chunks(self.width));
        rows.map(|((key, &length), sums)| (key, &sums[..length as usize]))
    }

    /// One row for each key that weighs anything.
    pub(super) fn into_samples_by(
        mut self,
        kinds: &[WeightType],
        mut stack_of: impl FnMut(K) -> Option<StackId>,
    ) -> Samples {
        self.widen(kinds.len());
        let mut samples = Samples::new(kinds.iter().cloned());
        for (key, sums) in self.lengths.into_keys().zip(self.weights.chunks(self.width)) {
            if sums[..kinds.len()].iter().any(|&sum| sum != 0.0) {
                samples.push(stack_of(key), None, sums);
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
