//! What Servo's sampling profiler writes.

use indexmap::IndexMap;
use profpipe_core::import::RecentStacks;
use profpipe_core::json::{JsonReader, KnownValues};
use profpipe_core::model::{Builder, Frame, FrameId, Func, Profile, Quantity, Samples, Start};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;
use serde_json::Value;

register_outside_tests! {
    Plugin::importer::<ServoImporter>("servo", "Samples from Servo's profiler", sniff)
        .with_endings(&[".json"])
        .with_features(&[Threads, Times, Lines, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let json = probe.json();
    let sample = &json["data"][0];
    if sample["frames"].is_array() && sample.get("namespace").is_some() {
        Match::Certain
    } else if json["rate"].is_number() && json["start"].is_number() && json["data"].is_array() {
        Match::Likely
    } else {
        Match::No
    }
}

#[derive(Deserialize)]
struct ServoImporter {}

#[derive(Default)]
struct WireSample {
    name: Option<String>,
    namespace: Option<u64>,
    index: Option<u64>,
    kind: Option<Value>,
    time: Option<f64>,
    /// From the root.
    frames: Option<Vec<FrameId>>,
}

#[derive(Deserialize)]
struct WireFrame {
    name: Option<String>,
    filename: Option<String>,
    lineno: Option<u32>,
}

/// By name: the namespace and index of the first sample, and all samples.
type Threads = IndexMap<String, ((u64, u64), Samples)>;

#[derive(Default)]
struct Code {
    builder: Builder,
    frames: KnownValues<Option<FrameId>>,
    recent: RecentStacks<FrameId>,
}

impl Importer for ServoImporter {
    fn import(&self, input: Input, _cx: &mut Context) -> Result<Profile> {
        let mut code = Code::default();
        let mut threads: Option<Threads> = None;
        let mut json = input.json();
        json.object(|json, key| {
            let meta = &mut code.builder.profile.meta;
            match key {
                "rate" => meta.interval = json.number()?.filter(|&rate| rate != 0.0),
                "start" => meta.start = json.number()?.map_or(Start::Unknown, Start::Clock),
                "data" => {
                    let threads = threads.get_or_insert_default();
                    json.array(|json| read_sample(json, threads, &mut code))?;
                }
                _ => json.skip()?,
            }
            Ok(())
        })?;
        json.finish()?;

        let mut threads =
            threads.ok_or_else(|| Error::new("this is no Servo profile: it has no `data`"))?;
        let mut builder = code.builder;
        threads.sort_by_key(|_, (order, _)| *order);
        for (tid, (name, (_, mut samples))) in (1..).zip(threads) {
            samples.sort_by_time();
            samples.weights[0].kind.quantity = Quantity::WallTime;
            let thread = builder.thread(0, tid, &name);
            builder.profile.threads[thread].tables[0] = samples;
        }
        Ok(builder.finish_named("Servo"))
    }
}

fn read_sample(json: &mut JsonReader, threads: &mut Threads, code: &mut Code) -> Result<()> {
    let mut wire = WireSample::default();
    json.object(|json, key| match key {
        "name" => json.parse().map(|name| wire.name = name),
        "namespace" => json.parse().map(|namespace| wire.namespace = namespace),
        "index" => json.parse().map(|index| wire.index = index),
        "type" => json.parse().map(|kind| wire.kind = Some(kind)),
        "time" => json.number().map(|time| wire.time = time),
        "frames" => code.read_frames(json).map(|frames| wire.frames = Some(frames)),
        _ => json.skip(),
    })?;
    let missing = |key: &str| json.error(format!("missing field `{key}`"));
    let namespace = wire.namespace.ok_or_else(|| missing("namespace"))?;
    let index = wire.index.ok_or_else(|| missing("index"))?;
    let kind = wire.kind.ok_or_else(|| missing("type"))?;
    let time = wire.time.ok_or_else(|| missing("time"))?;
    let mut frames = wire.frames.ok_or_else(|| missing("frames"))?;
    let name = wire.name.filter(|name| !name.is_empty()).unwrap_or_else(|| {
        let kind = kind.as_str().map_or_else(|| kind.to_string(), String::from);
        format!("{kind} {namespace} {index}")
    });
    let thread = threads.entry(name);
    frames.reverse();
    let stack = code.recent.intern(thread.index(), &frames, &mut code.builder, |&it, _, _| it);
    let (_, samples) = thread.or_insert_with(|| ((namespace, index), Samples::default()));
    samples.push(stack, Some(time), &[1.0]);
    Ok(())
}

impl Code {
    fn read_frames(&mut self, json: &mut JsonReader) -> Result<Vec<FrameId>> {
        let mut frames = Vec::new();
        json.array(|json| {
            let read = |json: &mut JsonReader| Ok(frame(&json.parse()?, &mut self.builder));
            self.frames.read(json, read).map(|frame| frames.extend(frame))
        })?;
        Ok(frames)
    }
}

fn frame(wire: &WireFrame, builder: &mut Builder) -> Option<FrameId> {
    let name = wire.name.as_deref().filter(|name| !name.is_empty())?;
    let mut func = Func::new(builder.string(name));
    func.source = wire.filename.as_deref().map(|file| builder.source_file(file));
    let mut frame = Frame::new(builder.func(func));
    frame.line = wire.lineno;
    Some(builder.frame(frame))
}
