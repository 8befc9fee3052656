//! Sorts events out as they come, and joins what was made of them.

use profpipe_core::model::{Builder, Profile, Start, ThreadId};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

use super::counters::Counters;
use super::sampled::{Sampled, is_v8_profile};
use super::spans::Spans;
use super::wire::{Event, Id};

const MAIN_THREADS: [&str; 4] =
    ["CrBrowserMain", "CrRendererMain", "CrGpuMain", "JavaScriptMainThread"];

#[derive(Default)]
pub(super) struct Trace {
    builder: Builder,
    pub sampled: Sampled,
    spans: Spans,
    counters: Counters,
    /// Most of those that a browser names have no events, and so make no thread.
    names: Vec<Event>,
}

pub(super) fn thread(pid: &Id, tid: &Id, builder: &mut Builder) -> ThreadId {
    builder.thread(pid.tid(), tid.tid(), &format!("Thread {}", tid.tid()))
}

impl Trace {
    pub(super) fn add(&mut self, event: Event) -> Result<()> {
        match (&*event.ph, &*event.name.0, event.ts) {
            ("M", "thread_name" | "process_name", _) => self.names.push(event),
            // Some writers end the list with `{}`.
            ("M", ..) | ("", "", None) => {}
            (_, _, None) => return Err(Error::new("the event has no `ts`")),
            (_, _, Some(time)) if is_v8_profile(&event) => {
                self.sampled.add_to_v8_profile(event, time.0)?
            }
            ("C", _, Some(time)) if self.counters.add(&event, time.0, &mut self.builder) => {}
            (_, _, Some(time)) => self.spans.add(event, time.0, &mut self.builder),
        }
        Ok(())
    }

    pub(super) fn finish(self, cx: &mut Context) -> Result<Profile> {
        let Self { mut builder, sampled, spans, counters, names } = self;
        let starts = sampled.starts().chain(spans.starts()).chain(counters.times());
        let origin = starts.reduce(f64::min).unwrap_or(0.0);
        let own_threads = sampled.finish(origin, &mut builder, cx)?;
        spans.finish(origin, &mut builder, cx);
        counters.finish(origin, &mut builder);

        let used = builder.profile.threads.len();
        for event in &names {
            let Some(name) = event.args["name"].as_str().filter(|name| !name.is_empty()) else {
                continue;
            };
            let id = thread(&event.pid, &event.tid, &mut builder);
            let Profile { threads, processes, .. } = &mut builder.profile;
            match &*event.name.0 {
                "thread_name" => {
                    (threads[id].name, threads[id].is_main) =
                        (name.into(), MAIN_THREADS.contains(&name))
                }
                _ => processes[threads[id].process].name = Some(name.into()),
            }
        }
        let mut profile = builder.finish();
        for (own, shared) in own_threads {
            profile.threads[own].name =
                format!("{} (another profile)", profile.threads[shared].name);
        }
        profile.remove_threads(|id| (id.index() < used).then_some(id));
        if profile.sample_count() == 0 {
            cx.warn("the file holds no samples, and no events with a length");
        }
        profile.meta.start = Start::from_ms(origin / 1e3);
        (profile.meta.product, profile.meta.symbolicated) = ("Trace".into(), Some(true));
        Ok(profile)
    }
}
