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
use profpipe_core::analysis::WeightOption;
use profpipe_core::json::{Element, JsonWriter};
use profpipe_core::model::{Counter, CounterKind, Extra, Profile};
use profpipe_core::plugin::{Context, Exporter};
use serde::Deserialize;

use self::samples::SampleFormat;
use self::strings::StringIndexes;
use self::thread::ThreadWriter;
use crate::firefox::categories::CategoryList;
use crate::firefox::fields::FirefoxExtra;
use crate::firefox::{counters, libs};

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct ProcessedExporter<const HAS_SLABS: bool> {
    weight: WeightOption,
}

impl<const HAS_SLABS: bool> Exporter for ProcessedExporter<HAS_SLABS> {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let profile = &profiles[0];
        let format = SampleFormat::choose(profile, self.weight.name(), cx)?;
        if HAS_SLABS {
            JsonWriter::slab_document(out, |json| write(json, profile, &format))
        } else {
            JsonWriter::document(out, |json| write(json, profile, &format))
        }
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
    let (overhead, others): (Vec<_>, Vec<_>) =
        profile.counters.iter().partition(|counter| counter.kind == CounterKind::Overhead);
    json.key("counters")?
        .array(others, |json, it| write_counter(json, profile, it, &counters::write(it)))?;
    json.key("profilerOverhead")?
        .array(overhead, |json, it| write_counter(json, profile, it, it.firefox()))?;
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
            if counter.kind != CounterKind::Overhead {
                json.numbers("count", &counter.changes)?;
            }
            counter.columns.iter().try_for_each(|(name, column)| json.model_column(name, column))
        })
    })
}
