//! One entry of `threads`.

use profpipe_core::Result;
use profpipe_core::analysis::WeightChoice;
use profpipe_core::json::{JsonWriter, Number, number};
use profpipe_core::model::{
    Extra, FrameId, Marker, PayloadId, Phase, Profile, Samples, StackId, System, Thread, Tid,
    Typed, WeightType,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::super::notes::{self, MarkerNotes, ThreadNotes};
use super::symbols::Symbols;
use crate::firefox::categories::CategoryList;
use crate::firefox::fields::members;
use crate::firefox::thread::PHASES;
use crate::firefox::weights::WeightNotes;
use crate::notes::numbers_of_marks;

#[derive(Serialize)]
struct ListedFrame<'a> {
    location: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subcategory: Option<usize>,
}

pub(super) struct ThreadWriter<'a, 'p> {
    pub profile: &'p Profile,
    pub categories: &'a CategoryList,
    pub weight: &'a WeightChoice,
    /// That of all processes, if they have one.
    pub system: Option<System>,
    pub symbols: Symbols<'p>,
}

impl<'p> ThreadWriter<'_, 'p> {
    pub(super) fn write(&mut self, json: &mut JsonWriter, thread: &Thread) -> Result<()> {
        let pid = &self.profile.processes[thread.process].pid;
        let weighted = self.weight.of(thread);
        json.object(|json| {
            json.fields(&self.identity(thread, weighted.map(|(samples, _)| samples)))?;
            let rows = weighted.into_iter().flat_map(|(samples, weights)| {
                weights.iter().enumerate().map(move |(row, &weight)| (samples, row, weight))
            });
            json.key("samples")?.array(rows, |json, (samples, row, weight)| {
                json.object(|json| self.write_sample(json, samples, row, weight, pid))
            })?;
            json.key("markers")?.array(thread.markers.iter(), |json, marker| {
                json.object(|json| self.write_marker(json, marker, pid))
            })
        })
    }

    fn identity(&self, thread: &Thread, samples: Option<&Samples>) -> Extra {
        let process = &self.profile.processes[thread.process];
        let own = samples.and_then(|samples| samples.weights_of(&self.weight.kind));
        let kind = own.map_or(&self.weight.kind, |weights| &weights.kind);
        let notes = ThreadNotes {
            original_name: thread.original_name.clone(),
            description: thread.description.clone(),
            has_no_times: samples.is_some_and(|samples| samples.times.is_none()),
            idle: samples.map(numbers_of_marks).unwrap_or_default(),
            weight: WeightNotes::new(
                self.profile,
                thread,
                self.system,
                vec![kind.clone()],
                WeightType::samples(),
            ),
        };
        let mut fields = members(json!({
            "name": thread.name,
            "tid": match &thread.tid {
                Tid::Number(tid) => json!(tid),
                Tid::Text(tid) => json!(tid),
            },
            "isMainThread": thread.is_main,
            "registerTime": thread.start.map(Number),
            "unregisterTime": thread.end.map(Number),
            "pid": process.pid,
            "processName": process.name,
            "processType": process.role,
            "processStartupTime": process.start.map(Number),
            "processShutdownTime": process.end.map(Number),
            notes::KEY: notes,
        }));
        fields.retain(|_, value| !value.is_null());
        fields
    }

    fn write_sample(
        &mut self,
        json: &mut JsonWriter,
        samples: &Samples,
        row: usize,
        weight: f64,
        pid: &'p str,
    ) -> Result<()> {
        let frames = self.root_first(samples.stacks[row]);
        json.key("frames")?.array(frames, |json, frame| json.value(self.frame(frame, pid)))?;
        if let Some(times) = &samples.times {
            json.field("time", Number(times[row]))?;
        }
        if let Some(delay) = samples.columns.get("responsiveness").map(|column| column.get(row))
            && delay.is_number()
        {
            json.field("responsiveness", delay)?;
        }
        if weight == 1.0 { Ok(()) } else { json.field("weight", Number(weight)) }
    }

    fn root_first(&self, stack: Option<StackId>) -> impl Iterator<Item = FrameId> + use<> {
        let frames = stack.into_iter().flat_map(|stack| self.profile.stacks.frames(stack));
        frames.collect::<Vec<_>>().into_iter().rev()
    }

    fn frame(&mut self, id: FrameId, pid: &'p str) -> ListedFrame<'_> {
        let frame = self.profile.frames.get(id);
        let (category, subcategory) = frame.category.map(|id| self.categories.numbers(id)).unzip();
        let subcategory = subcategory.filter(|&number| number > 0);
        ListedFrame { location: self.symbols.key(id, pid), line: frame.line, category, subcategory }
    }

    fn write_marker(&mut self, json: &mut JsonWriter, marker: Marker, pid: &'p str) -> Result<()> {
        let (start, end) = (marker.start(), marker.end());
        let mut notes = MarkerNotes {
            phase: PHASES.iter().position(|&phase| phase == marker.phase).unwrap_or(0),
            start,
            end,
            category: marker.category.map(|id| self.categories.numbers(id).0),
            added: Vec::new(),
        };
        let mut data = marker.payload.map(|payload| self.payload(payload, pid));
        let signs_of_phase = match marker.phase {
            Phase::Instant => Value::Null,
            Phase::Interval => json!({"startTime": start.map(Number), "endTime": end.map(Number)}),
            Phase::Start => json!({"interval": "start"}),
            Phase::End => json!({"interval": "end"}),
        };
        for (key, sign) in members(signs_of_phase) {
            data.get_or_insert_default().entry(&key).or_insert_with(|| {
                notes.added.push(key.clone());
                sign
            });
        }
        json.field("name", &self.profile.strings[marker.name])?;
        json.field("time", start.or(end).map(Number))?;
        if let Some(data) = data {
            json.field("data", data)?;
        }
        json.field(notes::KEY, notes)
    }

    /// With texts in place of string indexes, and `cause` as version 2 gives a stack.
    fn payload(&mut self, id: PayloadId, pid: &'p str) -> Extra {
        let mut stack = None;
        let mut data = members(self.profile.payloads[id].to_json(|typed| match typed {
            Typed::String(text) => self.profile.strings[text].into(),
            Typed::Time(time) => number(time),
            Typed::Stack(cause) => {
                stack = cause;
                Value::Null
            }
            _ => Value::Null,
        }));
        if let Some(cause) = stack.and_then(|_| data.remove("cause")) {
            let frames: Value =
                self.root_first(stack).map(|id| json!(self.frame(id, pid))).collect();
            let sample = json!({"frames": frames, "time": cause["time"]});
            data.insert("stack".into(), json!({"tid": cause["tid"], "samples": [sample]}));
        }
        data
    }
}
