//! Files samples under their threads.

use profpipe_core::model::{
    Builder, Label, LabelSetId, LabelValue, Profile, StackId, Start, System, Thread, ThreadId, Tid,
};
use rustc_hash::FxHashMap;

use super::events::{Count, Events};

type PidAndTid = (Option<i32>, Option<i32>);

/// What perf tells of a sample, but for its stack.
#[derive(Default)]
pub(crate) struct SampleFields<'a> {
    /// The thread's.
    pub name: &'a str,
    pub pid: Option<i32>,
    pub tid: Option<i32>,
    pub cpu: Option<u32>,
    /// In nanoseconds.
    pub time: Option<u64>,
    pub period: Option<u64>,
    pub event: Option<&'a str>,
}

/// The same, interned.
pub(crate) struct Sample {
    pub thread: ThreadId,
    time: Option<u64>,
    count: Count,
    labels: Option<LabelSetId>,
}

#[derive(Default)]
pub(crate) struct SampleLog {
    /// A thread that changes its name, as `exec` makes it, goes on as another.
    threads: FxHashMap<PidAndTid, FxHashMap<Box<str>, ThreadId>>,
    events: Events,
    cpus: FxHashMap<u32, Option<LabelSetId>>,
    /// Of the first sample, once there is one.
    first_time: Option<Option<u64>>,
}

impl SampleLog {
    /// Whether the samples so far have times.
    pub(crate) fn is_timed(&self) -> bool {
        self.first_time.flatten().is_some()
    }

    pub(crate) fn begin(&mut self, fields: &SampleFields, builder: &mut Builder) -> Sample {
        let named = self.threads.entry((fields.pid, fields.tid)).or_default();
        let thread = named.get(fields.name).copied().unwrap_or_else(|| {
            let thread = add_thread(fields, named.len(), builder);
            named.insert(fields.name.into(), thread);
            thread
        });
        let labels = fields.cpu.and_then(|cpu| {
            *self.cpus.entry(cpu).or_insert_with(|| {
                let key = builder.string("cpu");
                builder.labels([Label::new(key, LabelValue::Number(cpu.into(), None))])
            })
        });
        Sample {
            thread,
            time: fields.time,
            count: self.events.count(fields.event, fields.period),
            labels,
        }
    }

    /// To be called in the order in which the events were asked for, where that is known.
    pub(crate) fn declare_event(&mut self, name: &str) {
        self.events.count(Some(name), None);
    }

    pub(crate) fn add(&mut self, sample: &Sample, stack: Option<StackId>, builder: &mut Builder) {
        let first = self.first_time.get_or_insert(sample.time);
        if first.is_some_and(is_dummy) && sample.time.is_some() {
            *first = sample.time;
        }
        let time = sample.time.zip(*first).map(|(time, first)| match is_dummy(time) {
            true => f64::NAN,
            false => (i128::from(time) - i128::from(first)) as f64 / 1e6,
        });
        builder.sample(sample.thread, stack, time, 1.0);
        let samples = &mut builder.profile.threads[sample.thread].tables[0];
        samples.set_labels(samples.len() - 1, sample.labels);
        self.events.add(sample.thread.index(), sample.count);
    }

    pub(crate) fn finish(self, profile: &mut Profile) {
        self.events.weigh(profile);
        for samples in profile.sample_tables_mut() {
            samples.times.take_if(|times| times.iter().any(|time| time.is_nan()));
            samples.sort_by_time();
        }
        if let Some((first, (earliest, _))) = self.first_time.flatten().zip(profile.sampled_span())
        {
            profile.shift_clocks(-earliest);
            profile.meta.start = Start::from_ms(first as f64 / 1e6 + earliest);
        }
        profile.meta.main_executable = main_executable(profile);
        profile.meta.product = profile.meta.main_executable.as_deref().unwrap_or("perf").into();
        profile.set_system(Some(System::Linux));
        profile.meta.symbolicated = Some(true);
    }
}

/// `--off-cpu` sums each stack's waits, and files the sums at the end of all time.
fn is_dummy(time: u64) -> bool {
    i64::try_from(time).is_err()
}

fn add_thread(fields: &SampleFields, earlier_names: usize, builder: &mut Builder) -> ThreadId {
    let tid = match (fields.tid.unwrap_or(0), earlier_names) {
        (tid, 0) => Tid::Number(tid.into()),
        (tid, _) => Tid::Text(format!("{tid}.{earlier_names}")),
    };
    let name = if fields.name.is_empty() { format!("thread {tid}") } else { fields.name.into() };
    let process = builder.process(fields.pid.unwrap_or(0));
    let mut thread = Thread::new(process, tid, &name);
    thread.is_main = fields.pid.is_some() && fields.pid == fields.tid;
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
    named.max_by_key(|(thread, _)| thread.tables[0].len()).map(|(_, name)| name.clone())
}
