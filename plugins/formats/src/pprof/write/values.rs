//! Fits weights to a format in which every sample has every type, and values are integers.

use indexmap::{IndexMap, IndexSet};
use profpipe_core::model::{Profile, Unit, WeightType, Weights};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use crate::pprof::original::{Original, weight_type};

pub(super) struct SampleTypes<'a> {
    /// Each name and unit as it is written.
    written: IndexSet<(&'a str, &'a str)>,
    /// For each type of weight, its place among those, and the factor to that unit.
    places: FxHashMap<&'a WeightType, (usize, f64)>,
    /// By name: how many values were rounded, and by how much that changed their total.
    rounded: IndexMap<&'a str, (usize, f64)>,
}

impl<'a> SampleTypes<'a> {
    /// The types of the file that it was read from, in their order, if its weights still fit them.
    pub(super) fn as_in(original: &'a Original, profile: &'a Profile) -> Option<Self> {
        let written: IndexSet<_> =
            original.sample_types.iter().map(|(name, unit)| (&**name, &**unit)).collect();
        let kinds: IndexSet<WeightType> = original.sample_types.iter().map(weight_type).collect();
        let place = |kind: &'a WeightType| Some((kind, (kinds.get_index_of(kind)?, 1.0)));
        let places = profile.weight_types().into_iter().map(place).collect::<Option<_>>()?;
        let mut columns = profile.sample_tables().flat_map(|samples| &samples.weights);
        let fits = kinds.len() == original.sample_types.len()
            && !columns.any(|column| is_time(&column.kind) && has_fractions(column));
        fits.then(|| Self { written, places, rounded: IndexMap::new() })
    }

    /// The default comes last, where every reader looks.
    pub(super) fn of(profile: &'a Profile, default: &'a WeightType) -> Self {
        let mut kinds = profile.weight_types();
        kinds.retain(|&kind| kind != default);
        kinds.push(default);

        // A time keeps its unit if all of that name are whole numbers of the same unit.
        let mut time_units: FxHashMap<&str, &Unit> = FxHashMap::default();
        let columns = profile.sample_tables().flat_map(|samples| &samples.weights);
        for column @ Weights { kind, .. } in columns.filter(|column| is_time(&column.kind)) {
            let unit = time_units.entry(&kind.name).or_insert(&kind.unit);
            if **unit != kind.unit || has_fractions(column) {
                *unit = &Unit::Nanoseconds;
            }
        }

        let mut written = IndexSet::new();
        let mut place = |kind: &'a WeightType| {
            let (unit, factor) = match (&kind.unit, kind.unit.in_nanoseconds()) {
                (Unit::Samples, _) => ("count", 1.0),
                (unit, Some(ns)) if time_units[&*kind.name] != unit => ("nanoseconds", ns),
                (unit, _) => (unit.name(), 1.0),
            };
            (kind, (written.insert_full((&*kind.name, unit)).0, factor))
        };
        let places = kinds.into_iter().map(&mut place).collect();
        Self { written, places, rounded: IndexMap::new() }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.written.iter().copied()
    }

    /// A sample's values, from a sum for each of these columns; 0 for the types that it lacks.
    pub(super) fn values(&mut self, columns: &'a [Weights], sums: &[f64]) -> Result<Vec<i64>> {
        let mut values = vec![0; self.written.len()];
        for (Weights { kind, .. }, sum) in columns.iter().zip(sums) {
            let (place, factor) = self.places[kind];
            let (exact, whole) = (sum * factor, (sum * factor).round());
            if whole.abs() > i64::MAX as f64 {
                return Err(Error::new(format!(
                    "a weight of {sum} {} is too large for pprof's 64-bit integers",
                    kind.unit
                )));
            }
            // Less is the noise of summing fractions.
            if (whole - exact).abs() > 1e-9 * exact.abs() && !is_time(kind) {
                let (stacks, change) = self.rounded.entry(&kind.name).or_default();
                *stacks += 1;
                *change += whole - exact;
            }
            values[place] = whole as i64;
        }
        Ok(values)
    }

    pub(super) fn warn_of_rounding(&self, cx: &mut Context) {
        for (name, &(stacks, change)) in &self.rounded {
            cx.warn(format!(
                "pprof holds whole numbers: rounded `{name}` for {}, changing the total by {change:+.2}",
                count(stacks, "stack")
            ));
        }
    }
}

fn is_time(kind: &WeightType) -> bool {
    kind.unit.in_nanoseconds().is_some()
}

fn has_fractions(column: &Weights) -> bool {
    column.values.iter().any(|value| value.fract() != 0.0)
}
