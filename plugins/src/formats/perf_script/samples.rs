//! Files samples under their threads, with a further weight for each event.

use indexmap::IndexSet;
use profpipe_core::model::{
    Builder, Profile, StackId, Start, System, Thread, ThreadId, Tid, Unit, WeightType, Weights,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use rustc_hash::FxHashMap;

use super::header::Header;

/// Each event costs a number for every sample.
const MOST_EVENTS: usize = 32;

type PidAndTid = (Option<i32>, Option<i32>);

/// A header that no longer borrows its line.
pub(super) struct Sample {
    pub thread: ThreadId,
    time: Option<u64>,
    event: usize,
    period: Option<u64>,
}

#[derive(Default)]
pub(super) struct SampleLog {
    /// A thread that changes its name, as `exec` makes it, goes on as another.
    threads: FxHashMap<PidAndTid, FxHashMap<Box<str>, ThreadId>>,
    events: IndexSet<Box<str>>,
    /// By thread: each sample's event and period.
    periods: Vec<Vec<(usize, f64)>>,
    has_periods: bool,
    /// Of the first sample, once there is one.
    first_time: Option<Option<u64>>,
}

impl SampleLog {
    /// Whether the samples so far have times.
    pub(super) fn is_timed(&self) -> bool {
        self.first_time.flatten().is_some()
    }

    pub(super) fn begin(&mut self, header: &Header, builder: &mut Builder) -> Sample {
        let named = self.threads.entry((header.pid, header.tid)).or_default();
        let thread = named.get(header.name).copied().unwrap_or_else(|| {
            let thread = add_thread(header, named.len(), builder);
            named.insert(header.name.into(), thread);
            self.periods.push(Vec::new());
            thread
        });
        let name = header.event.unwrap_or("period");
        let event = self.events.get_index_of(name);
        let event = event.unwrap_or_else(|| self.events.insert_full(name.into()).0);
        Sample { thread, time: header.time, event, period: header.period }
    }

    pub(super) fn add(&mut self, sample: &Sample, stack: Option<StackId>, builder: &mut Builder) {
        let times = sample.time.zip(*self.first_time.get_or_insert(sample.time));
        let time = times.map(|(time, first)| (i128::from(time) - i128::from(first)) as f64 / 1e6);
        builder.sample(sample.thread, stack, time, 1.0);
        self.has_periods |= sample.period.is_some();
        self.periods[sample.thread.index()].push((sample.event, sample.period.unwrap_or(1) as f64));
    }

    pub(super) fn finish(self, profile: &mut Profile, cx: &mut Context) {
        if self.has_periods || self.events.len() > 1 {
            self.add_event_weights(profile, cx);
        }
        profile.threads.iter_mut().for_each(|thread| thread.samples.sort_by_time());
        if let Some(first) = self.first_time.flatten() {
            let firsts = profile.threads.iter().filter_map(|t| t.samples.times.as_ref()?.first());
            let earliest = firsts.copied().fold(0.0, f64::min);
            profile.shift_clocks(-earliest);
            profile.meta.start = Start::from_ms(first as f64 / 1e6 + earliest);
        }
        profile.meta.interval = self.interval();
        profile.meta.main_executable = main_executable(profile);
        profile.meta.product = profile.meta.main_executable.as_deref().unwrap_or("perf").into();
        profile.meta.system = Some(System::Linux);
        profile.meta.on_cpu_only = !self.events.contains("offcpu-time");
        profile.meta.symbolicated = Some(true);
    }

    fn add_event_weights(&self, profile: &mut Profile, cx: &mut Context) {
        let events = count(self.events.len(), "event");
        if self.events.len() > MOST_EVENTS {
            cx.warn(format!("of {events}, only the first {MOST_EVENTS} get a weight of their own"));
        } else if self.events.len() > 1 {
            cx.note(format!("the samples of {events} are counted together; `weight` chooses one"));
        }
        for (index, name) in self.events.iter().enumerate().take(MOST_EVENTS) {
            let is_time = self.has_periods && is_clock(name);
            let unit = if is_time { Unit::Nanoseconds } else { Unit::named("count") };
            for (thread, periods) in profile.threads.iter_mut().zip(&self.periods) {
                let own = |&(event, period)| if event == index { period } else { 0.0 };
                let values = periods.iter().map(own).collect();
                thread
                    .samples
                    .weights
                    .push(Weights::new(WeightType::new(name, unit.clone()), values));
            }
        }
    }

    /// Only a clock's period says how much time a sample stands for.
    fn interval(&self) -> Option<f64> {
        let periods = || self.periods.iter().flatten().map(|&(_, period)| period);
        let is_known = self.has_periods && self.events.len() == 1 && is_clock(&self.events[0]);
        let mean = is_known.then(|| periods().sum::<f64>() / periods().count() as f64 / 1e6);
        mean.filter(|&mean| mean > 0.0)
    }
}

fn is_clock(event: &str) -> bool {
    matches!(event.split([':', '/']).next(), Some("cpu-clock" | "task-clock" | "offcpu-time"))
}

fn add_thread(header: &Header, earlier_names: usize, builder: &mut Builder) -> ThreadId {
    let tid = match (header.tid.unwrap_or(0), earlier_names) {
        (tid, 0) => Tid::Number(tid.into()),
        (tid, _) => Tid::Text(format!("{tid}.{earlier_names}")),
    };
    let name = if header.name.is_empty() { format!("thread {tid}") } else { header.name.into() };
    let process = builder.process(header.pid.unwrap_or(0));
    let mut thread = Thread::new(process, tid, &name);
    thread.is_main = header.pid.is_some() && header.pid == header.tid;
    if thread.is_main {
        builder.profile.processes[process].name = Some(name);
    }
    builder.profile.threads.push(thread)
}

/// Linux names a thread after the first 15 bytes of its executable's name.
fn main_executable(profile: &Profile) -> Option<String> {
    let names = profile.libs.iter().map(|lib| &lib.name);
    let by_start: FxHashMap<&str, &String> =
        names.map(|name| (&name[..name.floor_char_boundary(15)], name)).collect();
    let named = profile.threads.iter().filter_map(|t| Some((t, *by_start.get(&*t.name)?)));
    named.max_by_key(|(thread, _)| thread.samples.len()).map(|(_, name)| name.clone())
}
