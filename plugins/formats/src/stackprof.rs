//! The JSON of stackprof, a Ruby profiler.

use profpipe_core::import::NO_SAMPLES;
use profpipe_core::model::{
    Builder, CaveatKind, Frame, Func, Period, Profile, Quantity, Samples, Unit, WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe, UnreadFormat};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result, register};
use rustc_hash::FxHashMap;
use serde::Deserialize;

register! {
    Plugin::importer::<StackprofImporter>("stackprof", "The JSON of stackprof, a Ruby profiler", sniff)
        .with_endings(&[".json"])
        .with_features(&[Times, Lines, SamplesWithoutStack])
}

register!(UnreadFormat {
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
    frames: FxHashMap<u64, Method>,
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
    name: String,
    file: Option<String>,
    line: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StackprofImporter {}

impl Importer for StackprofImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let file: File = input.parse_json()?;
        if file.raw.is_none() && file.samples > 0 {
            return Err(Error::new("it holds a call graph and no stacks; record with `raw: true`"));
        }
        let (raw, mut builder) = (file.raw.as_deref().unwrap_or_default(), Builder::new());
        let (mut runs, mut start) = (Vec::new(), 0);
        while let Some(&depth) = raw.get(start) {
            let place = || format!("raw[{start}]");
            let end = (start + 1).saturating_add(depth as usize);
            let &repeats = raw
                .get(end)
                .ok_or_else(|| Error::new("the list ends within this stack").at(place()))?;
            let frames = (start + 1..end)
                .map(|at| file.frame(raw[at], at, &mut builder).map(|it| builder.frame(it)));
            let frames: Vec<_> =
                frames.collect::<Result<_>>().map_err(|error| error.at(place()))?;
            runs.push((builder.stack_of(frames), repeats));
            start = end + 1;
        }

        let total = runs.iter().fold(0_u64, |sum, run| sum.saturating_add(run.1));
        let mut samples = Samples::new([file.weight()]);
        if total == file.raw_timestamp_deltas.len() as u64 {
            let stacks = runs.iter().flat_map(|&(stack, repeats)| (0..repeats).map(move |_| stack));
            let mut now = 0.0;
            for (stack, delta) in stacks.zip(&file.raw_timestamp_deltas) {
                now += delta;
                samples.push(stack, Some(now / 1e3), &[1.0]);
            }
            samples.sort_by_time();
        } else {
            runs.iter().for_each(|&(stack, repeats)| samples.push(stack, None, &[repeats as f64]));
        }
        if total != file.samples {
            cx.caveat(
                CaveatKind::LostSamples,
                format!(
                    "the file says that it has {} samples, but has stacks for {total}",
                    file.samples
                ),
            );
        } else if total == 0 {
            cx.warn(NO_SAMPLES);
        }
        if file.missed_samples > 0 {
            cx.caveat(
                CaveatKind::LostSamples,
                format!(
                    "stackprof missed {} while recording",
                    count(file.missed_samples, "sample")
                ),
            );
        }

        let thread = builder.thread(0, 0, "main");
        let mut profile = builder.finish();
        let is_time = ["wall", "cpu"].contains(&&*file.mode);
        profile.meta.interval = file.interval.filter(|&it| is_time && it > 0.0).map(|it| it / 1e3);
        (profile.threads[thread].tables[0], profile.threads[thread].is_main) = (samples, true);
        (profile.meta.product, profile.meta.symbolicated) = ("Ruby".into(), Some(true));
        Ok(profile)
    }
}

impl File {
    fn frame(&self, id: u64, position: usize, builder: &mut Builder) -> Result<Frame> {
        let method =
            self.frames.get(&id).ok_or_else(|| Error::new(format!("no frame has the id {id}")))?;
        let mut func = Func::new(builder.string(&method.name));
        let file = method.file.as_deref().filter(|file| !["", "<cfunc>"].contains(file));
        (func.source, func.line) =
            (file.map(|it| builder.source_file(it)), method.line.filter(|&it| it > 0));
        let mut frame = Frame::new(builder.func(func));
        frame.line =
            self.raw_lines.get(position).and_then(|&it| it.try_into().ok()).filter(|&it| it > 0);
        Ok(frame)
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
