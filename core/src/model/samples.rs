//! A thread's samples, or its allocations, as columns.

use super::column::{Columns, select};
use super::{StackId, Unit, WeightType};

/// One weight for each sample: signed, and perhaps fractional.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weights {
    /// What they measure.
    pub kind: WeightType,
    /// The weights.
    pub values: Vec<f64>,
}

impl Weights {
    /// A column of this type.
    pub fn new(kind: WeightType, values: Vec<f64>) -> Self {
        Self { kind, values }
    }
}

/// The CPU time that a thread used between each sample and the one before it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CpuDeltas {
    /// A unit of time, or the recorder's name for its cycles.
    pub unit: Unit,
    /// The amounts, with NaN where one is unknown.
    pub values: Vec<f64>,
}

impl CpuDeltas {
    /// A column in this unit.
    pub fn new(unit: Unit, values: Vec<f64>) -> Self {
        Self { unit, values }
    }
}

/// Weighted stacks. All columns are equally long. A count of N is one row of weight N.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// The stack of each sample, where it has one.
    pub stacks: Vec<Option<StackId>>,
    /// The time of each sample; absent in an aggregated profile.
    pub times: Option<Vec<f64>>,
    /// One or more columns of weights, the default first.
    pub weights: Vec<Weights>,
    /// CPU use, where it was recorded.
    pub cpu: Option<CpuDeltas>,
    /// Whatever else was recorded with each sample.
    pub columns: Columns,
}

references!(Samples { stacks });

impl Default for Samples {
    fn default() -> Self {
        Self::new([WeightType::samples()])
    }
}

impl Samples {
    /// No samples yet, with a column for each of these weights.
    pub fn new(kinds: impl IntoIterator<Item = WeightType>) -> Self {
        Self {
            stacks: Vec::new(),
            times: None,
            weights: kinds.into_iter().map(|kind| Weights::new(kind, Vec::new())).collect(),
            cpu: None,
            columns: Columns::new(),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.stacks.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.stacks.is_empty()
    }

    /// Adds a sample, with one weight for each column. Either all samples have a time or none.
    pub fn push(&mut self, stack: Option<StackId>, time: Option<f64>, weights: &[f64]) {
        self.stacks.push(stack);
        if let Some(time) = time {
            self.times.get_or_insert_default().push(time);
        }
        for (column, &weight) in self.weights.iter_mut().zip(weights) {
            column.values.push(weight);
        }
    }

    /// Keeps only these rows, in this order.
    pub fn select(&mut self, rows: &[usize]) {
        self.stacks = select(&self.stacks, rows);
        let weights = self.weights.iter_mut().map(|weights| &mut weights.values);
        let cpu = self.cpu.as_mut().map(|cpu| &mut cpu.values);
        for numbers in weights.chain(cpu).chain(&mut self.times) {
            *numbers = select(numbers, rows);
        }
        for column in self.columns.values_mut() {
            *column = column.select(rows);
        }
    }

    /// Orders the rows by time. Rows of equal time keep their order.
    pub fn sort_by_time(&mut self) {
        if let Some(times) = self.times.as_ref().filter(|times| !times.is_sorted()) {
            let mut rows: Vec<usize> = (0..times.len()).collect();
            rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
            self.select(&rows);
        }
    }
}
