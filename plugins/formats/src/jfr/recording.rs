//! Gathers the samples of all chunks.

use profpipe_core::import::{
    EventTables, NO_SAMPLES, Row, as_idle, tell_of_cut_stacks, warn_of_replaced_text,
};
use profpipe_core::model::{
    Builder, CaveatKind, Label, LabelSetId, LabelValue, Profile, Start, ThreadId, Tid, WeightType,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::chunk::{Chunk, Value};
use super::events::{Amount, Event, SAMPLED, Settings};
use super::stacks::{Stacks, class_name};

/// async-profiler's state of a thread that is not running.
const SLEEPING: &str = "STATE_SLEEPING";

#[derive(Clone, Copy)]
enum Role {
    /// A position in `SAMPLED`.
    Sample(usize),
    Setting,
    Process,
    LostBytes,
    LostSamples,
}

fn role(type_name: &str) -> Option<Role> {
    match type_name {
        "jdk.ActiveSetting" => Some(Role::Setting),
        "jdk.JVMInformation" => Some(Role::Process),
        "jdk.DataLoss" => Some(Role::LostBytes),
        "jdk.CPUTimeSamplesLost" => Some(Role::LostSamples),
        _ => SAMPLED.iter().position(|it| it.0 == type_name).map(Role::Sample),
    }
}

#[derive(Default)]
pub(super) struct Recording {
    builder: Builder,
    tables: EventTables,
    settings: Settings,
    /// In nanoseconds since 1970.
    start: Option<u64>,
    /// By the system's id, which may be used again, the ids that Java gave.
    java_ids: FxHashMap<i64, i64>,
    pid: Option<i64>,
    /// By event: its samples, and those whose stack is cut short.
    counts: FxHashMap<usize, [usize; 2]>,
    lost_bytes: usize,
    lost_samples: usize,
}

/// By where the values are in one chunk.
#[derive(Default)]
struct Known<'a> {
    stacks: Stacks<'a>,
    threads: FxHashMap<Option<usize>, ThreadId>,
    labels: FxHashMap<[Option<usize>; 2], Option<LabelSetId>>,
}

impl Recording {
    pub(super) fn add(&mut self, chunk: &Chunk) -> Result<()> {
        let header = &chunk.header;
        let start =
            header.start.wrapping_sub(*self.start.get_or_insert(header.start)) as i64 as f64 / 1e6;
        let meta = &mut self.builder.profile.meta;
        meta.recording_start = Some(meta.recording_start.unwrap_or(0.0).min(start));
        meta.recording_end =
            Some(meta.recording_end.unwrap_or(0.0).max(start + header.duration as f64 / 1e6));
        let mut known = Known::default();
        chunk.for_each(role, |role, event| {
            let amount = |name| event.number(name).unwrap_or(0).clamp(0, u32::MAX.into()) as usize;
            match role {
                Role::Sample(kind) => self.add_sample(kind, event, (chunk, start), &mut known)?,
                Role::Setting => _ = self.add_setting(event, chunk),
                Role::Process => self.pid = event.number("pid").or(self.pid),
                Role::LostBytes => self.lost_bytes += amount("amount"),
                Role::LostSamples => self.lost_samples += amount("lostSamples"),
            }
            Ok(())
        })
    }

    fn add_setting(&mut self, setting: Value, chunk: &Chunk) -> Option<()> {
        let of = &chunk.types.0.get(&(setting.number("id")? as u64))?.name;
        // async-profiler files some settings under the recording.
        let of = if of == "jdk.ActiveRecording" { SAMPLED[0].0 } else { of };
        let event = SAMPLED.iter().find(|it| it.0 == of)?.1;
        self.settings.add(event, &setting.text("name")?, &setting.text("value")?);
        Some(())
    }

    /// `start` is the chunk's, in the profile's time.
    fn add_sample<'a>(
        &mut self,
        kind: usize,
        sample: Value<'a>,
        (chunk, start): (&Chunk, f64),
        known: &mut Known<'a>,
    ) -> Result<()> {
        let (type_name, event, amount, class_field) = &SAMPLED[kind];
        let number = |name| {
            sample
                .number(name)
                .ok_or_else(|| Error::new(format!("{type_name} has no field `{name}`")))
        };
        let in_ms = |ticks: i64| ticks as f64 * 1e3 / chunk.header.ticks_per_second as f64;
        let time =
            start + in_ms(number("startTime")?.wrapping_sub(chunk.header.start_ticks as i64));
        let (weight, stretch) = match amount {
            Amount::One => (1.0, 0.0),
            Amount::Field(name) => (number(name)? as f64, 0.0),
            Amount::Duration => number("duration").map(in_ms).map(|ms| ((ms * 1e6).round(), ms))?,
        };

        let trace = sample.get("stackTrace");
        let mut stack = trace.and_then(|trace| known.stacks.stack(trace, &mut self.builder));
        let [all, cut] = self.counts.entry(*event as usize).or_default();
        *all += 1;
        *cut += usize::from(trace.and_then(|trace| trace.number("truncated")) == Some(1));
        let (state, class) = (sample.text("state"), sample.get(class_field));
        if state.as_deref() == Some(SLEEPING) {
            stack = stack.map(|stack| as_idle(stack, &mut self.builder));
            // Its older versions write wall-clock samples as execution samples.
            if *event == Event::Execution {
                self.settings.trigger = Some("wall".into());
            }
        }
        let key = [sample.get("state"), class].map(|value| Some(value?.at));
        let labels = *known.labels.entry(key).or_insert_with(|| {
            let class = class.and_then(|class| class.text("name")).map(|name| class_name(&name));
            let builder = &mut self.builder;
            let labels =
                [("state", state.as_deref()), ("class", class.as_deref())].map(|(key, value)| {
                    let value = LabelValue::Text(builder.string(value?));
                    Some(Label::new(builder.string(key), value))
                });
            builder.labels(labels.into_iter().flatten())
        });

        let thread = sample.get("sampledThread").or_else(|| sample.get("eventThread"));
        let thread =
            *known.threads.entry(thread.map(|it| it.at)).or_insert_with(|| self.thread(thread));
        let row = Row { stack, time: Some(time), stretch, labels, idle: None, weights: &[weight] };
        self.tables.add(thread, *event as usize, row);
        Ok(())
    }

    fn thread(&mut self, thread: Option<Value>) -> ThreadId {
        let [id, java_id] = ["osThreadId", "javaThreadId"]
            .map(|name| thread.and_then(|it| it.number(name)).unwrap_or(0));
        // Virtual threads all have the id 0.
        let tid = match *self.java_ids.entry(id).or_insert(java_id) == java_id {
            true => Tid::Number(id),
            false => Tid::Text(format!("{id}.{java_id}")),
        };
        let name = thread.and_then(|it| it.text("javaName").or_else(|| it.text("osName")));
        let name = name.unwrap_or_else(|| format!("Thread {tid}").into());
        let thread = self.builder.thread(0, tid, &name);
        self.builder.profile.threads[thread].is_main = name == "main";
        thread
    }

    pub(super) fn finish(self, cx: &mut Context) -> Profile {
        let mut profile = self.builder.finish();
        let has = |event: Event| self.tables.has(event as usize);
        let mut kinds = vec![vec![WeightType::samples()]; SAMPLED.len()];
        for &(_, event, ..) in SAMPLED.iter().filter(|it| has(it.1)) {
            kinds[event as usize] = vec![self.settings.weight(event, has, cx)];
        }
        let default = (0..kinds.len()).find(|&event| self.tables.has(event)).unwrap_or(0);
        self.tables.finish(&kinds, default, &mut profile);

        match self.counts.get(&default) {
            None => cx.warn(NO_SAMPLES),
            Some(&[all, cut @ (1..)]) => {
                let advice = "start Java with -XX:FlightRecorderOptions:stackdepth=2048";
                tell_of_cut_stacks(cut as f64 / all as f64, advice, cx);
            }
            _ => {}
        }
        for (lost, what) in [(self.lost_bytes, "byte"), (self.lost_samples, "sample")] {
            if lost > 0 {
                cx.caveat(
                    CaveatKind::LostSamples,
                    format!("the recorder lost {}, so totals may be too low", count(lost, what)),
                );
            }
        }
        warn_of_replaced_text(&profile, cx);
        profile
            .processes
            .iter_mut()
            .for_each(|process| process.pid = self.pid.unwrap_or(0).to_string());
        let meta = &mut profile.meta;
        meta.interval =
            kinds[default][0].period.as_ref().and_then(|period| period.in_milliseconds());
        meta.start = Start::from_ms((self.start.unwrap_or(0) / 1000) as f64 / 1e3);
        (meta.product, meta.symbolicated) = ("Java".into(), Some(true));
        profile
    }
}
