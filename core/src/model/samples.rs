//! A thread's samples, or its allocations, as columns.

use rayon::prelude::*;

use super::column::{Column, Columns, select};
use super::table::run_both;
use super::{LabelSetId, StackId, Unit, WeightType};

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

    /// What one sample weighs, if these weights count samples: 1 in the unit `samples`, or the
    /// period of a time whose weights are all whole multiples of it.
    pub fn weight_of_sample(&self) -> Option<f64> {
        if self.kind.unit == Unit::Samples {
            return Some(1.0);
        }
        let period = self.kind.period.as_ref().filter(|_| self.kind.is_run_time())?;
        let each = period.amount * period.unit.factor_to(&self.kind.unit)?;
        let is_multiple = |weight: &f64| (weight / each - (weight / each).round()).abs() < 1e-6;
        self.values.iter().all(is_multiple).then_some(each)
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
///
/// A row that has a time is an instant, or a stretch over which its weight is spread evenly.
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
    // These end after the last row that has a value, and so cost nothing where none has.
    labels: Vec<Option<LabelSetId>>,
    stretches: Vec<f64>,
    idle: Vec<Option<bool>>,
}

references!(Samples { stacks, labels });

impl Default for Samples {
    fn default() -> Self {
        Self::new([WeightType::samples()])
    }
}

impl Samples {
    /// The name of the column of [`Samples::event_delays`].
    pub const EVENT_DELAY: &str = "eventDelay";

    /// No samples yet, with a column for each of these weights.
    pub fn new(kinds: impl IntoIterator<Item = WeightType>) -> Self {
        Self {
            stacks: Vec::new(),
            times: None,
            weights: kinds.into_iter().map(|kind| Weights::new(kind, Vec::new())).collect(),
            cpu: None,
            columns: Columns::new(),
            labels: Vec::new(),
            stretches: Vec::new(),
            idle: Vec::new(),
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

    /// The column of this weight, if there is one.
    pub fn weights_of(&self, kind: &WeightType) -> Option<&Weights> {
        self.weights.iter().find(|weights| weights.kind == *kind)
    }

    /// By row: for how many milliseconds an event had been waiting for the thread; NaN where unknown.
    pub fn event_delays(&self) -> Option<&[f64]> {
        // The first is an older Firefox's name for it.
        ["responsiveness", Self::EVENT_DELAY].iter().find_map(|&name| {
            match self.columns.get(name)? {
                Column::Numbers(delays) => Some(&delays[..]),
                Column::Values(_) => None,
            }
        })
    }

    /// Makes the column at this position the default. The others keep their order.
    pub fn prefer_weights(&mut self, position: usize) {
        self.weights[..=position].rotate_right(1);
    }

    /// The labels of a row; [`Profile::labels`](super::Profile::labels) spells them out.
    pub fn labels(&self, row: usize) -> Option<LabelSetId> {
        self.labels.get(row).copied().flatten()
    }

    /// Gives a row its labels.
    pub fn set_labels(&mut self, row: usize, labels: Option<LabelSetId>) {
        set_sparse(&mut self.labels, row, labels);
    }

    /// Whether any row has labels.
    pub fn has_labels(&self) -> bool {
        self.labels.iter().any(Option::is_some)
    }

    /// For how many milliseconds a row lasts from its time on: 0 for an instant, and negative for a
    /// stretch that ends at its time.
    pub fn stretch(&self, row: usize) -> f64 {
        self.stretches.get(row).copied().unwrap_or(0.0)
    }

    /// Makes a row last so long; see [`Samples::stretch`].
    pub fn set_stretch(&mut self, row: usize, ms: f64) {
        set_sparse(&mut self.stretches, row, ms);
    }

    /// When a row begins and ends, if it has a time.
    pub fn span(&self, row: usize) -> Option<(f64, f64)> {
        let (time, stretch) = (*self.times.as_ref()?.get(row)?, self.stretch(row));
        Some((time + stretch.min(0.0), time + stretch.max(0.0)))
    }

    /// Whether a row's thread was waiting; none where nothing says so, and it counts as busy.
    /// Only a weight that [can be idle](WeightType::can_be_idle) heeds this.
    pub fn idle(&self, row: usize) -> Option<bool> {
        self.idle.get(row).copied().flatten()
    }

    /// Says whether a row's thread was waiting. The runner decides the other rows by their names.
    pub fn set_idle(&mut self, row: usize, is_idle: Option<bool>) {
        set_sparse(&mut self.idle, row, is_idle);
    }

    /// Whether any of its weights can be idle.
    pub fn can_be_idle(&self) -> bool {
        self.weights.iter().any(|weights| weights.kind.can_be_idle())
    }

    /// Whether it has been said of any row that it is idle, or that it is not.
    pub fn has_idle_marks(&self) -> bool {
        self.idle.iter().any(Option::is_some)
    }

    /// A copy with only these rows, in this order.
    #[must_use]
    pub fn subset(&self, rows: &[usize]) -> Self {
        let weights = |it: &Weights| Weights::new(it.kind.clone(), select(&it.values, rows));
        let cpu = |it: &CpuDeltas| CpuDeltas::new(it.unit.clone(), select(&it.values, rows));
        let columns = self.columns.iter().map(|(name, column)| (name.clone(), column.select(rows)));
        let ((stacks, times), (labels, weights)) = run_both(
            rows.len(),
            || (select(&self.stacks, rows), self.times.as_ref().map(|times| select(times, rows))),
            || (select_sparse(&self.labels, rows), self.weights.iter().map(weights).collect()),
        );
        Self {
            stacks,
            times,
            weights,
            cpu: self.cpu.as_ref().map(cpu),
            columns: columns.collect(),
            labels,
            stretches: select_sparse(&self.stretches, rows),
            idle: select_sparse(&self.idle, rows),
        }
    }

    /// Keeps only these rows, in this order.
    pub fn select(&mut self, rows: &[usize]) {
        *self = self.subset(rows);
    }

    /// Leaves only weighted stacks, with their labels and idle marks.
    pub fn forget_times(&mut self) {
        (self.times, self.stretches, self.cpu, self.columns) = Default::default();
    }

    /// Adds the weights of each row to the row that `heirs` gives for it, and keeps only those.
    pub fn join_rows(&mut self, heirs: &[usize]) {
        let kept: Vec<usize> = (0..self.len()).filter(|&row| heirs[row] == row).collect();
        for Weights { values, .. } in &mut self.weights {
            for (row, &heir) in heirs.iter().enumerate().filter(|&(row, &heir)| row != heir) {
                values[heir] += values[row];
            }
        }
        self.select(&kept);
    }

    /// Orders the rows by time. Rows of equal time keep their order.
    pub fn sort_by_time(&mut self) {
        if let Some(times) = self.times.as_ref().filter(|times| !times.is_sorted()) {
            let mut rows: Vec<usize> = (0..times.len()).collect();
            rows.par_sort_by(|&a, &b| times[a].total_cmp(&times[b]));
            self.select(&rows);
        }
    }
}

fn set_sparse<T: Clone + Default + PartialEq>(column: &mut Vec<T>, row: usize, value: T) {
    if row >= column.len() && value != T::default() {
        column.resize(row + 1, T::default());
    }
    if let Some(cell) = column.get_mut(row) {
        *cell = value;
    }
}

fn select_sparse<T: Copy + Default>(column: &[T], rows: &[usize]) -> Vec<T> {
    if column.is_empty() {
        return Vec::new();
    }
    rows.iter().map(|&row| column.get(row).copied().unwrap_or_default()).collect()
}
