//! V8's CPU profiles, as Node.js and Chrome's developer tools save them.

use profpipe_core::model::{Builder, Meta, Profile, Samples, StackId, Start};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use super::lines::{at_line, spread_ticks};
use super::nodes::Counted;
use super::timing::{add_lengths, fit_deltas};
use super::tree::Tree;
use super::wire::Wire;

register_outside_tests! {
    Plugin::importer::<CpuProfileImporter>("cpuprofile", "CPU profiles of Node.js and Chrome", sniff)
        .with_endings(&[".cpuprofile"])
        .with_features(&[Times, Categories, Lines, SeveralWeights, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let json = probe.json().get("profile").unwrap_or(probe.json());
    let head = &json["head"];
    let is_tree = head.get("functionName").or(head.get("hitCount")).is_some();
    let is_list = json["nodes"][0].get("callFrame").is_some()
        || (json["nodes"].is_array() && json["timeDeltas"].is_array());
    (is_tree || is_list).into()
}

#[derive(Deserialize)]
struct CpuProfileImporter {}

impl Importer for CpuProfileImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let path = input.path().map(ToOwned::to_owned);
        let mut wire = Wire::read(&mut input.json(), &[])?;
        // The developer tools add a time at which the last sample ends.
        let (deltas, samples) = (wire.time_deltas.len(), wire.samples.len());
        if deltas > 0 && deltas != samples + 1 {
            fit_deltas(vec![(&mut wire.time_deltas, samples)], cx);
        }
        let nodes = wire.nodes.as_ref();
        let nodes = nodes.ok_or_else(|| Error::new("there is neither `nodes` nor `head`"))?;
        let (mut builder, mut samples) = (Builder::new(), Samples::default());
        let tree = Tree::new(nodes)?;
        let stacks = tree.stacks(&mut builder)?;

        let times = times(&wire, &mut builder.profile.meta)?;
        for (row, &id) in wire.samples.iter().enumerate() {
            let node = tree.position(id).map_err(|error| error.at(format!("samples[{row}]")))?;
            samples.push(stacks[node], times.get(row).copied(), &[1.0]);
        }
        let positions = wire.samples.iter().filter_map(|&id| tree.find(id));
        spread_ticks(nodes, positions, &mut samples, &mut builder);
        if wire.samples.is_empty() {
            for node in &nodes.counted {
                add_hits(node, stacks[node.position], &mut samples, &mut builder);
            }
        }

        let (meta, stated_end) = (&mut builder.profile.meta, times.get(samples.len()).copied());
        meta.interval = add_lengths(&mut samples, stated_end, meta.recording_end);
        Ok(super::on_one_thread(samples, builder, path.as_deref(), cx))
    }
}

/// For a file that only counts each node's samples.
fn add_hits(node: &Counted, stack: Option<StackId>, samples: &mut Samples, builder: &mut Builder) {
    let mut rest = node.hit_count;
    for line in &node.ticks {
        let hits = rest.min(line.ticks.into());
        if hits > 0.0 {
            samples.push(stack.map(|stack| at_line(stack, line.line, builder)), None, &[hits]);
            rest -= hits;
        }
    }
    if rest != 0.0 {
        samples.push(stack, None, &[rest]);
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
