//! Puts the runs of both sides on one scale, where that can be had honestly.

use profpipe_core::model::{CommonScale, WeightType};
use profpipe_core::{Error, Result};

use super::run::{ByRun, Run};

/// Sets the factors of all runs. Returns what they have in common, if anything.
pub(super) fn scale_all(runs: &mut ByRun<Run>, per_second: bool) -> Result<Option<CommonScale>> {
    runs.iter_mut().try_for_each(|side| scale_side(side))?;
    let kinds: Vec<&WeightType> = runs.iter().flatten().map(|run| &*run.kind).collect();
    let scale = CommonScale::of(&kinds);
    let factors = scale.as_ref().filter(|scale| scale.compares_totals()).map(|it| &it.factors);
    for (run, factor) in runs.iter_mut().flatten().zip(factors.into_iter().flatten()) {
        run.factor = *factor;
    }
    for run in runs.iter_mut().flatten().filter(|_| per_second) {
        run.factor /= seconds(run)?;
    }
    Ok(scale)
}

/// Sets the factor of a further run, such that its side's first run keeps its own.
pub(super) fn scale_like(run: &mut Run, first: &Run, per_second: bool) -> Result<()> {
    let factors = of_one_side(&[first, run])?;
    run.factor = first.factor * (factors[1] / factors[0]);
    if per_second {
        run.factor *= seconds(first)? / seconds(run)?;
    }
    Ok(())
}

fn scale_side(runs: &mut [Run]) -> Result<()> {
    let factors = of_one_side(&Vec::from_iter(&*runs))?;
    let unit = runs[0].kind.unit.clone();
    for (run, &factor) in runs.iter_mut().zip(&factors) {
        run.factor = factor;
        // Counts stay what they were, even of samples that differ in length.
        run.within_side = if run.kind.unit == unit { 1.0 } else { factor / factors[0] };
    }
    Ok(())
}

fn of_one_side(runs: &[&Run]) -> Result<Vec<f64>> {
    let kinds: Vec<&WeightType> = runs.iter().map(|run| &*run.kind).collect();
    let scale = |kinds: &[&WeightType]| CommonScale::of(kinds).filter(CommonScale::compares_totals);
    scale(&kinds).map(|scale| scale.factors).ok_or_else(|| {
        let odd = kinds.iter().position(|kind| scale(&[kinds[0], kind]).is_none()).unwrap_or(0);
        let [first, other] = [0, odd].map(|run| runs[run].name);
        Error::new(format!(
            "the runs of a side must measure the same, but {first} has {} in {}, and {other} has {} in {}",
            kinds[0], kinds[0].unit, kinds[odd], kinds[odd].unit
        ))
    })
}

fn seconds(run: &Run) -> Result<f64> {
    let unknown = || Error::new("its duration is not known, so it has no rate").at(run.name);
    Ok(run.duration_ms.filter(|&ms| ms >= 1e-6).ok_or_else(unknown)? / 1e3)
}
