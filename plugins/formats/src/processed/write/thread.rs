//! One entry of `threads`.

use profpipe_core::Result;
use profpipe_core::json::{Element, JsonWriter, Number, number};
use profpipe_core::model::{
    Markers, PayloadId, Profile, Samples, StackId, System, Thread, Tid, Typed,
};
use serde_json::{Value, json};

use super::super::notes::{self, ALLOCATIONS, ThreadNotes, is_default};
use super::samples::{SampleFormat, lacks_times};
use super::strings::StringIndexes;
use crate::firefox::categories::CategoryList;
use crate::firefox::fields::FirefoxExtra;
use crate::firefox::thread::PHASES;
use crate::firefox::weights::WeightNotes;

/// A payload's text is kept once a second marker has needed it.
#[derive(Clone)]
enum Rendered {
    Never,
    Once,
    Kept(Box<str>),
}

pub(super) struct ThreadWriter<'a, 'p> {
    profile: &'p Profile,
    categories: &'a CategoryList,
    format: &'a SampleFormat,
    strings: &'a mut StringIndexes<'p>,
    payloads: Vec<Rendered>,
    /// That of all processes, if they have one.
    system: Option<System>,
}

impl<'a, 'p> ThreadWriter<'a, 'p> {
    pub(super) fn new(
        profile: &'p Profile,
        categories: &'a CategoryList,
        format: &'a SampleFormat,
        strings: &'a mut StringIndexes<'p>,
    ) -> Self {
        Self {
            profile,
            categories,
            format,
            strings,
            system: profile.system(),
            payloads: vec![Rendered::Never; profile.payloads.len()],
        }
    }

    pub(super) fn write(&mut self, json: &mut JsonWriter, thread: &'p Thread) -> Result<()> {
        let no_samples = self.format.empty_table();
        let samples = self.format.table(thread).unwrap_or(&no_samples);
        json.object(|json| {
            self.write_identity(json, thread, samples)?;
            for (key, value) in thread.firefox() {
                match &**key {
                    "jsTracer" => json.field(key, self.tracer(value))?,
                    _ => json.field(key, value)?,
                }
            }
            let start = thread.start.unwrap_or(0.0);
            self.format.write(json.key("samples")?, samples, start, false)?;
            // An empty table may have lost columns that the viewer insists on.
            let others =
                thread.tables.iter().filter(|it| !it.is_empty() && !std::ptr::eq(*it, samples));
            let mut others = Vec::from_iter(others);
            for (key, kind) in ALLOCATIONS {
                if let Some(position) = others.iter().position(|it| it.weights[0].kind == kind()) {
                    let table = others.remove(position);
                    let is_plain = table.weights.len() == 1 && !lacks_times(table);
                    self.format.write(json.key(key)?, table, start, !is_plain)?;
                }
            }
            if !others.is_empty() {
                let write =
                    |json: &mut JsonWriter, table| self.format.write(json, table, start, true);
                json.key(notes::TABLES)?.array(others, write)?;
            }
            json.key("markers")?.object(|json| self.write_markers(json, &thread.markers))
        })
    }

    fn write_identity(
        &self,
        json: &mut JsonWriter,
        thread: &Thread,
        samples: &Samples,
    ) -> Result<()> {
        let process = &self.profile.processes[thread.process];
        json.field("name", &thread.name)?;
        match &thread.tid {
            Tid::Number(tid) => json.field("tid", tid)?,
            Tid::Text(tid) => json.field("tid", tid)?,
        }
        json.field("isMainThread", thread.is_main)?;
        json.field("registerTime", Number(thread.start.unwrap_or(0.0)))?;
        json.field("unregisterTime", thread.end.map(Number))?;
        json.field("pid", &process.pid)?;
        if let Some(name) = &process.name {
            json.field("processName", name)?;
        }
        json.field("processType", process.role.as_deref().unwrap_or("default"))?;
        json.field("processStartupTime", Number(process.start.unwrap_or(0.0)))?;
        json.field("processShutdownTime", process.end.map(Number))?;
        let pauses = thread.pauses.iter().map(|pause| {
            json!({"startTime": pause.start.map(Number), "endTime": pause.end.map(Number), "reason": pause.reason})
        });
        json.column("pausedRanges", pauses)?;

        let plain = notes::weight_type(self.format.weight_type(samples).0);
        let absent = [
            ("registerTime", thread.start.is_none()),
            ("processStartupTime", process.start.is_none()),
            ("processType", process.role.is_none()),
        ];
        let markers = &thread.markers;
        let notes = ThreadNotes {
            original_name: thread.original_name.clone(),
            description: thread.description.clone(),
            times_are_made_up: lacks_times(samples),
            made_up: absent.into_iter().filter(|(_, is)| *is).map(|(key, _)| key.into()).collect(),
            markers_lack_categories: !markers.is_empty()
                && markers.iter().all(|it| it.category.is_none()),
            other_formats: notes::of_other_formats(&thread.format_extra),
            weight: WeightNotes::new(
                self.profile,
                thread,
                self.system,
                self.format.kinds(samples),
                plain,
            ),
        };
        if is_default(&notes) { Ok(()) } else { json.field(notes::KEY, notes) }
    }

    fn write_markers(&mut self, json: &mut JsonWriter, markers: &Markers) -> Result<()> {
        let categories = self.categories;
        json.field("length", markers.len())?;
        json.column("name", markers.iter().map(|marker| self.strings.of(marker.name)))?;
        json.column(
            "phase",
            markers.iter().map(|marker| PHASES.iter().position(|&phase| phase == marker.phase)),
        )?;
        // A slab has no null. Like the viewer, we put 0 for a time that the phase does not use.
        let unused = if json.has_slabs() { 0.0 } else { f64::NAN };
        let time =
            |given: f64, is_used: bool| if is_used || !given.is_nan() { given } else { unused };
        let starts = markers.iter().map(|m| time(m.given_times().0, m.phase.has_start()));
        json.typed("startTime", Element::F64, starts)?;
        let ends = markers.iter().map(|m| time(m.given_times().1, m.phase.has_end()));
        json.typed("endTime", Element::F64, ends)?;
        json.column(
            "category",
            markers.iter().map(|marker| {
                marker.category.map_or(categories.grey, |id| categories.numbers(id).0)
            }),
        )?;
        json.key("data")?.array(markers.iter(), |json, marker| match marker.payload {
            Some(payload) => self.write_payload(json, payload),
            None => json.value(()),
        })?;
        markers.columns.iter().try_for_each(|(name, column)| json.model_column(name, column))
    }

    fn write_payload(&mut self, json: &mut JsonWriter, id: PayloadId) -> Result<()> {
        let rendered = &mut self.payloads[id.index()];
        if let Rendered::Kept(text) = rendered {
            return json.raw(text);
        }
        let payload = self.profile.payloads[id].to_json(|typed| match typed {
            Typed::String(text) => self.strings.of(text).into(),
            Typed::Stack(stack) => stack.map(StackId::index).into(),
            Typed::Time(time) => number(time),
            _ => Value::Null,
        });
        *rendered = match rendered {
            Rendered::Never => Rendered::Once,
            _ => Rendered::Kept(payload.to_string().into()),
        };
        json.value(payload)
    }

    /// Its events were carried along as text, and become string indexes again.
    fn tracer(&mut self, tracer: &'p Value) -> Value {
        let mut indexed = tracer.clone();
        if let Some(events) = tracer["events"].as_array() {
            indexed["events"] = events
                .iter()
                .map(|event| event.as_str().map(|text| self.strings.of_text(text)))
                .collect();
        }
        indexed
    }
}
