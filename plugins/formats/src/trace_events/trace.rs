//! Sorts events out as they come, and joins what was made of them.

use profpipe_core::model::{Builder, Profile, Start, ThreadId};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

use super::counters::Counters;
use super::sampled::{Sampled, v8_data};
use super::spans::Spans;
use super::wire::{Event, Place};

const MAIN_THREADS: [&str; 4] =
    ["CrBrowserMain", "CrRendererMain", "CrGpuMain", "JavaScriptMainThread"];

#[derive(Default)]
pub(super) struct Trace {
    builder: Builder,
    pub sampled: Sampled,
    spans: Spans,
    counters: Counters,
    /// Most of those that a browser names have no events, and so make no thread.
    names: Vec<Name>,
}

struct Name {
    place: Place,
    is_of_thread: bool,
    text: String,
}

pub(super) fn thread(Place { pid, tid }: &Place, builder: &mut Builder) -> ThreadId {
    builder.thread(pid.tid(), tid.tid(), &format!("Thread {}", tid.tid()))
}

impl Trace {
    pub(super) fn add(&mut self, event: &Event) -> Result<()> {
        let time = match (&*event.ph, &*event.name.0, event.ts) {
            ("M", "thread_name" | "process_name", _) => return self.add_name(event),
            // Some writers end the list with `{}`.
            ("M", ..) | ("", "", None) => return Ok(()),
            (_, _, None) => return Err(Error::new("the event has no `ts`")),
            (_, _, Some(time)) => time,
        };
        if let Some(data) = v8_data(event)? {
            self.sampled.add_to_v8_profile(event, data, time);
            return Ok(());
        }
        if event.ph == "C" && self.counters.add(event, time, &mut self.builder)? {
            return Ok(());
        }
        self.spans.add(event, time, &mut self.builder)
    }

    fn add_name(&mut self, event: &Event) -> Result<()> {
        if let Some(text) = event.args()?["name"].as_str().filter(|name| !name.is_empty()) {
            let is_of_thread = event.name.0 == "thread_name";
            self.names.push(Name { place: event.place.clone(), is_of_thread, text: text.into() });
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
        for Name { place, is_of_thread, text } in names {
            let id = thread(&place, &mut builder);
            let Profile { threads, processes, .. } = &mut builder.profile;
            if is_of_thread {
                (threads[id].is_main, threads[id].name) = (MAIN_THREADS.contains(&&*text), text);
            } else {
                processes[threads[id].process].name = Some(text);
            }
        }
        let mut profile = builder.finish_named("Trace");
        for (own, shared) in own_threads {
            profile.threads[own].name =
                format!("{} (another profile)", profile.threads[shared].name);
        }
        profile.remove_threads(|id| (id.index() < used).then_some(id));
        if profile.sample_count() == 0 {
            cx.warn("the file holds no samples, and no events with a length");
        }
        profile.meta.start = Start::from_ms(origin / 1e3);
        Ok(profile)
    }
}
