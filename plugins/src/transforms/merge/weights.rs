//! Gives all threads one default weight, so that they can be summed.

use profpipe_core::model::{Profile, Samples, Unit, WeightType, Weights};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::{label, labels};

/// What a viewer takes for the interval where a file gives none.
const ASSUMED_INTERVAL_MS: f64 = 1.0;

pub(super) fn reconcile(profiles: &mut [Profile], cx: &mut Context) -> Result<()> {
    use_finest_units(profiles);
    let intervals = intervals_of_counts(profiles);
    let first_interval = intervals.first().copied();
    let intervals_differ = intervals.iter().any(|&interval| Some(interval) != first_interval);

    let first = defaults(profiles).next().map(|(_, kind)| kind.clone());
    if let Some(first) = first {
        prefer(profiles, &first);
        let kind = if defaults(profiles).all(|(_, kind)| tells_time(&kind.unit)) {
            reconcile_times(profiles, first, first_interval, intervals_differ, cx)
        } else {
            reconcile_amounts(profiles, first, cx)?
        };
        for samples in tables_mut(profiles) {
            samples.weights[0].kind = kind.clone();
        }
    }
    if intervals_differ {
        // These stand for no one interval any more.
        let columns = tables_mut(profiles).flat_map(|samples| &mut samples.weights);
        for weights in columns.filter(|weights| weights.kind.unit == Unit::Samples) {
            weights.kind.unit = Unit::Other("count".into());
        }
    }
    let interval = first_interval.or_else(|| profiles.iter().find_map(|p| p.meta.interval));
    profiles.iter_mut().for_each(|profile| profile.meta.interval = interval);
    Ok(())
}

fn tells_time(unit: &Unit) -> bool {
    *unit == Unit::Samples || unit.in_nanoseconds().is_some()
}

fn sampled(profile: &Profile) -> impl Iterator<Item = &Samples> {
    profile.threads.iter().map(|thread| &thread.samples).filter(|samples| !samples.is_empty())
}

fn tables_mut(profiles: &mut [Profile]) -> impl Iterator<Item = &mut Samples> {
    let threads = profiles.iter_mut().flat_map(|profile| profile.threads.iter_mut());
    threads.map(|thread| &mut thread.samples)
}

/// The default weight of each thread that has samples, with the position of its input.
fn defaults(profiles: &[Profile]) -> impl Iterator<Item = (usize, &WeightType)> {
    let inputs = profiles.iter().enumerate();
    inputs.flat_map(|(at, profile)| sampled(profile).map(move |table| (at, &table.weights[0].kind)))
}

/// The known intervals of the inputs that count samples.
fn intervals_of_counts(profiles: &[Profile]) -> Vec<f64> {
    let counts = |profile: &&Profile| {
        let mut columns = sampled(profile).flat_map(|samples| &samples.weights);
        columns.any(|weights| weights.kind.unit == Unit::Samples)
    };
    profiles.iter().filter(counts).filter_map(|profile| profile.meta.interval).collect()
}

/// Brings CPU use, and weights of one name, to the finest unit of time that any input has them in.
fn use_finest_units(profiles: &mut [Profile]) {
    fn columns(
        samples: &mut Samples,
    ) -> impl Iterator<Item = (Option<String>, &mut Unit, &mut Vec<f64>)> {
        let weights = samples.weights.iter_mut();
        let weights = weights.map(|w| (Some(w.kind.name.clone()), &mut w.kind.unit, &mut w.values));
        weights.chain(samples.cpu.as_mut().map(|cpu| (None, &mut cpu.unit, &mut cpu.values)))
    }
    let mut finest: FxHashMap<Option<String>, (Unit, f64)> = FxHashMap::default();
    for (name, unit, _) in tables_mut(profiles).flat_map(columns) {
        if let Some(ns) = unit.in_nanoseconds()
            && finest.get(&name).is_none_or(|&(_, least)| ns < least)
        {
            finest.insert(name, (unit.clone(), ns));
        }
    }
    for (name, unit, values) in tables_mut(profiles).flat_map(columns) {
        if let Some((ns, (new_unit, new_ns))) = unit.in_nanoseconds().zip(finest.get(&name)) {
            values.iter_mut().for_each(|value| *value *= ns / new_ns);
            unit.clone_from(new_unit);
        }
    }
    // Its own input gave this column no unit, and another's must not apply to it.
    tables_mut(profiles).for_each(|samples| drop(samples.columns.remove("threadCPUDelta")));
}

/// Makes this weight the default of the threads that have it, unless both tell time anyway.
fn prefer(profiles: &mut [Profile], kind: &WeightType) {
    for Samples { weights, .. } in tables_mut(profiles) {
        if !(tells_time(&kind.unit) && tells_time(&weights[0].kind.unit))
            && let Some(column) = weights.iter().position(|weights| weights.kind == *kind)
        {
            weights[..=column].rotate_right(1);
        }
    }
}

/// For weights that are all counts of samples or amounts of time.
fn reconcile_times(
    profiles: &mut [Profile],
    first: WeightType,
    interval: Option<f64>,
    intervals_differ: bool,
    cx: &mut Context,
) -> WeightType {
    let are_counts = defaults(profiles).all(|(_, kind)| kind.unit == Unit::Samples);
    if are_counts && !intervals_differ {
        if let Some(interval) = interval {
            warn_of_unknown_intervals(profiles, interval, cx);
        }
        return first;
    }
    if !are_counts && defaults(profiles).all(|(_, kind)| *kind == first) {
        return first;
    }
    warn_of_unknown_intervals(profiles, ASSUMED_INTERVAL_MS, cx);
    for profile in profiles {
        let interval = profile.meta.interval.unwrap_or(ASSUMED_INTERVAL_MS);
        for thread in profile.threads.iter_mut() {
            let Weights { kind, values, .. } = &mut thread.samples.weights[0];
            let ns = kind.unit.in_nanoseconds();
            for value in values.iter_mut().filter(|_| kind.unit != Unit::Milliseconds) {
                *value = ns.map_or(*value * interval, |ns| *value * ns / 1e6);
            }
        }
    }
    cx.summarize("weighted samples in milliseconds");
    WeightType::new("time", Unit::Milliseconds)
}

fn warn_of_unknown_intervals(profiles: &[Profile], assumed: f64, cx: &mut Context) {
    let counts = defaults(profiles).filter(|(_, kind)| kind.unit == Unit::Samples);
    let mut unknown: Vec<usize> =
        counts.map(|(at, _)| at).filter(|&at| profiles[at].meta.interval.is_none()).collect();
    unknown.dedup();
    if !unknown.is_empty() {
        cx.warn(format!(
            "the sampling interval is unknown in {}; merge took a sample there for {assumed} ms",
            labels(profiles, &unknown)
        ));
    }
}

/// For weights of which some are bytes, cycles or the like.
fn reconcile_amounts(
    profiles: &[Profile],
    first: WeightType,
    cx: &mut Context,
) -> Result<WeightType> {
    let describe = |(at, kind): (usize, &WeightType)| {
        format!("{} is weighted by `{}` in {}", label(profiles, at), kind.name, kind.unit)
    };
    let leader = defaults(profiles).next().map(describe).unwrap_or_default();
    let misfit = match tells_time(&first.unit) {
        true => defaults(profiles).find(|(_, kind)| !tells_time(&kind.unit)),
        false => defaults(profiles).find(|(_, kind)| kind.unit != first.unit),
    };
    if let Some(other) = misfit.map(describe) {
        return Err(Error::new(format!("{leader} and {other}; these cannot be summed")));
    }
    if let Some(other) = defaults(profiles).find(|(_, kind)| **kind != first).map(describe) {
        cx.warn(format!("{leader} and {other}; merge sums both as `{}`", first.name));
    }
    Ok(first)
}
