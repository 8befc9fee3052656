//! Puts the samples, or failing those each node's hits, on one thread.

use profpipe_core::model::{Builder, Meta, Profile, Quantity, Start, Unit, WeightType, Weights};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use serde::Deserialize;

use super::tree::Tree;
use super::wire::Wire;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CpuProfileImporter {}

impl Importer for CpuProfileImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let wire = Wire::read(&mut input.json())?;
        let nodes = wire.nodes.as_deref();
        let nodes = nodes.ok_or_else(|| Error::new("there is neither `nodes` nor `head`"))?;
        let mut builder = Builder::new();
        let thread = builder.thread(0, 0, "main");
        let tree = Tree::new(nodes)?;
        let stacks = tree.stacks(&mut builder)?;

        let times = times(&wire, &mut builder.profile.meta)?;
        for (row, &id) in wire.samples.iter().enumerate() {
            let node = tree.position(id).map_err(|error| error.at(format!("samples[{row}]")))?;
            builder.sample(thread, stacks[node], times.get(row).copied(), 1.0);
        }
        if wire.samples.is_empty() {
            for (node, &stack) in nodes.iter().zip(&stacks).filter(|(n, _)| n.hit_count != 0.0) {
                builder.sample(thread, stack, None, node.hit_count);
            }
        }

        let mut profile = builder.finish();
        let thread = &mut profile.threads[thread];
        thread.is_main = true;
        // V8 reports a sample late now and then, with a negative delta.
        thread.samples.sort_by_time();
        if thread.samples.is_empty() {
            cx.warn("the file holds no samples");
        }
        profile.meta.interval = thread.samples.times.as_deref().and_then(mean_interval);
        thread.samples.weights[0].kind.quantity = Quantity::WallTime;
        if let Some(sorted) = &thread.samples.times {
            let stated_end = times.get(sorted.len()).copied();
            let kind = WeightType::new("time", Unit::Microseconds).measuring(Quantity::WallTime);
            let lengths = lengths(sorted, stated_end, &profile.meta);
            thread.samples.weights.push(Weights::new(kind, lengths));
        }
        profile.meta.product = "V8".into();
        profile.meta.symbolicated = Some(true);
        Ok(profile)
    }
}

/// Each sample's time in milliseconds, or none at all. Tells `meta` what they count from.
fn times(wire: &Wire, meta: &mut Meta) -> Result<Vec<f64>> {
    let (key, start, microseconds): (_, _, Vec<f64>) = if !wire.time_deltas.is_empty() {
        let sums = wire.time_deltas.iter().scan(0.0, |now, delta| {
            *now += delta;
            Some(*now)
        });
        ("timeDeltas", wire.start_time, sums.collect())
    } else if let Some(&first) = wire.timestamps.first() {
        let start = start_before(first, wire.start_time);
        ("timestamps", start, wire.timestamps.iter().map(|time| time - start).collect())
    } else {
        return Ok(Vec::new());
    };
    // The developer tools add a time at which the last sample ends.
    let samples = wire.samples.len();
    if !(samples..=samples + 1).contains(&microseconds.len()) {
        let (entries, samples) = (count(microseconds.len(), "entry"), count(samples, "sample"));
        return Err(Error::new(format!("{key} has {entries} for {samples}")));
    }
    let times: Vec<f64> = microseconds.iter().map(|time| time / 1e3).collect();
    meta.start = Start::from_ms(start / 1e3);
    meta.recording_start = Some(times.iter().copied().fold(0.0, f64::min));
    let end = wire.end_time.map(|end| (end - start) / 1e3);
    meta.recording_end = end.filter(|end| times.iter().all(|time| time < end));
    Ok(times)
}

/// Beside `timestamps`, `startTime` is in seconds or in microseconds, or on another clock.
fn start_before(first_timestamp: f64, start_time: f64) -> f64 {
    const LONGEST_DELAY: f64 = 10e6;
    let fits = |start: &f64| (0.0..LONGEST_DELAY).contains(&(first_timestamp - start));
    [(start_time * 1e6).round(), start_time].into_iter().find(fits).unwrap_or(first_timestamp)
}

/// In microseconds. As in Chrome's developer tools, a sample lasts until the next, and the last one
/// for the mean interval. It does not outlast the recording.
fn lengths(times: &[f64], stated_end: Option<f64>, meta: &Meta) -> Vec<f64> {
    let last = times.last().copied().unwrap_or(0.0);
    let by_interval = meta.interval.map(|interval| last + interval);
    let end = stated_end.or(by_interval.into_iter().chain(meta.recording_end).reduce(f64::min));
    let ends = times.iter().copied().skip(1).chain([end.unwrap_or(last).max(last)]);
    times.iter().zip(ends).map(|(start, end)| ((end - start) * 1e3).round()).collect()
}

fn mean_interval(times: &[f64]) -> Option<f64> {
    let mean = (times.last()? - times.first()?) / (times.len() - 1) as f64;
    Some((mean * 1e6).round() / 1e6).filter(|mean| mean.is_finite() && *mean > 0.0)
}
