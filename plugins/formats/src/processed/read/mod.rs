//! Reads a processed profile as it streams in.
//!
//! Members may come in any order. A thread goes into the model, and its columns are freed, as soon
//! as the members that it refers to have been read; in the usual order that is at once.

mod code;
mod counters;
mod header;
mod lean;
mod markers;
mod python;
mod stacks;
mod table;
mod thread;
mod wire;

use std::collections::VecDeque;
use std::sync::mpsc;

use profpipe_core::json::JsonReader;
use profpipe_core::model::{Builder, Extra, Profile};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use self::code::Code;
use self::header::{Header, VERSIONS};
use self::wire::{WireCode, WireCounter, WireThread};
use super::VERSION_KEY;
use crate::firefox;
use crate::firefox::fields::FirefoxExtra;

#[derive(Deserialize)]
pub(super) struct ProcessedImporter {}

impl Importer for ProcessedImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut reading = Reading::default();
        let outcome = reading.members(input.json_or_slabs()?, cx);
        VERSIONS.mention_if_newer(
            reading.stated_version,
            outcome.and_then(|()| reading.finish(cx)),
            cx,
        )
    }
}

#[derive(Default)]
struct Reading {
    builder: Builder,
    stated_version: Option<u64>,
    header: Option<Header>,
    libs: Option<Vec<Extra>>,
    wire_shared: Option<WireCode>,
    /// What every thread may refer to, once all of it is known.
    shared: Option<Code>,
    has_threads: bool,
    waiting: VecDeque<WireThread>,
    counters: Vec<WireCounter>,
    overhead: Vec<WireCounter>,
}

impl Reading {
    fn members(&mut self, mut json: JsonReader, cx: &mut Context) -> Result<()> {
        json.object(|json, key| self.member(json, key, cx))?;
        json.finish()
    }

    fn member(&mut self, json: &mut JsonReader, key: &str, cx: &mut Context) -> Result<()> {
        let is_repeated = match key {
            "meta" => self.header.is_some(),
            "libs" => self.libs.is_some(),
            "threads" => std::mem::replace(&mut self.has_threads, true),
            _ => false,
        };
        if is_repeated {
            return Err(json.error("this key appears twice"));
        }
        match key {
            "meta" => {
                let meta: Extra = json.carried()?;
                self.stated_version = meta.get(VERSION_KEY).and_then(Value::as_u64);
                self.header = Some(Header::read(meta, &mut self.builder).map_err(|e| e.at("meta"))?)
            }
            "libs" => self.libs = Some(json.list(JsonReader::carried)?),
            "shared" => {
                self.wire_shared = Some(WireCode::read_shared(json, self.may_be_idle(), cx)?)
            }
            "counters" => self.counters = json.list(|json| WireCounter::read(json, cx))?,
            "profilerOverhead" => self.overhead = json.list(|json| WireCounter::read(json, cx))?,
            "threads" => self.read_threads(json)?,
            _ => drop(self.builder.profile.firefox_mut().insert(key.into(), json.carried()?)),
        }
        Ok(())
    }

    /// There are no categories yet if `meta` is still to come.
    fn may_be_idle(&self) -> bool {
        let known = &self.builder.profile.categories;
        known.is_empty() || known.iter().any(|category| category.idle)
    }

    /// One core parses a thread while another puts the one before it into the model.
    fn read_threads(&mut self, json: &mut JsonReader) -> Result<()> {
        const THREADS_AHEAD: usize = 8;
        let may_be_idle = self.may_be_idle();
        let (sender, parsed) = mpsc::sync_channel(THREADS_AHEAD);
        std::thread::scope(|scope| {
            let adding = scope.spawn(|| {
                // The shared tables need not wait for the first thread.
                self.add_waiting_threads(false)?;
                parsed.into_iter().try_for_each(|thread| {
                    self.waiting.push_back(thread);
                    self.add_waiting_threads(false)
                })
            });
            let parsing = json.array(move |json| {
                sender.send(WireThread::read(json, may_be_idle)?).map_err(Error::new)
            });
            // Its error lies earlier in the file, and is also why sending fails.
            adding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(parsing)
        })
    }

    fn add_waiting_threads(&mut self, is_at_end: bool) -> Result<()> {
        let Some(header) = &mut self.header else { return Ok(()) };
        let is_ready =
            self.libs.is_some() && (self.wire_shared.is_some() || !header.has_shared_tables());
        let shared = match &mut self.shared {
            Some(shared) => shared,
            None if is_ready || is_at_end => {
                header.read_libs(
                    std::mem::take(self.libs.get_or_insert_default()),
                    &mut self.builder,
                )?;
                let wire = self.wire_shared.take().unwrap_or_default();
                self.shared.insert(
                    Code::read(wire, None, header, &mut self.builder)
                        .map_err(|e| e.at("shared"))?,
                )
            }
            None => return Ok(()),
        };
        while let Some(wire) = self.waiting.pop_front() {
            let place = format!("threads[{}]", self.builder.profile.threads.len());
            let thread =
                thread::read(wire, shared, header, &mut self.builder).map_err(|e| e.at(place))?;
            self.builder.profile.threads.push(thread);
        }
        Ok(())
    }

    fn finish(mut self, cx: &mut Context) -> Result<Profile> {
        self.add_waiting_threads(true)?;
        let missing =
            |key: &str| Error::new(format!("this is no processed profile: it has no `{key}`"));
        let header = self.header.ok_or_else(|| missing("meta"))?;
        if !self.has_threads {
            return Err(missing("threads"));
        }
        let mut profile = self.builder.finish();
        counters::add(self.counters, "counters", firefox::counters::read, &mut profile)?;
        let read_overhead = firefox::counters::read_overhead;
        counters::add(self.overhead, "profilerOverhead", read_overhead, &mut profile)?;
        code::recover_links(&mut profile, self.shared.is_some_and(|code| code.has_system_names));
        header.finish(&mut profile, cx);
        python::mark_idle(&mut profile);
        if lean::is_trace(&profile) {
            profile.validate()?;
            lean::interpret(&mut profile, cx);
        }
        Ok(profile)
    }
}
