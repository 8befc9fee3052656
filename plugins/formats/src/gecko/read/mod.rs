//! Turns a file into a profile, as the Firefox Profiler would, one process at a time.

mod categories;
mod code;
mod counters;
mod header;
mod libs;
mod markers;
mod old_schemas;
mod pages;
mod payloads;
mod stacks;
mod thread;

use std::path::Path;

use profpipe_core::model::{Builder, Extra, Profile};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use self::code::Code;
use self::header::{Header, VERSIONS};
use self::pages::Pages;
use super::wire::{Document, WireProcess};
use crate::firefox::fields::{FirefoxExtra, members, take};
use crate::firefox::meta::OwnSystems;

#[derive(Deserialize)]
pub(super) struct GeckoImporter {}

impl Importer for GeckoImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let named_process = input.path().and_then(process_in_file_name);
        let mut document = Document::default();
        let outcome = document.read(input.json());
        let outcome = outcome.and_then(|()| into_profile(&mut document, named_process, cx));
        VERSIONS.mention_if_newer(document.stated_version, outcome, cx)
    }
}

fn into_profile(
    document: &mut Document,
    named_process: Option<(String, String)>,
    cx: &mut Context,
) -> Result<Profile> {
    if document.processes[0].threads.is_none() && document.processes.len() == 1 {
        return Err(Error::new("this is no Gecko profile: it has no `threads`"));
    }
    let mut builder = Builder::new();
    let header = Header::read(document, &mut builder).map_err(|error| error.at("meta"))?;
    let mut reading = Reading {
        header: &header,
        named_process,
        threads: 0,
        unknown_processes: 0,
        pages: Pages::default(),
        logs: Extra::new(),
        own_systems: OwnSystems::new(),
    };
    for (number, wire) in document.processes.drain(..).enumerate() {
        if number == 0 {
            reading.add_process(wire, &mut builder, cx)?;
        } else {
            let child = reading.child(wire, cx);
            builder.absorb(child.map_err(|e| e.at(format!("child process {number}")))?);
        }
    }
    let mut profile = builder.finish();
    *profile.firefox_mut() = reading.logs;
    if !reading.pages.list.is_empty() {
        profile.firefox_mut().insert("pages".into(), reading.pages.list.into());
    }
    let own_systems = reading.own_systems;
    header.finish(&mut profile, own_systems);
    Ok(profile)
}

/// B2G's script saved each process as `profile_<pid>_<name>.sym`.
fn process_in_file_name(path: &Path) -> Option<(String, String)> {
    let name = path.file_name()?.to_str()?;
    let name = profpipe_core::plugin::without_compression(name);
    let (pid, name) = name.strip_prefix("profile_")?.strip_suffix(".sym")?.split_once('_')?;
    pid.parse::<u64>().is_ok().then(|| (pid.into(), name.into()))
}

/// What lasts from one process to the next.
struct Reading<'a> {
    header: &'a Header,
    /// The id and name of the first process, until that has been read.
    named_process: Option<(String, String)>,
    threads: usize,
    unknown_processes: usize,
    pages: Pages,
    logs: Extra,
    own_systems: OwnSystems,
}

impl Reading<'_> {
    /// A child's times count from its own start.
    fn child(&mut self, mut wire: WireProcess, cx: &mut Context) -> Result<Profile> {
        let start: Option<f64> = take(wire.meta.get_or_insert_default(), "startTime")?;
        let mut builder = Builder::new();
        // Only our own files say a thread's system, and they have no children.
        let known = self.own_systems.len();
        self.add_process(wire, &mut builder, cx)?;
        self.own_systems.truncate(known);
        let mut profile = builder.finish();
        if let Some((start, parent)) = start.zip(self.header.start) {
            profile.shift_clocks(start - parent);
        }
        Ok(profile)
    }

    fn add_process(
        &mut self,
        wire: WireProcess,
        builder: &mut Builder,
        cx: &mut Context,
    ) -> Result<()> {
        let header = self.header;
        let shutdown =
            wire.meta.and_then(|mut meta| meta.remove("shutdownTime")).unwrap_or_default();
        let mut code = Code::new(header, wire.libs, wire.sources)?;
        self.pages.add(wire.pages, header.version);
        for (key, log) in wire.logs {
            if let Value::Object(all) = self.logs.entry(key).or_insert(Extra::new().into()) {
                all.extend(members(log));
            }
        }

        let named_process = self.named_process.take();
        let mut made_up_pid = (self.threads == 0 && header.is_legacy).then(|| "0".to_owned());
        for (number, mut thread) in wire.threads.into_iter().flatten().enumerate() {
            let fields = &mut thread.fields;
            fields.retain(|_, value| !value.is_null());
            if let Some((pid, name)) = named_process.as_ref().filter(|_| header.notes.is_none()) {
                fields.entry("pid").or_insert(pid.as_str().into());
                fields.entry("processName").or_insert(name.as_str().into());
            }
            if !fields.contains_key("pid") {
                // The viewer gives each such thread a process of its own.
                made_up_pid.take_if(|_| !header.is_legacy);
                let pid = made_up_pid.get_or_insert_with(|| {
                    self.unknown_processes += 1;
                    format!("Unknown Process {}", self.unknown_processes)
                });
                fields.insert("pid".into(), pid.as_str().into());
            }
            fields.entry("tid").or_insert(self.threads.into());
            self.threads += 1;
            fields.entry("name").or_insert(format!("Thread {}", self.threads).into());
            fields.entry("processStartupTime").or_insert(0.into());
            fields.entry("processShutdownTime").or_insert(shutdown.clone());
            fields.entry("pausedRanges").or_insert(wire.paused_ranges.clone());
            let thread =
                thread::read(thread, &mut code, &self.pages, builder, &mut self.own_systems, cx);
            builder.profile.threads.push(thread.map_err(|e| e.at(format!("thread {number}")))?);
        }
        code.finish(cx);
        counters::add(wire.counters, wire.overhead, &mut builder.profile, cx)
    }
}
