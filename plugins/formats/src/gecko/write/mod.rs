//! Writes version 2 in the wrapper of a `.sym` file.

mod symbols;
mod thread;

use std::io::Write;

use profpipe_core::Result;
use profpipe_core::analysis::{Functions, WeightOption};
use profpipe_core::json::{JsonWriter, number};
use profpipe_core::model::{Extra, Profile, ThreadId};
use profpipe_core::plugin::{Context, Exporter};
use serde::Deserialize;
use serde_json::{Value, json};

use self::symbols::Symbols;
use self::thread::ThreadWriter;
use super::WRAPPER_FORMAT;
use super::notes::{self, ProfileNotes};
use crate::firefox::categories::CategoryList;
use crate::firefox::fields::{FirefoxExtra, members};
use crate::firefox::meta::RecordingInfo;
use crate::firefox::schema;
use crate::notes::RunNotes;

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct SymExporter {
    weight: WeightOption,
}

impl Exporter for SymExporter {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let profile = &profiles[0];
        let weight = profile.choose_weight(self.weight.name(), cx)?;
        let functions = Functions::new(profile, false);
        let written = |frame| {
            let func = profile.funcs.get(profile.func_of(frame));
            let place = func.is_js.then_some((func.source, func.line, func.column));
            (&*functions.get(functions.of(frame)).name, func.resource, place)
        };
        crate::namesakes::tell_of_joined(profile, written, cx);
        let categories = CategoryList::of(profile);
        let symbols = Symbols::new(profile);
        let libs = serde_json::to_string(&symbols.libs())?;
        let mut threads = ThreadWriter {
            profile,
            categories: &categories,
            weight: &weight,
            system: profile.system(),
            symbols,
        };
        JsonWriter::document(out, |json| {
            json.field("format", WRAPPER_FORMAT)?;
            json.key("profileJSON")?.object(|json| {
                json.field("meta", meta(profile, &categories))?;
                json.field("libs", libs)?;
                if let Some(pages) = profile.firefox().get("pages") {
                    json.field("pages", pages)?;
                }
                json.key("threads")?
                    .array(&profile.threads, |json, thread| threads.write(json, thread))
            })?;
            json.key("symbolicationTable")?.object(|json| {
                threads.symbols.table().try_for_each(|(key, symbol)| json.field(key, symbol))
            })
        })
    }
}

fn meta(profile: &Profile, categories: &CategoryList) -> Extra {
    let meta = &profile.meta;
    let notes = ProfileNotes {
        recording: RecordingInfo::of(profile),
        default_thread: meta.default_thread.map(ThreadId::index),
        interval_is_made_up: meta.interval.is_none(),
        duration: profile.duration().filter(|_| profile.duration() != profile.duration_by_times()),
        run: RunNotes::of(profile),
    };
    let mut fields = meta.firefox().clone();
    fields.extend(members(json!({
        "version": 2,
        "product": meta.product,
        "interval": number(meta.interval.unwrap_or(1.0)),
        "startTime": number(meta.start.ms()),
        "profilingStartTime": meta.recording_start,
        "profilingEndTime": meta.recording_end,
        "presymbolicated": meta.symbolicated != Some(false),
        "categories": categories.list,
        "markerSchema": profile.marker_schemas.iter().map(schema::write).collect::<Value>(),
        notes::KEY: notes,
    })));
    fields.retain(|_, value| !value.is_null());
    fields
}
