//! Reads the lines one by one. Those that describe something may stand before or after its use.

mod code;
mod events;
mod tables;
mod threads;

use std::borrow::Cow;

use indexmap::IndexMap;
use profpipe_core::import::NO_SAMPLES;
use profpipe_core::model::{Builder, Outcome, Profile, Start};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::wording::unknown;
use profpipe_core::{Error, Result};
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::value::RawValue;

use self::code::Code;
use self::events::Events;
use self::threads::Threads;
use super::wire::{self, Key, TYPES, VERSION};

#[derive(Deserialize)]
pub(super) struct JsonlImporter {}

impl Importer for JsonlImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut lines, mut reader) = (input.lines(), Reader::default());
        while let Some((number, line)) = lines.next_line()? {
            if !line.trim().is_empty() {
                reader.read(line).map_err(|error| error.at(format!("line {number}")))?;
            }
        }
        let Reader { mut builder, code, threads, events, default_thread, .. } = reader;
        events.finish(&mut builder)?;
        let mut profile = builder.finish();
        code.finish(&mut profile);
        profile.meta.default_thread = default_thread.and_then(|key| threads.find(&key));
        threads.finish(&mut profile, cx)?;
        if profile.sample_count() == 0 && profile.payloads.is_empty() && profile.counters.is_empty()
        {
            cx.warn(NO_SAMPLES);
        }
        Ok(profile)
    }
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    code: Code,
    threads: Threads,
    events: Events,
    has_header: bool,
    default_thread: Option<Key>,
}

impl Reader {
    fn read(&mut self, text: &str) -> Result<()> {
        let mut line = Line::parse(text)?;
        let kind: Option<String> = line.0.shift_remove("type").map(parse).transpose()?;
        let builder = &mut self.builder;
        match kind.as_deref().unwrap_or("sample") {
            "sample" => self.sample(line.into_object()?, false),
            "graph" => self.sample(line.into_object()?, true),
            "marker" => self.marker(line.into_object()?),
            "counter" => self.reading(line.into_object()?),
            "profile" => self.header(line),
            "weight" => self.threads.declare_weight(line.into_object()?, builder),
            "thread" => line.into_object().map(|thread| self.threads.declare(thread, builder)),
            "library" => line.into_object().map(|it| self.code.declare_library(it, builder)),
            "category" => line.into_object().map(|it| self.code.declare_category(it, builder)),
            "schema" => self.schema(line.into_object()?),
            other => Err(Error::new(unknown("type", other, TYPES))),
        }
    }

    fn header(&mut self, line: Line) -> Result<()> {
        // Before the other keys, of which a later version may have more.
        let version: Option<f64> = line.0.get("version").copied().map(parse).transpose()?;
        if let Some(version) = version.filter(|&version| version != f64::from(VERSION)) {
            return Err(Error::new(format!(
                "this is version {version} of jsonl, and this profpipe reads version {VERSION}; a newer one may read it"
            )));
        }
        // Their keys and clocks would be mixed up.
        if std::mem::replace(&mut self.has_header, true) {
            return Err(Error::new(
                "a second profile starts here; give each as an input of its own",
            ));
        }
        let header: wire::Header = line.into_object()?;
        let meta = &mut self.builder.profile.meta;
        (meta.product, meta.main_executable) = (header.product, header.main_executable);
        let date = header.date.map(|ms| Start::Date(ms.0));
        meta.start = date.or(header.clock.map(|ms| Start::Clock(ms.0))).unwrap_or_default();
        meta.recording_start = header.start.map(|ms| ms.0);
        meta.recording_end = header.end.map(|ms| ms.0);
        meta.duration = header.duration.map(|ms| ms.0);
        meta.interval = header.interval.map(|ms| ms.0);
        meta.outcome =
            Outcome { elapsed_ms: header.elapsed.map(|ms| ms.0), failure: header.failure };
        (meta.symbolicated, meta.caveats) = (header.symbolicated, header.caveats);
        self.default_thread = header.default_thread;
        Ok(())
    }
}

/// A line's members, but for those that are null: a table library gives every line every key.
struct Line<'a>(IndexMap<Cow<'a, str>, &'a RawValue>);

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        if text.trim() == "{" {
            return Err(Error::new("an object must stand on one line; give jq the flag -c"));
        }
        let members = serde_json::from_str(text);
        let mut line =
            Self(members.map_err(|it| cause_of(&it).at(format!("column {}", it.column())))?);
        line.0.retain(|_, value| value.get() != "null");
        Ok(line)
    }

    fn into_object<T: Deserialize<'a>>(self) -> Result<T> {
        let members = MapDeserializer::<_, serde_json::Error>::new(self.0.into_iter());
        serde_path_to_error::deserialize(members).map_err(|error| {
            match error.path().iter().next() {
                Some(_) => cause_of(error.inner()).at(error.path()),
                None => cause_of(error.inner()),
            }
        })
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T> {
    serde_json::from_str(json.get()).map_err(|error| cause_of(&error))
}

/// Without its place, which counts from a part of the line.
fn cause_of(error: &serde_json::Error) -> Error {
    let message = error.to_string();
    Error::new(
        message
            .rsplit_once(" at line ")
            .filter(|_| error.line() > 0)
            .map_or(&*message, |(cause, _)| cause),
    )
}
