//! Gathers the samples of all chunks.

use std::cmp::Reverse;

use profpipe_core::import::{
    EventTables, HARMLESS_SHARE, NO_SAMPLES, Row, as_idle, tell_of_cut_stacks,
    warn_of_replaced_text,
};
use profpipe_core::model::{
    Builder, CaveatKind, Label, LabelSetId, LabelValue, Profile, StackId, Start, ThreadId, Tid,
    WeightType,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::chunk::{Chunk, Value};
use super::events::{Amount, Event, SAMPLED, sampled};
use super::layout::{Layout, SituationKey};
use super::stacks::{Stacks, class_name};
use super::survey::{Survey, fact};

/// async-profiler's states of a thread that is not running, and of one that a CPU clock sampled.
const SLEEPING: &str = "STATE_SLEEPING";
const ON_CPU: &str = "STATE_DEFAULT";
/// Where few recur, keeping all would only take memory.
const MOST_SITUATIONS: usize = 14_000;

#[derive(Default)]
pub(super) struct Recording {
    builder: Builder,
    tables: EventTables,
    survey: Survey,
    /// In nanoseconds since 1970.
    start: Option<u64>,
    /// By the system's id, which may be used again, the ids that Java gave.
    java_ids: FxHashMap<i64, i64>,
    /// By event: its samples, and those whose stack is cut short.
    counts: [[usize; 2]; SAMPLED.len()],
    /// The allocation samples that reach back before the recording.
    carried_over: usize,
    /// By name, the events that are not read: whether they can have stacks, and their number.
    left_out: FxHashMap<String, (bool, usize)>,
}

/// By where the values are in one chunk.
#[derive(Default)]
struct Known<'a> {
    stacks: Stacks<'a>,
    threads: FxHashMap<Option<usize>, ThreadId>,
    labels: FxHashMap<[Option<usize>; 2], Option<LabelSetId>>,
    situations: FxHashMap<SituationKey, Situation>,
}

/// All of a sample but its time and its amount.
#[derive(Clone, Copy)]
struct Situation {
    event: Event,
    thread: ThreadId,
    stack: Option<StackId>,
    is_cut: bool,
    labels: Option<LabelSetId>,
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
        for (kind, events) in chunk.event_counts() {
            if sampled(&kind.name).is_none() && fact(&kind.name).is_none() {
                let has_stacks = kind.fields.iter().any(|field| field.name == "stackTrace");
                self.left_out.entry(kind.name.clone()).or_insert((has_stacks, 0)).1 += events;
            }
        }
        self.survey.add(chunk)?;
        if self.survey.last_old_objects.is_some() {
            self.tables.clear(Event::OldObject as usize);
        }
        let mut known = Known::default();
        chunk.for_each(
            |kind| Layout::of(kind, &chunk.types),
            |layout, event, numbers| {
                self.add_sample(layout, (event, numbers), (chunk, start), &mut known)
            },
        )
    }

    /// `start` is the chunk's, in the profile's time.
    fn add_sample<'a>(
        &mut self,
        layout: &Layout,
        (sample, numbers): (Value<'a>, &[u64]),
        (chunk, start): (&Chunk, f64),
        known: &mut Known<'a>,
    ) -> Result<()> {
        let (type_name, event, ref amount, _) = SAMPLED[layout.kind];
        let number = |name, position: Option<usize>| {
            let number = position.map(|at| numbers[at] as i64).or_else(|| sample.number(name));
            number.ok_or_else(|| Error::new(format!("{type_name} has no field `{name}`")))
        };
        let mut ticks = number("startTime", layout.start_time)?;
        match event {
            Event::Allocation if self.survey.carried_over.contains(&sample.at) => {
                self.carried_over += 1;
                return Ok(());
            }
            Event::OldObject if Some(ticks) != self.survey.last_old_objects => return Ok(()),
            Event::OldObject => ticks = sample.number("allocationTime").unwrap_or(ticks),
            _ => {}
        }
        let key = layout.situation_key(sample.type_id, numbers);
        let Situation { event, thread, stack, is_cut, labels } = match known.situations.get(&key) {
            Some(&situation) => situation,
            None => {
                let situation = self.situation(layout.kind, sample, known);
                if known.situations.len() == MOST_SITUATIONS {
                    known.situations.clear();
                }
                *known.situations.entry(key).or_insert(situation)
            }
        };
        let time = start + chunk.in_ms(ticks.wrapping_sub(chunk.header.start_ticks as i64));
        let stated = amount.field().map_or(Ok(1), |name| number(name, layout.amount))?;
        let in_ns = || (chunk.in_ms(stated) * 1e6).round();
        let (weight, mut stretch) = match amount {
            Amount::One | Amount::Field(_) => (stated as f64, 0.0),
            Amount::OwnPeriod => (in_ns(), 0.0),
            Amount::Duration => (in_ns(), chunk.in_ms(stated)),
        };
        let settings = &mut self.survey.settings;
        if event == Event::CpuTime {
            settings.add_own_period(weight);
        } else if event == Event::Wall && weight > 1.0 {
            // One event stands for a sleeping thread's samples in a row.
            let by_period = || Some(*settings.periods(event).first()? as f64 / 1e6 * weight);
            let stated = sample.number("timeSpan").map(|ticks| chunk.in_ms(ticks));
            stretch = stated.or_else(by_period).unwrap_or(0.0);
        }
        let [all, cut] = &mut self.counts[event as usize];
        *all += 1;
        *cut += usize::from(is_cut);
        let (time, stretch) = (Some(time), stretch.max(0.0));
        let row = Row { stack, time, stretch, labels, idle: None, weights: &[weight] };
        self.tables.add(thread, event as usize, row);
        Ok(())
    }

    fn situation<'a>(
        &mut self,
        kind: usize,
        sample: Value<'a>,
        known: &mut Known<'a>,
    ) -> Situation {
        let (_, mut event, _, class_field) = SAMPLED[kind];
        let (state, mut class) = (sample.text("state"), sample.get(class_field));
        let settings = &mut self.survey.settings;
        match event {
            Event::OldObject => class = sample.get("object").and_then(|object| object.get("type")),
            // async-profiler writes wall-clock samples as execution samples unless it batches them.
            Event::Execution if settings.has_wall_clock() && state.as_deref() != Some(ON_CPU) => {
                event = Event::Wall;
            }
            Event::Execution if state.as_deref() == Some(SLEEPING) => {
                settings.trigger = Some("wall".into());
            }
            _ => {}
        }
        let trace = sample.get("stackTrace");
        let (mut stack, is_cut) =
            trace.map(|trace| known.stacks.stack(trace, &mut self.builder)).unwrap_or_default();
        if state.as_deref() == Some(SLEEPING) {
            stack = stack.map(|stack| as_idle(stack, &mut self.builder));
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
        Situation { event, thread, stack, is_cut, labels }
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
        self.tell_of_missing_samples(cx);
        let mut profile = self.builder.finish_named("Java");
        let has = |event: Event| self.tables.has(event as usize);
        let mut kinds = vec![vec![WeightType::samples()]; SAMPLED.len()];
        for &(_, event, ..) in SAMPLED.iter().filter(|it| has(it.1)) {
            kinds[event as usize] = vec![self.survey.settings.weight(event, has, cx)];
        }
        let default = (0..kinds.len()).find(|&event| self.tables.has(event)).unwrap_or(0);
        self.tables.finish(&kinds, default, &mut profile);

        match self.counts[default] {
            [0, _] => cx.warn(NO_SAMPLES),
            [all, cut @ (1..)] => {
                let advice = "start Java with -XX:FlightRecorderOptions:stackdepth=2048";
                tell_of_cut_stacks(cut as f64 / all as f64, advice, cx);
            }
            _ => {}
        }
        warn_of_replaced_text(&profile, cx);
        profile
            .processes
            .iter_mut()
            .for_each(|process| process.pid = self.survey.pid.unwrap_or(0).to_string());
        let meta = &mut profile.meta;
        meta.interval =
            kinds[default][0].period.as_ref().and_then(|period| period.in_milliseconds());
        meta.start = Start::from_ms((self.start.unwrap_or(0) / 1000) as f64 / 1e3);
        let mut left_out = Vec::from_iter(self.left_out);
        left_out.sort_by_cached_key(|(name, rank)| (Reverse(*rank), name.clone()));
        meta.provenance.left_out =
            left_out.into_iter().map(|(name, (_, events))| (name, events)).collect();
        profile
    }

    fn tell_of_missing_samples(&self, cx: &mut Context) {
        let read = |event: Event| self.counts[event as usize][0];
        let Survey { lost_bytes, lost_samples, .. } = self.survey;
        let lost = |amount| format!("the recorder lost {amount}, so totals may be too low");
        if lost_bytes > 0 {
            cx.caveat(CaveatKind::LostSamples, lost(count(lost_bytes, "byte")));
        }
        if lost_samples as f64 > HARMLESS_SHARE * read(Event::CpuTime) as f64 {
            cx.caveat(CaveatKind::LostSamples, lost(count(lost_samples, "sample")));
        } else if lost_samples > 0 {
            cx.add_caveat(CaveatKind::LostSamples, lost(count(lost_samples, "sample")));
        }
        if self.carried_over > 0 {
            let text = format!(
                "alloc_space lacks the first sample of {}, which also weighs what was allocated before the recording",
                count(self.carried_over, "thread")
            );
            // Among many samples, one more would change no answer.
            match self.carried_over * 10 > read(Event::Allocation) {
                true => cx.add_caveat(CaveatKind::LostSamples, text),
                false => cx.note(text),
            }
        }
    }
}
