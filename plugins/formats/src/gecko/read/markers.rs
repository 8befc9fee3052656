//! A thread's markers, and the allocations that Gecko records as markers.

use profpipe_core::model::{Extra, Marker, Phase, Samples, StackId, StrId, Thread, WeightType};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use serde_json::{Value, json};

use super::super::notes::{self, MarkerNotes};
use super::super::wire::{ListedFrame, Row, WireThread};
use super::pages::Pages;
use super::payloads::{self, Draft};
use super::stacks::Stacks;
use crate::firefox::fields::members;
use crate::firefox::thread::PHASES;
use crate::firefox::weights::{js_allocations, native_allocations};

/// The type of payload, its weight, and the further columns.
type Allocations = (&'static str, fn() -> WeightType, &'static [&'static str]);

const ALLOCATIONS: [Allocations; 2] = [
    ("JS allocation", js_allocations, &["className", "typeName", "coarseType", "inNursery"]),
    ("Native allocation", native_allocations, &["memoryAddress", "threadId"]),
];

/// The thread must have its samples, since a marker of version 2 may take its time from one.
pub(super) fn read(
    wire: &WireThread,
    stacks: &mut Stacks,
    pages: &Pages,
    thread: &mut Thread,
    cx: &mut Context,
) -> Result<()> {
    if wire.markers.len() == 0 {
        return Ok(());
    }
    let strings = wire.strings.iter().map(|text| stacks.builder.string(text)).collect();
    let mut reader = Reader { wire, stacks, pages, strings, thread };
    let mut timeless = 0;
    for row in wire.markers.rows() {
        for draft in reader.drafts(row)?.into_iter().flatten() {
            if draft.start.is_none() && draft.end.is_none() {
                timeless += 1;
                continue;
            }
            reader.add(draft).map_err(|error| row.error("data", error))?;
        }
    }
    if timeless > 0 {
        cx.warn(format!("left out {} without a time", count(timeless, "marker")));
    }
    if stacks.code.header.notes.is_none() {
        // The viewer pairs starts with ends in this order.
        let time = |marker: Marker| marker.end().or(marker.start()).unwrap_or(0.0);
        let times: Vec<f64> = thread.markers.iter().map(time).collect();
        let mut rows: Vec<usize> = (0..times.len()).collect();
        rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        thread.markers.select(&rows);
    }
    for table in &mut thread.tables[1..] {
        table.sort_by_time();
        table.columns.retain(|_, column| (0..column.len()).any(|row| !column.get(row).is_null()));
    }
    Ok(())
}

struct Reader<'r, 'a, 'h> {
    wire: &'r WireThread,
    stacks: &'r mut Stacks<'a, 'h>,
    pages: &'r Pages,
    strings: Vec<StrId>,
    thread: &'r mut Thread,
}

impl<'r> Reader<'r, '_, '_> {
    /// A row stands for one marker, or for the two of an old DOM event.
    fn drafts(&self, row: Row) -> Result<[Option<Draft<'r>>; 2]> {
        let header = self.stacks.code.header;
        let name = &self.wire.strings[row.required_index("name", self.wire.strings.len())?];
        let data = match row.value("data")? {
            Value::Object(data) => Some(data),
            Value::Null => None,
            other => Some(Extra::from_iter([("value".into(), other)])),
        };
        let category = row.unsigned("category");
        let mut draft =
            Draft { name, phase: Phase::Instant, start: None, end: None, category, data };
        if header.notes.is_some() {
            return restore(draft, row).map(|draft| [Some(draft), None]);
        }

        let has_one_time = !self.wire.markers.has("startTime");
        if has_one_time {
            let times = self.thread.tables[0].times.as_deref().unwrap_or_default();
            let of_sample = row.index("sample", times.len())?.map(|sample| times[sample]);
            draft.start = row.number("time")?.or(of_sample);
        } else {
            (draft.start, draft.end) = (row.number("startTime")?, row.number("endTime")?);
            let implied = if draft.end.is_some() { Phase::Interval } else { Phase::Instant };
            draft.phase = row.index("phase", PHASES.len())?.map_or(implied, |phase| PHASES[phase]);
        }
        draft.rename_old_types(header.version);
        let last = (header.version < 10).then(|| draft.split_dom_event()).flatten();
        let mut drafts = [Some(draft), last];
        for draft in drafts.iter_mut().flatten() {
            self.upgrade(draft, has_one_time);
        }
        Ok(drafts)
    }

    fn upgrade(&self, draft: &mut Draft, has_one_time: bool) {
        let header = self.stacks.code.header;
        if !self.wire.markers.has("category") {
            draft.category = header.categories.of_old_marker(match draft.text("type") {
                "" => draft.name,
                "tracing" => draft.text("category"),
                kind => kind,
            });
        }
        if has_one_time {
            draft.take_phase_from_payload(header.is_legacy);
        }
        if header.version < 21 {
            draft.give_dom_event_its_type();
        }
        if let Some(data) = &mut draft.data {
            self.pages.link(data);
            payloads::convert(data, header.version);
        }
    }

    fn add(&mut self, mut draft: Draft) -> Result<()> {
        let allocation = ALLOCATIONS.iter().find(|(kind, ..)| *kind == draft.text("type"));
        let stack = draft.data.as_mut().map_or(Ok(None), |data| self.take_stack(data))?;
        if let Some(((_, weight, columns), data)) = allocation.zip(draft.data.as_ref()) {
            return self.add_allocation(*weight, columns, data, draft.start, stack);
        }
        let Stacks { code, builder, pages, .. } = &mut *self.stacks;
        let mut marker =
            Marker::new(builder.string(draft.name), draft.phase, draft.start, draft.end);
        marker.category = code.category(draft.category, None, builder);
        if let Some(data) = draft.data {
            let mut data = Value::Object(data);
            pages.extend(data["innerWindowID"].as_u64());
            if code.header.is_legacy {
                code.header.payloads.index_texts(&mut data, |text| {
                    self.strings.push(builder.string(text));
                    self.strings.len() - 1
                });
            }
            let payload = code.header.payloads.read(data, &self.strings, |_| stack)?;
            marker.payload = Some(builder.profile.payloads.push(payload));
        }
        self.thread.markers.push(marker);
        Ok(())
    }

    /// A payload's `stack` is a whole thread, or profile, with one sample. It becomes `cause`.
    fn take_stack(&mut self, data: &mut Extra) -> Result<Option<StackId>> {
        let Some(recorded) = data.get("stack") else {
            // Some writers give the `cause` itself.
            let row = data.get("cause").map(|cause| &cause["stack"]).filter(|row| row.is_number());
            let Some(row) = row else { return Ok(None) };
            let stack = self.stack_at(row)?;
            data.retain(|key, _| key != "cause" || stack.is_some());
            return Ok(stack);
        };
        let thread = recorded["threads"].get(0).unwrap_or(recorded);
        let samples = &thread["samples"];
        let (stack, time) = if let Some(frames) = samples[0]["frames"].as_array() {
            (self.stacks.listed(frames.iter().filter_map(ListedFrame::of))?, &samples[0]["time"])
        } else if let Some(sample) = samples["data"].get(0) {
            let cell = |column: &str| {
                &sample[samples["schema"][column].as_u64().map_or(usize::MAX, |at| at as usize)]
            };
            (self.stack_at(cell("stack"))?, cell("time"))
        } else {
            return Ok(None);
        };
        // The number is only a place for the stack's id.
        let mut cause = members(json!({"tid": thread["tid"], "time": time, "stack": 0}));
        cause.retain(|_, value| !value.is_null());
        data.remove("stack");
        data.extend(stack.map(|_| ("cause".into(), cause.into())));
        Ok(stack)
    }

    fn stack_at(&mut self, row: &Value) -> Result<Option<StackId>> {
        match row.as_u64() {
            Some(row) if row < self.stacks.len() as u64 => self.stacks.called(row as usize),
            _ if row.is_null() => Ok(None),
            _ => Err(Error::new(format!("stack index {row} is out of range"))),
        }
    }

    fn add_allocation(
        &mut self,
        weight: fn() -> WeightType,
        columns: &[&str],
        data: &Extra,
        time: Option<f64>,
        stack: Option<StackId>,
    ) -> Result<()> {
        let size = data.get("size").and_then(Value::as_f64);
        let (size, time) =
            size.zip(time).ok_or_else(|| Error::new("an allocation needs a `size` and a start"))?;
        let (tables, weight) = (&mut self.thread.tables, weight());
        let known = tables.iter().position(|table| table.weights[0].kind == weight);
        let table = known.unwrap_or_else(|| {
            tables.push(Samples::new([weight]));
            tables.len() - 1
        });
        tables[table].push(stack, Some(time), &[size]);
        for &name in columns {
            let column = tables[table].columns.entry(name.into()).or_default();
            column.push(data.get(name).cloned().unwrap_or_default());
        }
        Ok(())
    }
}

/// A marker as it was before we wrote it.
fn restore<'a>(mut draft: Draft<'a>, row: Row) -> Result<Draft<'a>> {
    let notes: Option<MarkerNotes> =
        serde_json::from_value(row.value(notes::KEY)?).map_err(|e| row.error(notes::KEY, e))?;
    let Some(notes) = notes else { return Ok(Draft { start: row.number("time")?, ..draft }) };
    draft.phase =
        *PHASES.get(notes.phase).ok_or_else(|| row.error(notes::KEY, "there is no such phase"))?;
    (draft.start, draft.end) = (notes.start, notes.end);
    draft.category = notes.category.and_then(|number| number.try_into().ok());
    for key in &notes.added {
        draft.data.as_mut().map(|data| data.remove(key));
    }
    draft.data.take_if(|data| data.is_empty() && !notes.added.is_empty());
    Ok(draft)
}
