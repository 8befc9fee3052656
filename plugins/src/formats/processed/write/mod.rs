//! Writes version 70, the newest that keeps each frame's inline depth.
//!
//! In JsonSlabs, only those columns are typed that the viewer takes typed in this version.

mod meta;
mod samples;
mod shared;
mod strings;
mod thread;

use std::io::Write;

use profpipe_core::Result;
use profpipe_core::json::{Element, JsonWriter};
use profpipe_core::model::{Counter, Extra, Profile};
use profpipe_core::plugin::{Context, Exporter};
use serde::Deserialize;

use self::samples::SampleFormat;
use self::strings::StringIndexes;
use self::thread::ThreadWriter;
use crate::formats::firefox::categories::CategoryList;
use crate::formats::firefox::extra::FirefoxExtra;
use crate::formats::firefox::{counters, libs};

pub(super) type ProcessedExporter = ContainerExporter<false>;
pub(super) type SlabsExporter = ContainerExporter<true>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ContainerExporter<const HAS_SLABS: bool> {
    weight: Option<String>,
}

impl<const HAS_SLABS: bool> Exporter for ContainerExporter<HAS_SLABS> {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| {
            let format = SampleFormat::choose(profile, self.weight.as_deref(), cx)?;
            if HAS_SLABS {
                JsonWriter::slab_document(out, |json| write(json, profile, &format))
            } else {
                JsonWriter::document(out, |json| write(json, profile, &format))
            }
        })
    }
}

fn write<'p>(json: &mut JsonWriter<'p>, profile: &'p Profile, format: &SampleFormat) -> Result<()> {
    let categories = CategoryList::of(profile);
    let mut strings = StringIndexes::new(profile);
    json.field("meta", meta::fields(profile, &categories, format))?;
    // `samply load` looks for them in the root slab, and reads no other.
    json.column("libs", profile.libs.iter().map(libs::write))?;
    // Before the threads, so that a reader can deal with each of them as it arrives.
    json.apart("shared", |json| {
        json.object(|json| shared::write(json, profile, &categories, &mut strings))
    })?;
    let mut threads = ThreadWriter::new(profile, &categories, format, &mut strings);
    json.apart("threads", |json| {
        json.array(&profile.threads, |json, thread| threads.write(json, thread))
    })?;
    json.key("counters")?.array(&profile.counters, |json, counter| {
        let mut fields = counter.extra.clone();
        counters::complete_display(&mut fields);
        write_counter(json, profile, counter, &fields)
    })?;
    json.key("profilerOverhead")?.array(&profile.overhead, |json, overhead| {
        write_counter(json, profile, overhead, &overhead.extra)
    })?;
    json.fields(profile.firefox())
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
            json.typed("time", Element::F64, counter.times.iter().copied())?;
            if counter.times.is_empty() && !counter.columns.contains_key("count") {
                json.numbers("count", &[])?;
            }
            counter.columns.iter().try_for_each(|(name, column)| json.model_column(name, column))
        })
    })
}
