//! What the values of labels weigh.

use std::borrow::Cow;

use indexmap::IndexMap;
use profpipe_core::analysis::{Selection, round_sum};
use profpipe_core::model::LabelSetId;
use rustc_hash::FxBuildHasher;

pub(crate) type WeightsByValue<'a> = IndexMap<Cow<'a, str>, f64, FxBuildHasher>;

/// For every key of the profile. The samples that lack one have the value `(no KEY)`.
pub(crate) fn weights_by_key<'a>(
    selection: &Selection<'a>,
) -> IndexMap<&'a str, WeightsByValue<'a>> {
    let profile = selection.weighted.profile;
    let mut by_set: IndexMap<Option<LabelSetId>, f64, FxBuildHasher> = IndexMap::default();
    for (thread, row, sample) in selection.rows() {
        let set = selection.weighted.table(thread).and_then(|table| table.labels(row));
        *by_set.entry(set).or_default() += sample.weight;
    }
    let labels = profile.label_sets.iter().flat_map(|set| set.labels());
    let mut by_key: IndexMap<&str, WeightsByValue> =
        labels.map(|label| (&profile.strings[label.key], WeightsByValue::default())).collect();
    for (&set, weight) in &by_set {
        // A set is sorted by its keys, which may be repeated.
        for of_key in profile.labels(set).chunk_by(|a, b| a.key == b.key) {
            let values = of_key.iter().map(|label| label.value.text(&profile.strings));
            let value = values.reduce(|all, next| format!("{all}, {next}").into());
            let of_values = &mut by_key[&profile.strings[of_key[0].key]];
            *of_values.entry(value.unwrap_or_default()).or_default() += weight;
        }
    }
    let total: f64 = by_set.values().sum();
    for (key, weights) in &mut by_key {
        let rest = total - weights.values().sum::<f64>();
        // Fractions that are added in another order leave a little.
        if rest.fract() == 0.0 || rest.abs() > selection.totals.gross * 1e-11 {
            *weights.entry(format!("(no {key})").into()).or_default() += rest;
        }
        weights.values_mut().for_each(|weight| *weight = round_sum(*weight));
        weights.retain(|_, weight| *weight != 0.0);
    }
    by_key
}
