//! The samples and allocations in a trace of .NET's EventPipe. Its methods get their names at its end.

mod blocks;

use std::collections::BTreeMap;

use profpipe_core::import::{EventTables, NO_SAMPLES, Row, tell_of_lost_samples};
use profpipe_core::model::{
    Builder, CaveatKind, FrameId, LabelSetId, Lib, Profile, Quantity, Start, Unit, WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Plugin};
use profpipe_core::wording::count;
use profpipe_core::{Result, register_outside_tests};
use prost::bytes::Buf;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use self::blocks::{Event, Trace, text};

const SAMPLER: &str = "Microsoft-DotNETCore-SampleProfiler";
const RUNTIME: &str = "Microsoft-Windows-DotNETRuntime";
const RUNDOWN: &str = "Microsoft-Windows-DotNETRuntimeRundown";
/// The mean number of bytes between the allocations that .NET 10 samples.
const BYTES_BETWEEN_SAMPLES: f64 = 102_400.0;

register_outside_tests! {
    Plugin::importer::<NettraceImporter>("nettrace", "The samples and allocations in a trace of .NET", |probe| {
        probe.bytes().starts_with(b"Nettrace").into()
    })
    .with_endings(&[".nettrace"])
    .with_features(&[Threads, Times, Labels, Libraries, SeveralWeights, Units, SamplesWithoutStack])
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sample,
    /// It stands for the 100 KB or so since the last one.
    AllocationTick,
    SampledAllocation,
}

struct Recorded {
    kind: Kind,
    thread: u64,
    time: f64,
    stack: Option<usize>,
    weight: f64,
    allocated_type: Option<LabelSetId>,
}

struct Method {
    end: u64,
    module: u64,
    name: String,
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    rows: Vec<Recorded>,
    /// By the start of its code. It has a range for each time that it was compiled.
    methods: BTreeMap<u64, Method>,
    modules: FxHashMap<u64, String>,
    failed_samples: usize,
}

#[derive(Deserialize)]
struct NettraceImporter {}

impl Importer for NettraceImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut reader = Reader::default();
        let trace = Trace::read(input.bytes(), |event| reader.read(event))?;
        if !trace.is_whole {
            cx.caveat(
                CaveatKind::LostSamples,
                "the trace is cut short, so it lacks its last events and most names",
            );
        }
        if let lost @ 1.. = trace.lost as usize + reader.failed_samples {
            let text = format!("the runtime lost {} while recording", count(lost, "event"));
            tell_of_lost_samples(&text, lost, reader.rows.len(), cx);
        }
        if reader.rows.is_empty() {
            cx.warn(NO_SAMPLES);
        }
        let mut frames = FxHashMap::default();
        let mut stack_of = |addresses: &[u64]| {
            let frames = addresses
                .iter()
                .rev()
                .map(|&it| *frames.entry(it).or_insert_with(|| reader.frame(it)));
            let mut frames: Vec<FrameId> = frames.collect();
            // The sampler has a running method call this, so that its thread can be stopped.
            while frames
                .pop_if(|frame| reader.builder.profile.frame_name(*frame).contains("PollGC"))
                .is_some()
            {}
            reader.builder.stack_of(frames)
        };
        let stacks = Vec::from_iter(trace.stacks.iter().map(|addresses| stack_of(addresses)));

        let Reader { mut builder, mut rows, .. } = reader;
        // Both stand for the same bytes.
        let has_ticks = rows.iter().any(|it| it.kind == Kind::AllocationTick);
        rows.retain(|it| !has_ticks || it.kind != Kind::SampledAllocation);
        let mut tables = EventTables::default();
        for it in &rows {
            let thread = builder.thread(
                trace.pid,
                it.thread.cast_signed(),
                &format!("thread {}", it.thread),
            );
            builder.profile.threads[thread].is_main = it.thread == u64::from(trace.pid);
            let (stack, labels) = (it.stack.and_then(|stack| stacks[stack]), it.allocated_type);
            let row =
                Row { stack, time: Some(it.time), labels, weights: &[it.weight], ..Row::default() };
            tables.add(thread, usize::from(it.kind != Kind::Sample), row);
        }
        let mut profile = builder.finish_named(".NET");
        let kinds = [
            WeightType::samples().measuring(Quantity::WallTime),
            WeightType::new("alloc_space", Unit::Bytes),
        ];
        let default = usize::from(!tables.has(0) && tables.has(1));
        tables.finish(&kinds.map(|kind| vec![kind]), default, &mut profile);
        profile.meta.start = trace.date.map_or(Start::Unknown, Start::Date);
        profile.meta.interval = interval(&profile).filter(|_| default == 0);
        profile.compact();
        Ok(profile)
    }
}

/// The sampler rests for a millisecond after each round, so its samples are further apart than that.
fn interval(profile: &Profile) -> Option<f64> {
    let times = profile
        .threads
        .iter()
        .filter_map(|thread| thread.tables[0].times.as_ref())
        .max_by_key(|it| it.len())?;
    Some((times.last()? - times.first()?) / (times.len() - 1) as f64).filter(|&ms| ms > 0.0)
}

impl Reader {
    fn read(&mut self, event: Event) -> Option<()> {
        let from = |offset: usize| event.payload.get(offset..);
        let number = |offset: usize| from(offset)?.try_get_u64_le().ok();
        let (kind, weight, allocated_type) = match (event.provider, event.id) {
            (SAMPLER, 0) if from(0)?.try_get_u32_le().ok()? == 0 => {
                self.failed_samples += 1;
                return Some(());
            }
            (SAMPLER, 0) => (Kind::Sample, 1.0, None),
            (RUNTIME, 10) if event.version >= 2 => (
                Kind::AllocationTick,
                number(10)? as f64,
                text(&mut from(18 + event.pointer_size)?),
            ),
            (RUNTIME, 303) => {
                let mut rest = from(6 + event.pointer_size)?;
                let name = text(&mut rest)?;
                let size = rest.get(event.pointer_size..)?.try_get_u64_le().ok()?.max(1) as f64;
                (
                    Kind::SampledAllocation,
                    (size / -(-size / BYTES_BETWEEN_SAMPLES).exp_m1()).round(),
                    Some(name),
                )
            }
            (RUNTIME, 143) | (RUNDOWN, 143 | 144) => {
                let (start, size, mut names) =
                    (number(16)?, from(24)?.try_get_u32_le().ok()?, from(36)?);
                let name = format!("{}.{}", text(&mut names)?, text(&mut names)?);
                self.methods.insert(
                    start,
                    Method { end: start.saturating_add(size.into()), module: number(8)?, name },
                );
                return Some(());
            }
            (RUNTIME, 152) | (RUNDOWN, 153 | 154) => {
                self.modules.insert(number(0)?, text(&mut from(24)?)?);
                return Some(());
            }
            _ => return Some(()),
        };
        let label = allocated_type.map(|name| self.builder.text_label("type", &name));
        let allocated_type = self.builder.labels(label);
        self.rows.push(Recorded {
            kind,
            thread: event.thread,
            time: event.time,
            stack: event.stack,
            weight,
            allocated_type,
        });
        Some(())
    }

    /// A call may be a method's last instruction, and so return to its end.
    fn frame(&mut self, address: u64) -> FrameId {
        let frame =
            match self.methods.range(..=address).next_back().filter(|(_, it)| address <= it.end) {
                Some((_, method)) => {
                    let lib = self
                        .modules
                        .get(&method.module)
                        .map(|path| self.builder.lib(Lib::at(path)));
                    self.builder.native_frame(&method.name, lib)
                }
                None => self.builder.address_frame(address, None),
            };
        self.builder.frame(frame)
    }
}
