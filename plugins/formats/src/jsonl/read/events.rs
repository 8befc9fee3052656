//! Samples, markers and the readings of counters.

use indexmap::IndexMap;
use profpipe_core::import::Row;
use profpipe_core::model::{
    Builder, Counter, CounterKind, Extra, Label, LabelSetId, LabelValue, Marker, Payload, Phase,
    StackId, ThreadId, Unit,
};
use profpipe_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use super::Reader;
use super::threads::USUAL_WEIGHT;
use crate::firefox::payload::PayloadReader;
use crate::firefox::schema;
use crate::jsonl::wire;

/// A marker's JSON, and its stack. They are read last, when all schemas are known.
type Details = (Box<str>, Option<StackId>);

#[derive(Default)]
pub(super) struct Events {
    markers: Vec<(ThreadId, Marker, Option<Details>)>,
    /// By thread, name and number; each with whether its lines give values in place of changes.
    counters: IndexMap<(ThreadId, String, u32), (Counter, bool)>,
}

impl Reader {
    pub(super) fn sample(&mut self, line: wire::Sample, is_of_graph: bool) -> Result<()> {
        let (mut weights, mut values) = (Vec::new(), Vec::new());
        let given =
            line.weights.iter().flatten().filter_map(|(name, it)| Some((&**name, (*it)?.0)));
        for (name, value) in given.chain(line.weights.is_none().then_some((USUAL_WEIGHT, 1.0))) {
            weights.push(self.threads.weight(name));
            values.push(value);
        }
        if weights.is_empty() {
            return Err(Error::new("`weights` is empty; leave it out for one sample"));
        }
        if line.duration.is_some() && line.time.is_none() {
            return Err(Error::new(
                "`duration` needs a `time`; what a sample weighs goes into `weights`",
            ));
        }
        if is_of_graph && !(1..=2).contains(&line.stack.len()) {
            return Err(Error::new(
                "the `stack` of a `graph` line is a function, or a caller and a callee",
            ));
        }
        let row = Row {
            stack: self.code.stack(&line.stack, &mut self.builder)?,
            time: line.time.map(|ms| ms.0),
            stretch: line.duration.unwrap_or_default().0,
            idle: line.idle,
            labels: labels(line.labels, &mut self.builder)?,
            weights: &values,
        };
        let thread = self.threads.id(line.thread, &mut self.builder);
        let rows = if is_of_graph { self.threads.graph(thread) } else { self.threads.rows(thread) };
        rows.add(row, &weights, line.cpu, line.event_delay)
    }

    pub(super) fn schema(&mut self, mut line: wire::Schema) -> Result<()> {
        line.definition.insert("name".into(), line.name.into());
        self.builder.profile.marker_schemas.push(schema::read(line.definition)?);
        Ok(())
    }

    pub(super) fn marker(&mut self, line: wire::Marker) -> Result<()> {
        let phase = match (line.time, line.start, line.end) {
            (_, None, None) => Phase::Instant,
            (None, Some(_), Some(_)) => Phase::Interval,
            (None, Some(_), None) => Phase::Start,
            (None, None, Some(_)) => Phase::End,
            (Some(_), ..) => {
                return Err(Error::new("a marker has a `time`, or else a `start` and an `end`"));
            }
        };
        let [start, end] = [line.time.or(line.start), line.end].map(|ms| Some(ms?.0));
        let mut marker = Marker::new(self.builder.string(&line.name), phase, start, end);
        marker.category = line.category.map(|key| self.code.category(key, &mut self.builder));
        let cause = self.code.stack(&line.cause, &mut self.builder)?;
        let has_details = !line.details.is_null() || cause.is_some();
        let details = has_details.then(|| (line.details.to_string().into(), cause));
        self.events.markers.push((
            self.threads.id(line.thread, &mut self.builder),
            marker,
            details,
        ));
        Ok(())
    }

    pub(super) fn reading(&mut self, line: wire::Reading) -> Result<()> {
        let thread = self.threads.id(line.thread, &mut self.builder);
        let entry = self.events.counters.entry((thread, line.name, line.number));
        let (counter, has_values) = entry.or_insert_with_key(|(_, name, _)| {
            let (kind, unit) = (line.kind.unwrap_or(CounterKind::Other), line.unit.clone());
            (
                Counter::new(thread, name, kind, unit.unwrap_or_else(Unit::count)),
                line.value.is_some(),
            )
        });
        if *has_values != line.value.is_some() || *has_values && line.change.is_some() {
            return Err(Error::new(
                "the lines of one counter must all have a `value`, or none of them",
            ));
        }
        if let Some(unit) = line.unit.filter(|unit| *unit != counter.unit) {
            return Err(Error::new(format!(
                "this is in {unit}, but the counter's first line in {}",
                counter.unit
            )));
        }
        if counter.description.is_empty() {
            counter.description = line.description;
        }
        counter.times.push(line.time.0);
        counter.changes.push(line.value.or(line.change).map_or(f64::NAN, |it| it.0));
        Ok(())
    }
}

impl Events {
    pub(super) fn finish(self, builder: &mut Builder) -> Result<()> {
        let reader = PayloadReader::new(&builder.profile.marker_schemas);
        for (thread, mut marker, details) in self.markers {
            if let Some((json, cause)) = details {
                let name = builder.profile.strings[marker.name].to_owned();
                let payload = payload(&json, cause, &reader, builder);
                marker.payload = Some(
                    builder.payload(payload.map_err(|it| it.at(format!("the marker {name:?}")))?),
                );
            }
            builder.profile.threads[thread].markers.push(marker);
        }
        for (mut counter, has_values) in self.counters.into_values() {
            let mut rows = Vec::from_iter(0..counter.times.len());
            rows.sort_by(|&a, &b| counter.times[a].total_cmp(&counter.times[b]));
            counter.select(&rows);
            for row in (1..rows.len()).rev().filter(|_| has_values) {
                counter.changes[row] -= counter.changes[row - 1];
            }
            builder.profile.counters.push(counter);
        }
        Ok(())
    }
}

/// Gives the details the form that the Firefox Profiler's have, with indexes for strings and a stack.
fn payload(
    json: &str,
    cause: Option<StackId>,
    reader: &PayloadReader,
    builder: &mut Builder,
) -> Result<Payload> {
    let (mut details, mut strings): (Value, _) = (serde_json::from_str(json)?, Vec::new());
    let can_hold_stack = |value: &Value| value.is_object() || value.is_null();
    if cause.is_some() && can_hold_stack(&details) && can_hold_stack(&details["cause"]) {
        details["cause"]["stack"] = 0.into();
    }
    reader.index_texts(&mut details, |text| {
        strings.push(builder.string(text));
        strings.len() - 1
    });
    reader.read(details, &strings, |_| cause)
}

fn labels(json: Extra, builder: &mut Builder) -> Result<Option<LabelSetId>> {
    let mut labels = Vec::new();
    for (key, values) in &json {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        for value in values.iter().filter(|value| !value.is_null()) {
            let value = label_value(value, builder).map_err(|it| it.at(format!("labels.{key}")))?;
            labels.push(Label::new(builder.string(key), value));
        }
    }
    Ok(builder.labels(labels))
}

/// The model's numbers are whole, so any other is kept as text.
fn label_value(value: &Value, builder: &mut Builder) -> Result<LabelValue> {
    Ok(match (value, value.as_i64()) {
        (_, Some(number)) => LabelValue::Number(number, None),
        (Value::String(text), _) => LabelValue::Text(builder.string(text)),
        (Value::Object(_), _) => {
            let label = wire::NumberLabel::deserialize(value)?;
            LabelValue::Number(label.value, label.unit.map(|unit| builder.string(&unit)))
        }
        (other, _) => LabelValue::Text(builder.string(&other.to_string())),
    })
}
