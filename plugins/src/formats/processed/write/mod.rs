//! Writes version 70, the newest that keeps each frame's inline depth.

mod meta;
mod samples;
mod shared;
mod strings;
mod thread;

use std::io::Write;

use profpipe_core::Result;
use profpipe_core::json::JsonWriter;
use profpipe_core::model::{Counter, Extra, Profile};
use profpipe_core::plugin::{Context, Exporter};
use serde::Deserialize;

use self::samples::SampleFormat;
use self::strings::StringIndexes;
use self::thread::ThreadWriter;
use crate::formats::firefox::categories::CategoryList;
use crate::formats::firefox::{counters, libs};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProcessedExporter {
    weight: Option<String>,
}

impl Exporter for ProcessedExporter {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| self.write(profile, out, cx))
    }
}

impl ProcessedExporter {
    fn write(&self, profile: &Profile, out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let format = SampleFormat::choose(profile, self.weight.as_deref(), cx)?;
        let categories = CategoryList::of(profile);
        let mut strings = StringIndexes::new(profile);
        JsonWriter::document(out, |json| {
            json.field("meta", meta::fields(profile, &categories, &format))?;
            json.column("libs", profile.libs.iter().map(libs::write))?;
            // Before the threads, so that a reader can deal with each of them as it arrives.
            json.key("shared")?
                .object(|json| shared::write(json, profile, &categories, &mut strings))?;
            let mut threads = ThreadWriter::new(profile, &categories, &format, &mut strings);
            json.key("threads")?
                .array(&profile.threads, |json, thread| threads.write(json, thread))?;
            json.key("counters")?.array(&profile.counters, |json, counter| {
                let mut fields = counter.extra.clone();
                counters::complete_display(&mut fields);
                write_counter(json, profile, counter, &fields)
            })?;
            json.key("profilerOverhead")?.array(&profile.overhead, |json, overhead| {
                write_counter(json, profile, overhead, &overhead.extra)
            })?;
            json.fields(&profile.extra)
        })
    }
}

fn write_counter(
    json: &mut JsonWriter,
    profile: &Profile,
    counter: &Counter,
    fields: &Extra,
) -> Result<()> {
    json.object(|json| {
        json.fields(fields)?;
        json.field("pid", &profile.processes[profile.threads[counter.thread].process].pid)?;
        json.field("mainThreadIndex", counter.thread.index())?;
        json.key("samples")?.object(|json| {
            json.field("length", counter.times.len())?;
            json.numbers("time", &counter.times)?;
            if counter.times.is_empty() && !counter.columns.contains_key("count") {
                json.numbers("count", &[])?;
            }
            counter.columns.iter().try_for_each(|(name, column)| json.model_column(name, column))
        })
    })
}
