//! What Servo's sampling profiler writes.

use indexmap::IndexMap;
use profpipe_core::json::JsonReader;
use profpipe_core::model::{Builder, Frame, FrameId, Func, Profile, Quantity, Samples, Start};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register};
use serde::Deserialize;
use serde_json::Value;

register! {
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
#[serde(deny_unknown_fields)]
struct ServoImporter {}

#[derive(Deserialize)]
struct WireSample {
    name: Option<String>,
    namespace: u64,
    index: u64,
    #[serde(rename = "type")]
    kind: Value,
    time: f64,
    frames: Vec<WireFrame>,
}

#[derive(Deserialize)]
struct WireFrame {
    name: Option<String>,
    filename: Option<String>,
    lineno: Option<u32>,
}

/// By name: the namespace and index of the first sample, and all samples.
type Threads = IndexMap<String, ((u64, u64), Samples)>;

impl Importer for ServoImporter {
    fn import(&self, input: Input, _cx: &mut Context) -> Result<Profile> {
        let mut builder = Builder::new();
        let mut threads: Option<Threads> = None;
        let mut json = input.json();
        json.object(|json, key| {
            let meta = &mut builder.profile.meta;
            match key {
                "rate" => meta.interval = json.number()?.filter(|&rate| rate != 0.0),
                "start" => meta.start = json.number()?.map_or(Start::Unknown, Start::Clock),
                "data" => {
                    let threads = threads.get_or_insert_default();
                    json.array(|json| read_sample(json, threads, &mut builder))?;
                }
                _ => json.skip()?,
            }
            Ok(())
        })?;
        json.finish()?;

        let mut threads =
            threads.ok_or_else(|| Error::new("this is no Servo profile: it has no `data`"))?;
        threads.sort_by_key(|_, (order, _)| *order);
        for (tid, (name, (_, mut samples))) in (1..).zip(threads) {
            samples.sort_by_time();
            samples.weights[0].kind.quantity = Quantity::WallTime;
            let thread = builder.thread(0, tid, &name);
            builder.profile.threads[thread].tables[0] = samples;
        }
        builder.profile.meta.product = "Servo".into();
        builder.profile.meta.symbolicated = Some(true);
        Ok(builder.finish())
    }
}

fn read_sample(json: &mut JsonReader, threads: &mut Threads, builder: &mut Builder) -> Result<()> {
    let WireSample { name, namespace, index, kind, time, frames } = json.parse()?;
    let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| {
        let kind = kind.as_str().map_or_else(|| kind.to_string(), String::from);
        format!("{kind} {namespace} {index}")
    });
    let frames: Vec<FrameId> = frames.iter().filter_map(|wire| frame(wire, builder)).collect();
    let (_, samples) =
        threads.entry(name).or_insert_with(|| ((namespace, index), Samples::default()));
    samples.push(builder.stack_of(frames), Some(time), &[1.0]);
    Ok(())
}

fn frame(wire: &WireFrame, builder: &mut Builder) -> Option<FrameId> {
    let name = wire.name.as_deref().filter(|name| !name.is_empty())?;
    let mut func = Func::new(builder.string(name));
    func.source = wire.filename.as_deref().map(|file| builder.source_file(file));
    let mut frame = Frame::new(builder.func(func));
    frame.line = wire.lineno;
    Some(builder.frame(frame))
}
