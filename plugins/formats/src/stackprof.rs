//! The JSON of stackprof, a Ruby profiler.

use std::collections::BTreeMap;

use profpipe_core::import::{CallGraph, NO_SAMPLES, tell_of_lost_samples};
use profpipe_core::model::{
    Builder, CaveatKind, FrameId, Period, Profile, Quantity, Samples, StackId, Unit, WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe, UnreadFormat};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

register_outside_tests! {
    Plugin::importer::<StackprofImporter>("stackprof", "The JSON of stackprof, a Ruby profiler", sniff)
        .with_endings(&[".json"])
        .with_features(&[Times, Lines, SeveralWeights, Units, SamplesWithoutStack])
}

register_outside_tests!(UnreadFormat {
    name: "a stackprof dump in Ruby's Marshal format",
    advice: Some("`stackprof --json FILE` turns it into JSON"),
    sniff: |probe| probe.bytes().starts_with(b"\x04\x08{")
        && probe.text().contains("missed_samples"),
});

fn sniff(probe: &Probe) -> Match {
    let json = probe.json();
    (json["mode"].is_string() && json["frames"].is_object() && json["samples"].is_number()).into()
}

#[derive(Deserialize)]
struct File {
    mode: String,
    /// Microseconds, or objects.
    interval: Option<f64>,
    samples: u64,
    #[serde(default)]
    missed_samples: usize,
    frames: BTreeMap<u64, Method>,
    /// Again and again: a depth, so many frames from the root down, and a count.
    raw: Option<Vec<u64>>,
    /// The same with lines in place of frames.
    #[serde(default)]
    raw_lines: Vec<i64>,
    /// Microseconds.
    #[serde(default)]
    raw_timestamp_deltas: Vec<f64>,
}

#[derive(Deserialize)]
struct Method {
    name: Option<String>,
    file: Option<String>,
    /// Below 1 in a template, whose code is shifted so that its own lines come out right.
    line: Option<i64>,
    #[serde(default)]
    samples: f64,
    #[serde(default)]
    total_samples: f64,
    /// By callee.
    #[serde(default)]
    edges: BTreeMap<u64, f64>,
    /// By line: its total and its self samples.
    #[serde(default)]
    lines: BTreeMap<i64, [f64; 2]>,
}

#[derive(Deserialize)]
struct StackprofImporter {}

impl Importer for StackprofImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let file: File = input.parse_json()?;
        let mut builder = Builder::new();
        let runs = file.runs(&mut builder)?;
        let graph = (file.raw.is_none() && file.samples > 0)
            .then(|| file.graph(&mut builder))
            .transpose()?;
        let total = match graph {
            Some(_) => file.frames.values().map(|method| method.samples).sum::<f64>() as u64,
            None => runs.iter().fold(0_u64, |sum, run| sum.saturating_add(run.1)),
        };
        let is_timed = !runs.is_empty() && total == file.raw_timestamp_deltas.len() as u64;
        let samples = if is_timed { file.timed(&runs) } else { file.counted(&runs) };
        if total != file.samples {
            let text = format!(
                "the file says that it has {} samples, but has stacks for {total}",
                file.samples
            );
            cx.caveat(CaveatKind::LostSamples, text);
        } else if total == 0 {
            cx.warn(NO_SAMPLES);
        }
        if file.missed_samples > 0 {
            let missed = count(file.missed_samples, "sample");
            let mut text = format!("stackprof missed {missed} while recording");
            if is_timed && file.mode == "wall" {
                text += "; the weight `time` includes them";
            }
            tell_of_lost_samples(&text, file.missed_samples, total as usize, cx);
        }

        let thread = builder.only_thread(0, samples);
        graph.into_iter().for_each(|graph| graph.finish(thread, &mut builder));
        builder.profile.meta.interval = file.interval_in_effect().map(|micros| micros / 1e3);
        Ok(builder.finish_named("Ruby"))
    }
}

/// A stack, and how many samples in a row have it.
type Run = (Option<StackId>, u64);

impl File {
    fn runs(&self, builder: &mut Builder) -> Result<Vec<Run>> {
        let raw = self.raw.as_deref().unwrap_or_default();
        let (mut runs, mut start) = (Vec::new(), 0);
        while let Some(&depth) = raw.get(start) {
            let place = || format!("raw[{start}]");
            let end = (start + 1).saturating_add(depth as usize);
            let &repeats = raw
                .get(end)
                .ok_or_else(|| Error::new("the list ends within this stack").at(place()))?;
            let frames = (start + 1..end)
                .map(|at| self.frame(raw[at], self.raw_lines.get(at).copied(), builder));
            let frames: Vec<_> =
                frames.collect::<Result<_>>().map_err(|error| error.at(place()))?;
            runs.push((builder.stack_of(frames), repeats));
            start = end + 1;
        }
        Ok(runs)
    }

    fn frame(&self, id: u64, line: Option<i64>, builder: &mut Builder) -> Result<FrameId> {
        let method =
            self.frames.get(&id).ok_or_else(|| Error::new(format!("no frame has the id {id}")))?;
        let name = method.name.as_deref().unwrap_or("(unknown)");
        let file = method.file.as_deref().filter(|&file| file != "<cfunc>").unwrap_or_default();
        let lines = [method.line, line];
        let [first_line, line] = lines.map(|line| line?.try_into().ok());
        Ok(builder.source_frame(name, file, first_line, line))
    }

    /// Without `raw`, it is all that the file has.
    fn graph(&self, builder: &mut Builder) -> Result<CallGraph> {
        let mut graph = CallGraph::new(vec![self.weight()]);
        for (&id, method) in &self.frames {
            let function = self.frame(id, None, builder)?;
            graph.add_total(function, &[method.total_samples]);
            graph.add_self(
                function,
                &[method.samples - method.lines.values().map(|[_, own]| own).sum::<f64>()],
            );
            for (&line, &[_, own]) in &method.lines {
                graph.add_self(self.frame(id, Some(line), builder)?, &[own]);
            }
            for (&callee, &samples) in &method.edges {
                let callee = self
                    .frame(callee, None, builder)
                    .map_err(|error| error.at(format!("frames.{id}.edges")))?;
                graph.add_call(function, callee, 0.0, &[samples]);
            }
        }
        Ok(graph)
    }

    fn counted(&self, runs: &[Run]) -> Samples {
        let mut samples = Samples::new([self.weight()]);
        runs.iter().for_each(|&(stack, repeats)| samples.push(stack, None, &[repeats as f64]));
        samples
    }

    /// Ruby takes no sample during a long call into C, so only the time since the last one shows it.
    fn timed(&self, runs: &[Run]) -> Samples {
        let time = WeightType::new("time", Unit::Microseconds).measuring(Quantity::WallTime);
        let time = (self.mode == "wall").then_some(time);
        let mut samples = Samples::new([self.weight()].into_iter().chain(time));
        let stacks = runs.iter().flat_map(|&(stack, repeats)| (0..repeats).map(move |_| stack));
        let mut now = 0.0;
        for (stack, &delta) in stacks.zip(&self.raw_timestamp_deltas) {
            now += delta;
            samples.push(stack, Some(now / 1e3), &[1.0, delta.max(0.0)]);
        }
        samples.sort_by_time();
        samples
    }

    /// In microseconds. Linux's CPU timer fires only at the kernel's tick, at most every 10 ms,
    /// however short an interval was asked for.
    fn interval_in_effect(&self) -> Option<f64> {
        const LONGEST_TICK: f64 = 10_000.0;
        let asked =
            self.interval.filter(|&it| it > 0.0 && ["wall", "cpu"].contains(&&*self.mode))?;
        let mut deltas = self.raw_timestamp_deltas.clone();
        deltas.sort_by(f64::total_cmp);
        let median = deltas.get(deltas.len() / 2).map_or(asked, |it| it.min(LONGEST_TICK));
        Some(if self.mode == "cpu" && median > asked * 1.5 { median } else { asked })
    }

    fn weight(&self) -> WeightType {
        let mut kind = WeightType::samples().measuring(match &*self.mode {
            "wall" => Quantity::WallTime,
            "cpu" => Quantity::CpuTime,
            "object" => Quantity::AllocatedMemory,
            other => Quantity::Event(other.into()),
        });
        let objects = self.interval.filter(|&it| self.mode == "object" && it > 0.0);
        kind.period = objects.map(|objects| Period::new(objects, Unit::count()));
        kind
    }
}
