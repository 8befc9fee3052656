//! The second pass over a recording: finds the samples' stacks on all cores, and files the samples.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use linux_perf_data::linux_perf_event_reader::{AttrFlags, CpuMode};
use profpipe_core::import::RecentStacks;
use profpipe_core::model::{Builder, FrameId, LibId, Profile, StackId, TIMER_NAME};
use profpipe_core::{Error, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::code::Code;
use super::events::Events;
use super::fields::Fields;
use super::history::{Moment, Stamp};
use super::libraries::Libraries;
use super::losses::{Cut, Losses};
use super::records::{DataFile, Record, kind};
use super::sample::Sample;
use super::switches::{self, SwitchStacks, Turn, Wait};
use super::unwind::Caches;
use super::walk::{Place, Walker};
use crate::perf::{OFF_CPU_TIME, SampleFields, SampleLog, category};

const BATCH_BYTES: usize = 4 << 20;

/// One sample of one event.
#[derive(Clone, Copy)]
struct Row {
    moment: Moment,
    time: Option<u64>,
    pid: i32,
    tid: i32,
    cpu: Option<u32>,
    event: usize,
    period: u64,
    stack: Option<StackId>,
}

/// A sample whose stack is still to be found.
struct Waiting {
    /// In the batch.
    bytes: Range<usize>,
    mode: CpuMode,
    event: usize,
    /// A sample of a group gives a row for each of its events.
    rows: Range<usize>,
}

type Walked = (Range<usize>, Vec<Place>, Option<Cut>);

pub(super) struct Rows<'a, 'b> {
    events: &'a Events,
    walker: Walker<'a, 'b>,
    is_big_endian: bool,
    are_timed: bool,
    /// One for each thread.
    caches: Vec<Mutex<Caches>>,
    batch: Vec<u8>,
    waiting: Vec<Waiting>,
    /// Of the batch before, whose stacks are interned while this one's are found.
    walked: Vec<Walked>,
    /// By id, and by thread where threads count on their own.
    totals: FxHashMap<(u64, i32), u64>,
    rows: Vec<Row>,
    frames: Frames<'a, 'b>,
    losses: Losses,
}

impl<'a, 'b> Rows<'a, 'b> {
    pub(super) fn read(
        files: &mut [DataFile],
        events: &'a Events,
        walker: Walker<'a, 'b>,
    ) -> Result<(Profile, Losses)> {
        let (builder, known, libs, recent) = Default::default();
        let (batch, waiting, walked, totals, rows, losses) = Default::default();
        let mut all = Self {
            events,
            walker,
            is_big_endian: files.iter().any(|file| file.is_big_endian),
            are_timed: events.are_timed(),
            caches: (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect(),
            frames: Frames { libraries: walker.libraries, builder, known, libs, recent },
            batch,
            waiting,
            walked,
            totals,
            rows,
            losses,
        };
        let mut position = 0;
        for file in files {
            file.for_each(
                |it| it == kind::SAMPLE,
                &mut position,
                |record, at| all.add(record, at),
            )?;
        }
        // The second round only interns.
        all.process_batch();
        all.process_batch();
        Ok(all.finish())
    }

    fn add(&mut self, record: Record, position: u64) -> Result<()> {
        let Some(event) = self.events.of(record) else {
            self.losses.of_unknown_events += 1;
            return Ok(());
        };
        let sample = Sample::parse(record.fields, &self.events.all[event]);
        let Sample { time, pid, tid, cpu, period, counters, .. } =
            sample.ok_or_else(|| Error::new("the sample ends before its fields do"))?;
        let moment = Stamp { position, time }.moment(self.are_timed);
        // Dropped this early so that no warning counts its stacks.
        if self.walker.history.name(tid, moment) == Some(TIMER_NAME) {
            return Ok(());
        }
        let row = Row { moment, time, pid, tid, cpu, event, period, stack: None };
        let first_row = self.rows.len();
        self.rows.extend(counters.is_empty().then_some(row));
        let is_by_thread = self.events.all[event].attributes.flags.contains(AttrFlags::INHERIT);
        for (id, total) in counters {
            let before = self.totals.insert((id, if is_by_thread { tid } else { 0 }), total);
            match (self.events.with_id(id), total.saturating_sub(before.unwrap_or(0))) {
                (_, 0) => {}
                (Some(event), period) => self.rows.push(Row { event, period, ..row }),
                (None, _) => self.losses.of_unknown_events += 1,
            }
        }
        if self.rows.len() > first_row {
            let start = self.batch.len();
            self.batch.extend_from_slice(record.fields.rest);
            let (bytes, rows) = (start..self.batch.len(), first_row..self.rows.len());
            self.waiting.push(Waiting {
                bytes,
                mode: CpuMode::from_misc(record.misc),
                event,
                rows,
            });
        }
        if self.batch.len() >= BATCH_BYTES {
            self.process_batch();
        }
        Ok(())
    }

    fn process_batch(&mut self) {
        let walk = |Waiting { bytes, mode, event, rows }: &Waiting| -> Option<Walked> {
            let event = &self.events.all[*event];
            let sample =
                Sample::parse(Fields::new(&self.batch[bytes.clone()], self.is_big_endian), event)?;
            let caches =
                &self.caches[rayon::current_thread_index().unwrap_or(0) % self.caches.len()];
            let caches = &mut *caches.lock().unwrap_or_else(PoisonError::into_inner);
            let (places, cut) =
                self.walker.stack(&sample, *mode, event, self.rows[rows.start].moment, caches);
            Some((rows.clone(), places, cut))
        };
        let intern =
            |(rows, places, _): &Walked| self.frames.stack(self.rows[rows.start].tid, places);
        let (stacks, walked): (Vec<_>, _) = rayon::join(
            || self.walked.iter().map(intern).collect(),
            || self.waiting.par_iter().filter_map(walk).collect(),
        );
        for ((rows, _, cut), stack) in
            std::mem::replace(&mut self.walked, walked).into_iter().zip(stacks)
        {
            self.rows[rows].iter_mut().for_each(|row| row.stack = stack);
            self.losses.count_stack(cut);
        }
        self.batch.clear();
        self.waiting.clear();
    }

    /// Adds a row for each time that a thread was blocked, as of one more event.
    fn add_waits(&mut self) {
        let (events, switches) = (&self.events.all, &self.walker.survey.switches);
        if !self.are_timed || events.iter().any(|event| event.name == OFF_CPU_TIME) {
            return;
        }
        let are_at_switch =
            Vec::from_iter(events.iter().map(|it| switches::is_taken_at_switch(&it.name)));
        let mut stacks = SwitchStacks::default();
        for row in self.rows.iter().filter(|row| are_at_switch[row.event]) {
            stacks.entry(row.tid).or_default().push((row.moment, row.stack));
        }
        let times =
            self.rows.iter().filter_map(|row| row.time).chain(switches.iter().map(|it| it.time));
        let mut waits = switches::waits(switches, &stacks, times.max().unwrap_or(0));
        waits
            .retain(|it| self.walker.history.name(it.start.tid, it.start.time) != Some(TIMER_NAME));
        self.losses.count_waits(&waits);
        self.rows.extend(waits.into_iter().map(|Wait { start, nanoseconds, stack }| Row {
            moment: start.time,
            time: Some(start.time),
            pid: start.pid,
            tid: start.tid,
            cpu: None,
            event: events.len(),
            period: nanoseconds,
            stack,
        }));
        self.rows.sort_by_key(|row| row.moment);
    }

    fn finish(mut self) -> (Profile, Losses) {
        self.rows.sort_by_key(|row| row.moment);
        self.add_waits();
        let (mut builder, mut log) = (self.frames.builder, SampleLog::default());
        self.events.all.iter().for_each(|event| log.declare_event(&event.name));
        let have_times = self.rows.iter().all(|row| row.time.is_some());
        for Row { moment, time, pid, tid, cpu, event, period, stack } in self.rows {
            let nameless;
            let name = match self.walker.history.name(tid, moment) {
                Some(name) => name,
                None if tid == 0 => "swapper",
                None => {
                    nameless = format!(":{tid}");
                    &nameless
                }
            };
            let recorded = self.events.all.get(event);
            let fields = SampleFields {
                name,
                pid: Some(pid),
                tid: Some(tid),
                cpu,
                time: time.filter(|_| have_times),
                period: Some(period),
                event: Some(recorded.map_or(OFF_CPU_TIME, |event| &event.name)),
            };
            let sample = log.begin(&fields, &mut builder);
            log.add(&sample, stack, &mut builder);
            if recorded.is_none() {
                let samples = &mut builder.profile.threads[sample.thread].tables[0];
                samples.set_stretch(samples.len() - 1, period as f64 / 1e6);
            }
        }
        let mut profile = builder.finish();
        log.finish(&mut profile);
        profile.meta.symbolicated = Some(false);
        let preemptions =
            self.walker.survey.switches.iter().filter(|it| it.turn == Turn::Preempted).count();
        profile
            .meta
            .provenance
            .left_out
            .extend((preemptions > 0).then(|| ("preemption".into(), preemptions)));
        (profile, self.losses)
    }
}

/// Interns places as frames.
struct Frames<'a, 'b> {
    libraries: &'a Libraries<'b>,
    builder: Builder,
    known: FxHashMap<Place, FrameId>,
    libs: FxHashMap<u32, LibId>,
    recent: RecentStacks<Place>,
}

impl Frames<'_, '_> {
    fn stack(&mut self, tid: i32, places: &[Place]) -> Option<StackId> {
        let Self { libraries, builder, known, libs, recent } = self;
        recent.intern(tid.cast_unsigned() as usize, places, builder, |&place, _, builder| {
            *known.entry(place).or_insert_with(|| {
                let lib = place.code.map(|code| {
                    *libs.entry(code).or_insert_with(|| builder.lib(libraries.lib(code).clone()))
                });
                let mut frame = match place.code.map(|code| &libraries.code[code as usize]) {
                    Some(Code::Function { name, .. }) => builder.native_frame(name, lib),
                    _ => builder.address_frame(place.offset, lib),
                };
                let back_into_call = u64::from(place.is_caller && lib.is_some());
                frame.address = frame.address.map(|address| address.saturating_sub(back_into_call));
                frame.category = Some(category(place.is_kernel, builder));
                builder.frame(frame)
            })
        })
    }
}
