//! Counts the times of all inputs from one start.

use profpipe_core::model::{Profile, Quantity, Start};
use profpipe_core::plugin::{Context, OptionType, OptionValue};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use serde::Deserialize;

use crate::join::{label, labels};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Align {
    StartTime,
    Zero,
}

impl OptionValue for Align {
    const TYPE: OptionType = OptionType::Choice(&["start-time", "zero"]);
}

/// Beyond 30,000 years a shift is a mistake, and would round away the time between samples.
const LARGEST_SHIFT_MS: f64 = 1e15;

pub(super) fn align(
    profiles: &mut [Profile],
    align: Align,
    offsets_ms: &[f64],
    cx: &mut Context,
) -> Result<()> {
    if !offsets_ms.is_empty() && offsets_ms.len() != profiles.len() {
        return Err(Error::usage(format!(
            "`offsets_ms` has {} for {}; give one for each",
            count(offsets_ms.len(), "number"),
            count(profiles.len(), "input")
        )));
    }
    let shared_clock = start_on_shared_clock(profiles);
    if align == Align::StartTime && shared_clock.is_none() {
        warn_of_undated(profiles, cx);
    }
    let start = shared_clock.unwrap_or_else(|| common_start(profiles));
    for (position, distance) in distances(profiles, align, start).into_iter().enumerate() {
        let ms = distance + offsets_ms.get(position).unwrap_or(&0.0);
        if ms.abs() > LARGEST_SHIFT_MS {
            let cause = format!("its times would move by {ms:e} ms, which is too far to keep them");
            return Err(Error::new(cause).at(label(profiles, position)));
        }
        shift(&mut profiles[position], ms, start);
    }
    Ok(())
}

/// From when the first input begins until the last has ended, if all tell how long they last.
pub(super) fn duration(profiles: &[Profile]) -> Option<f64> {
    let (mut first, mut last) = (f64::INFINITY, f64::NEG_INFINITY);
    for profile in profiles {
        let beginning = profile.extent().0;
        (first, last) = (first.min(beginning), last.max(beginning + profile.duration()?));
    }
    Some(last - first).filter(|duration| duration.is_finite())
}

/// How far each input moves. Those that no date places begin with the earliest of those that one
/// does, or else with the earliest of all.
fn distances(profiles: &[Profile], align: Align, start: Start) -> Vec<f64> {
    let by_start = |profile: &Profile| match (align, start) {
        (Align::Zero, _) => None,
        // All inputs are on this clock.
        (_, Start::Clock(common)) => Some(profile.meta.start.ms() - common),
        _ => date(profile).map(|date| date - start.ms()),
    };
    let inputs: Vec<_> = profiles.iter().map(|p| (p.extent().0, by_start(p))).collect();
    let placed = inputs.iter().filter_map(|&(beginning, distance)| Some(beginning + distance?));
    let of_all = || inputs.iter().map(|&(beginning, _)| beginning).fold(f64::INFINITY, f64::min);
    let earliest = placed.reduce(f64::min).unwrap_or_else(of_all);
    inputs.iter().map(|&(beginning, distance)| distance.unwrap_or(earliest - beginning)).collect()
}

fn date(profile: &Profile) -> Option<f64> {
    match profile.meta.start {
        Start::Date(ms) => Some(ms),
        _ => None,
    }
}

/// Recordings of one process at one time, such as those of Node's workers, are on one clock. Lean's
/// trace names no process, and goes with any that was recorded meanwhile.
fn start_on_shared_clock(profiles: &[Profile]) -> Option<Start> {
    let span = |profile: &Profile| match profile.meta.start {
        Start::Clock(start) => Some((start, start + profile.extent().1)),
        _ => None,
    };
    let spans: Vec<(f64, f64)> = profiles.iter().map(span).collect::<Option<_>>()?;
    let &(start, end) = spans.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let is_traced = |profile: &Profile| {
        profile.weight_types().iter().any(|kind| kind.quantity == Quantity::TracedTime)
    };
    let pid = |profile: &Profile| {
        profile.processes.iter().next()?.pid.parse::<u32>().ok().filter(|&pid| pid > 0)
    };
    let pids: Vec<u32> =
        profiles.iter().filter(|it| !is_traced(it)).map(pid).collect::<Option<_>>()?;
    let is_one_process = pids.iter().all(|&pid| pid == pids[0]);
    (is_one_process && spans.iter().all(|other| other.0 <= end)).then_some(Start::Clock(start))
}

fn common_start(profiles: &[Profile]) -> Start {
    let mut starts = profiles.iter().map(|profile| profile.meta.start);
    let shared = starts.next().filter(|&first| starts.all(|start| start == first));
    let earliest = profiles.iter().filter_map(date).reduce(f64::min);
    earliest.map(Start::Date).or(shared).unwrap_or_default()
}

fn warn_of_undated(profiles: &[Profile], cx: &mut Context) {
    let undated: Vec<usize> =
        (0..profiles.len()).filter(|&position| date(&profiles[position]).is_none()).collect();
    let mut threads = profiles.iter().flat_map(|profile| &profile.threads);
    let has_timeline =
        threads.any(|thread| thread.tables[0].times.is_some() || !thread.markers.is_empty());
    if profiles.len() > 1 && has_timeline && !undated.is_empty() {
        cx.warn(format!(
            "the start time is unknown or no date in {}, which merge placed at the earliest \
             start; merge.offsets_ms moves an input, and merge.align=zero starts all together",
            labels(profiles, &undated)
        ));
    }
}

fn shift(profile: &mut Profile, ms: f64, start: Start) {
    if ms != 0.0 || profile.meta.start != start {
        profpipe_core::plugin::format_rules()
            .iter()
            .for_each(|rules| rules.move_clocks(profile, ms));
    }
    profile.meta.start = start;
    if ms == 0.0 {
        return;
    }
    for thread in profile.threads.iter_mut() {
        // Its start is all that places a thread without times.
        if thread.tables[0].times.is_none() {
            thread.start.get_or_insert(0.0);
        }
    }
    profile.shift_clocks(ms);
}
