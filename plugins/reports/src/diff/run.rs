//! What is kept of every run, once its profile has been let go.

use std::rc::Rc;

use profpipe_core::analysis::{Selection, Totals, WeightedProfile};
use profpipe_core::model::{Quantity, Unit, WeightType};
use typed_arena::Arena;

/// Something for each run of the base, and for each of the new side.
pub(super) type ByRun<T> = [Vec<T>; 2];

/// Each with its side.
pub(super) fn each<T>(by_run: &ByRun<T>) -> impl Iterator<Item = (usize, &T)> {
    (0..2).flat_map(|side| by_run[side].iter().map(move |it| (side, it)))
}

pub(super) struct Run<'a> {
    /// From an arena: thousands of small allocations that outlive their profiles would fragment the heap.
    pub name: &'a str,
    /// Whether the name is the path of its file.
    pub is_file: bool,
    pub kind: Rc<WeightType>,
    pub totals: Totals,
    pub duration_ms: Option<f64>,
    pub elapsed_ms: Option<f64>,
    /// In its own weights.
    own_sample_size: Option<f64>,
    /// From its own weights to those that are compared.
    pub factor: f64,
    /// From its own unit to that of its side's first run.
    pub within_side: f64,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        selection: &Selection,
        previous: Option<&Self>,
        texts: &'a Arena<u8>,
    ) -> Self {
        let WeightedProfile { profile, weight, .. } = &selection.weighted;
        let shared = previous.map(|it| &it.kind).filter(|kind| kind.is_exactly(&weight.kind));
        let provenance = &profile.meta.provenance;
        Self {
            name: texts.alloc_str(&provenance.name()),
            is_file: provenance.path().is_some() && provenance.title.is_none(),
            kind: shared.cloned().unwrap_or_else(|| weight.kind.clone().into()),
            totals: selection.totals,
            duration_ms: profile.duration(),
            elapsed_ms: profile.meta.outcome.elapsed_ms.filter(|&ms| ms > 0.0),
            own_sample_size: sample_size(selection),
            factor: 1.0,
            within_side: 1.0,
        }
    }

    /// What one sample weighs, as it is compared; none where the profile does not count its samples.
    pub(super) fn sample_size(&self) -> Option<f64> {
        self.own_sample_size.map(|size| size * self.factor)
    }
}

/// A large sample counts for more, so that a weight's sampling variance is this times the weight.
fn sample_size(selection: &Selection) -> Option<f64> {
    let WeightedProfile { profile, weight, .. } = &selection.weighted;
    let each = weight.weight_of_sample(profile);
    let is_sampled = matches!(weight.kind.quantity, Quantity::Event(_) | Quantity::CpuTime);
    let (mut squares, mut sum) = (0.0, 0.0);
    for (thread, row, sample) in selection.rows().filter(|it| it.2.weight != 0.0) {
        let table = selection.weighted.table(thread)?;
        let count = match table.weights.iter().find(|column| column.kind.unit == Unit::Samples) {
            Some(counts) => counts.values[row].abs(),
            None if is_sampled && table.span(row).is_some_and(|(from, to)| from == to) => 1.0,
            None => sample.weight.abs() / each?,
        };
        squares += sample.weight.powi(2) / count.max(1.0);
        sum += sample.weight.abs();
    }
    Some(if sum == 0.0 { 0.0 } else { squares / sum })
}
