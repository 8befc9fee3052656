//! The `.trace` of Android Studio, which `simpleperf report-sample --protobuf` writes.

use std::io::{BufReader, Read};

use profpipe_core::import::{NO_SAMPLES, warn_of_replaced_text};
use profpipe_core::model::{Builder, CaveatKind, FrameId, Lib, Profile};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Plugin};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result, register_outside_tests};
use prost::Message;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::perf::{OFF_CPU_TIME, SampleFields, SampleLog, category};

/// With the version.
const MAGIC: &[u8] = b"SIMPLEPERF\x01\0";

register_outside_tests! {
    Plugin::importer::<SimpleperfImporter>("simpleperf", "Android Studio's .trace, from simpleperf", |probe| {
        probe.bytes().starts_with(&MAGIC[..10]).into()
    })
    .with_endings(&[".trace"])
    .with_features(&[Threads, Times, Categories, Libraries, SeveralWeights, Units, SamplesWithoutStack])
}

/// Each record has one of these fields. Records that follow each other read as one, with lists.
#[derive(Message)]
struct Records {
    #[prost(message, repeated, tag = "1")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "2")]
    losses: Vec<Loss>,
    #[prost(message, repeated, tag = "3")]
    files: Vec<File>,
    #[prost(message, repeated, tag = "4")]
    threads: Vec<Thread>,
    #[prost(message, required, tag = "5")]
    about: About,
    #[prost(message, repeated, tag = "6")]
    switches: Vec<Switch>,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, tag = "1")]
    time: u64,
    #[prost(int32, tag = "2")]
    tid: i32,
    /// Leaf first.
    #[prost(message, repeated, tag = "3")]
    calls: Vec<Call>,
    #[prost(uint64, optional, tag = "4")]
    period: Option<u64>,
    #[prost(uint32, tag = "5")]
    event: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Message)]
struct Call {
    #[prost(uint64, tag = "1")]
    address: u64,
    #[prost(uint32, tag = "2")]
    file: u32,
    /// -1 for none.
    #[prost(int32, tag = "3")]
    symbol: i32,
}

#[derive(Message)]
struct Loss {
    #[prost(uint64, tag = "2")]
    samples: u64,
}

#[derive(Message)]
struct File {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(bytes = "vec", tag = "2")]
    path: Vec<u8>,
    #[prost(bytes = "vec", repeated, tag = "3")]
    symbols: Vec<Vec<u8>>,
}

#[derive(Message)]
struct Thread {
    #[prost(int32, tag = "1")]
    tid: i32,
    #[prost(int32, tag = "2")]
    pid: i32,
    #[prost(bytes = "vec", tag = "3")]
    name: Vec<u8>,
}

#[derive(Message)]
struct About {
    #[prost(string, repeated, tag = "1")]
    events: Vec<String>,
    #[prost(string, tag = "2")]
    app: String,
    /// Then a sample of `sched:sched_switch` is taken whenever a thread stops running.
    #[prost(bool, tag = "6")]
    traces_off_cpu: bool,
}

#[derive(Message)]
struct Switch {
    #[prost(bool, tag = "1")]
    is_on: bool,
    #[prost(uint64, tag = "2")]
    time: u64,
    #[prost(int32, tag = "3")]
    tid: i32,
}

#[derive(Deserialize)]
struct SimpleperfImporter {}

impl Importer for SimpleperfImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let Records { samples, losses, files, threads, about, switches } = records(input)?;
        let files: FxHashMap<u32, &File> = files.iter().map(|file| (file.id, file)).collect();
        let threads: FxHashMap<i32, &Thread> = threads.iter().map(|it| (it.tid, it)).collect();
        let mut resumptions =
            Vec::from_iter(switches.iter().filter(|it| it.is_on).map(|it| (it.tid, it.time)));
        resumptions.sort_unstable();

        let (mut builder, mut log, mut frames) =
            (Builder::new(), SampleLog::default(), FxHashMap::default());
        about.events.iter().for_each(|name| log.declare_event(name));
        for (number, sample) in samples.iter().enumerate() {
            let mut stack = None;
            for call in sample.calls.iter().rev() {
                let missing = || {
                    Error::new(format!(
                        "sample {number}: symbol {} of file {} does not exist",
                        call.symbol, call.file
                    ))
                };
                let read = || frame(call, files.get(&call.file)?, &mut builder);
                let frame = frames.entry(*call).or_insert_with(read).ok_or_else(missing)?;
                stack = Some(builder.stack(stack, frame));
            }
            let (mut event, mut period) =
                (about.events.get(sample.event as usize).map(|it| &**it), sample.period);
            if about.traces_off_cpu && event == Some("sched:sched_switch") {
                let next = resumptions
                    .get(resumptions.partition_point(|&it| it <= (sample.tid, sample.time)));
                // A thread that never runs again has most likely ended.
                let resumed = next.filter(|it| it.0 == sample.tid).map_or(sample.time, |it| it.1);
                (event, period) = (Some(OFF_CPU_TIME), Some(resumed - sample.time));
            }
            let thread = threads.get(&sample.tid);
            let name = &String::from_utf8_lossy(thread.map_or(&[], |it| &it.name));
            let (pid, tid, time) = (thread.map(|it| it.pid), Some(sample.tid), Some(sample.time));
            let begun = log.begin(
                &SampleFields { name, pid, tid, cpu: None, time, period, event },
                &mut builder,
            );
            log.add(&begun, stack, &mut builder);
        }
        match losses.iter().fold(0, |sum: usize, it| sum.saturating_add(it.samples as usize)) {
            0 if samples.is_empty() => cx.warn(NO_SAMPLES),
            0 => {}
            lost => cx.caveat(
                CaveatKind::LostSamples,
                format!("simpleperf lost {} while recording", count(lost, "sample")),
            ),
        }
        let mut profile = builder.finish();
        warn_of_replaced_text(&profile, cx);
        log.finish(&mut profile);
        profile.meta.product = if about.app.is_empty() { "simpleperf".into() } else { about.app };
        Ok(profile)
    }
}

/// Each follows its length, and a length of 0 ends them.
fn records(input: Input) -> Result<Records> {
    let (mut source, mut records) = (BufReader::new(input.bytes()), Records::default());
    let (mut bytes, mut start) = (Vec::new(), MAGIC.len());
    source.by_ref().take(start as u64).read_to_end(&mut bytes)?;
    if bytes != MAGIC {
        return Err(Error::new("byte 0: expected `SIMPLEPERF` and the version 1"));
    }
    loop {
        let mut take = |length: u32| {
            let mut bytes = Vec::new();
            let is_whole =
                source.by_ref().take(length.into()).read_to_end(&mut bytes)? == length as usize;
            let cut = || {
                Error::new(format!("byte {start}: the file is cut short, and its names come last"))
            };
            is_whole.then_some(bytes).ok_or_else(cut)
        };
        let length = take(4)?.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte));
        if length == 0 {
            return Ok(records);
        }
        records
            .merge(&*take(length)?)
            .map_err(|cause| Error::new(cause).at(format!("byte {start}")))?;
        start += 4 + length as usize;
    }
}

fn frame(call: &Call, file: &File, builder: &mut Builder) -> Option<FrameId> {
    let path = String::from_utf8_lossy(&file.path);
    let lib = Some(builder.lib(Lib::at(&path)));
    let mut frame = match usize::try_from(call.symbol) {
        Ok(symbol) => {
            builder.native_frame(&String::from_utf8_lossy(file.symbols.get(symbol)?), lib)
        }
        Err(_) => builder.address_frame(call.address, lib),
    };
    frame.category = Some(category(path.starts_with("[kernel") || path.ends_with(".ko"), builder));
    Some(builder.frame(frame))
}
