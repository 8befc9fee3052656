//! Samples, markers and the readings of counters.

use profpipe_core::Result;
use profpipe_core::model::{
    Extra, LabelSetId, LabelValue, Marker, Phase, Profile, Samples, ThreadId, Typed,
};
use profpipe_core::report::Amount;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Lines, Writer};
use crate::jsonl::wire;

impl Writer<'_> {
    pub(super) fn write_events(&self, lines: &mut Lines) -> Result<()> {
        let threads = || self.profile.threads.ids().zip(&self.profile.threads);
        for (id, thread) in threads() {
            for table in &thread.tables {
                (0..table.len()).try_for_each(|row| lines.write(self.sample(id, table, row)))?;
            }
            if let Some(graph) = &thread.call_graph {
                (0..graph.len())
                    .try_for_each(|row| lines.typed("graph", self.sample(id, graph, row)))?;
            }
        }
        for (id, thread) in threads() {
            thread.markers.iter().try_for_each(|it| lines.typed("marker", self.marker(id, it)))?;
        }
        let mut namesakes = FxHashMap::default();
        for counter in &self.profile.counters {
            let number = namesakes.entry((counter.thread, &counter.name)).and_modify(|it| *it += 1);
            let mut reading = wire::Reading {
                name: counter.name.clone(),
                thread: Some(self.thread(counter.thread)),
                unit: Some(counter.unit.clone()),
                kind: Some(counter.kind),
                description: counter.description.clone(),
                number: *number.or_default(),
                ..Default::default()
            };
            for (&time, &change) in counter.times.iter().zip(&counter.changes) {
                (reading.time, reading.change) = (Amount(time), known(change));
                lines.typed("counter", &reading)?;
                reading.description.clear();
            }
        }
        Ok(())
    }

    fn sample(&self, thread: ThreadId, table: &Samples, row: usize) -> wire::Sample<'_> {
        let weights = table.weights.iter();
        let weights = weights.map(|it| (self.weight_name(&it.kind).into(), known(it.values[row])));
        let time = table.times.as_ref().map(|times| Amount(times[row]));
        wire::Sample {
            stack: self.code.stack(table.stacks[row]),
            weights: Some(weights.collect()),
            thread: Some(self.thread(thread)),
            time,
            duration: time.and(Some(table.stretch(row))).filter(|&ms| ms != 0.0).map(Amount),
            labels: labels(self.profile, table.labels(row)),
            idle: table.idle(row),
            cpu: table.cpu.as_ref().and_then(|cpu| known(cpu.values[row])),
            event_delay: table.event_delays().and_then(|delays| known(delays[row])),
        }
    }

    fn marker(&self, thread: ThreadId, marker: Marker) -> wire::Marker<'_> {
        let (profile, mut cause) = (self.profile, None);
        let details = marker.payload.map(|payload| {
            profile.payloads[payload].to_json(|typed| match typed {
                Typed::String(string) => profile.strings[string].into(),
                Typed::Time(ms) => json!(Amount(ms)),
                Typed::Stack(stack) => {
                    cause = stack;
                    Value::Null
                }
                _ => Value::Null,
            })
        });
        let (start, is_instant) = (marker.start().map(Amount), marker.phase == Phase::Instant);
        wire::Marker {
            name: profile.strings[marker.name].into(),
            cause: self.code.stack(cause),
            thread: Some(self.thread(thread)),
            time: start.filter(|_| is_instant),
            start: start.filter(|_| !is_instant),
            end: marker.end().map(Amount),
            category: self.code.category(marker.category),
            details: details.unwrap_or_default(),
        }
    }
}

fn known(number: f64) -> Option<Amount> {
    number.is_finite().then_some(Amount(number))
}

/// A key that has several values gets a list.
fn labels(profile: &Profile, set: Option<LabelSetId>) -> Extra {
    let mut labels = Extra::new();
    for namesakes in profile.labels(set).chunk_by(|a, b| a.key == b.key) {
        let mut values = Vec::from_iter(namesakes.iter().map(|label| match label.value {
            LabelValue::Number(value, Some(unit)) => {
                json!({"value": value, "unit": &profile.strings[unit]})
            }
            LabelValue::Number(value, None) => value.into(),
            other => other.text(&profile.strings).into(),
        }));
        let value = if values.len() == 1 { values.remove(0) } else { values.into() };
        labels.insert(profile.strings[namesakes[0].key].into(), value);
    }
    labels
}
