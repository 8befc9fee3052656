//! What a file's sample types measure.

use profpipe_core::import::PerfEvent;
use profpipe_core::model::{Period, Quantity, Unit, WeightType};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashSet;

use super::texts::Texts;
use super::wire;
use crate::pprof::original::{Original, weight_type};

/// Types of the same name are numbered, or the later ones could never be chosen.
pub(crate) fn types(original: &Original) -> Result<Vec<WeightType>> {
    if original.sample_types.is_empty() {
        return Err(Error::new("the file has no sample types"));
    }
    let is_on_cpu = original.comments.iter().any(|comment| comment == wire::ON_CPU_ONLY);
    let sampled = original.period_type.as_ref().map(weight_type);
    let period = sampled.as_ref().filter(|_| original.period > 0);
    let period = period.map(|sampled| Period::new(original.period as f64, sampled.unit.clone()));
    let mut names = FxHashSet::default();
    let mut kinds = Vec::new();
    for (number, spelled) in (1..).zip(&original.sample_types) {
        let mut kind =
            described(weight_type(spelled), sampled.as_ref(), period.as_ref(), is_on_cpu);
        if !names.insert(&spelled.0) {
            kind.name = format!("{}-{number}", kind.name);
        }
        kinds.push(kind);
    }
    original.notes.describe(&mut kinds);
    Ok(kinds)
}

/// Adds what the period's type, `sampled`, says of a sample type.
fn described(
    mut kind: WeightType,
    sampled: Option<&WeightType>,
    period: Option<&Period>,
    is_on_cpu: bool,
) -> WeightType {
    let (name, unit) =
        sampled.map_or(("", &Unit::Samples), |sampled| (&*sampled.name, &sampled.unit));
    let clock = WeightType::new(name, Unit::Nanoseconds).quantity;
    let is_event = clock == Quantity::Unknown && *unit == Unit::count() && !name.is_empty();
    let is_count = kind.unit == Unit::Samples;
    match kind.quantity {
        Quantity::Unknown if is_count && is_event => {
            let samples = PerfEvent::named(name).samples(period.map(|period| period.amount));
            (kind.quantity, kind.period) = (samples.quantity, samples.period);
        }
        Quantity::Unknown if is_count && *unit == Unit::Bytes => {
            kind.quantity = Quantity::AllocatedMemory
        }
        Quantity::Unknown | Quantity::Time
            if kind.is_run_time() && (is_on_cpu || name == "cpu") =>
        {
            kind.quantity = Quantity::CpuTime
        }
        Quantity::Unknown if is_count => kind.quantity = clock,
        Quantity::Unknown if is_on_cpu && kind.unit == Unit::count() => {
            kind = PerfEvent { name: kind.name }.weight(false)
        }
        _ => {}
    }
    // The period of run time is the profile's interval.
    if !kind.is_run_time() && kind.period.is_none() {
        kind.period = period.cloned();
    }
    kind
}

/// Where the file names none, pprof shows the last.
pub(super) fn default(
    file: &wire::Profile,
    kinds: &[WeightType],
    texts: &mut Texts,
    cx: &mut Context,
) -> Result<usize> {
    let name = texts.copy(file.default_sample_type).map_err(|e| e.at("default sample type"))?;
    let named = kinds.iter().position(|kind| !name.is_empty() && kind.name == name);
    if named.is_none() && !name.is_empty() {
        cx.warn(format!("the default sample type `{name}` does not exist; using the last one"));
    }
    Ok(named.unwrap_or(kinds.len() - 1))
}
