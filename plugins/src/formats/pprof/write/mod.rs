//! Writes each sample as soon as it is summed. Protocol buffers that follow each other read as one,
//! so the tables can come last, when it is known what the samples use.

mod code;
mod values;

use std::io::Write;

use indexmap::{IndexMap, IndexSet};
use profpipe_core::Result;
use profpipe_core::model::{Meta, Profile, Samples, StackId, Start, Thread};
use profpipe_core::plugin::{Context, Exporter};
use prost::Message;
use rustc_hash::FxBuildHasher;
use serde::Deserialize;

use self::code::Code;
use self::values::SampleTypes;
use super::labels::{COLUMN, KeptLabel, THREAD_KEYS, UNLABELLED_THREAD};
use super::wire::{self, Label};
use crate::losses::{Keeps, note_losses};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PprofExporter {}

impl Exporter for PprofExporter {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| write(profile, out, cx))
    }
}

fn write(profile: &Profile, out: &mut dyn Write, cx: &mut Context) -> Result<()> {
    note_losses("pprof", Keeps::AllWeights, profile, cx);
    let mut strings = Strings::new();
    let mut types = SampleTypes::of(profile);
    let mut code = Code::new(profile);
    out.write_all(&header(&profile.meta, &types, &mut strings).encode_to_vec())?;
    for thread in &profile.threads {
        let thread_labels = thread_labels(profile, thread, &mut strings);
        for samples in thread.sample_tables().filter(|samples| !samples.is_empty()) {
            for ((stack, labels), sums) in summed(samples, &mut strings) {
                let sample = wire::Sample {
                    location_id: code.locations(stack),
                    value: types.values(&samples.weights, &sums)?,
                    label: [&thread_labels[..], &labels].concat(),
                };
                let part = wire::Profile { sample: vec![sample], ..Default::default() };
                out.write_all(&part.encode_to_vec())?;
            }
        }
    }
    types.warn_of_rounding(cx);
    let mut tables = code.tables(&mut strings);
    tables.string_table = strings.0.into_iter().map(String::into_bytes).collect();
    Ok(out.write_all(&tables.encode_to_vec())?)
}

struct Strings(IndexSet<String, FxBuildHasher>);

impl Strings {
    fn new() -> Self {
        Self(IndexSet::from_iter([String::new()]))
    }

    fn index(&mut self, text: &str) -> i64 {
        self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0) as i64
    }

    fn value_type(&mut self, name: &str, unit: &str) -> wire::ValueType {
        wire::ValueType { name: self.index(name), unit: self.index(unit) }
    }

    fn label(&mut self, key: &str, text: &str) -> Label {
        Label { key: self.index(key), text: self.index(text), ..Label::default() }
    }
}

fn header(meta: &Meta, types: &SampleTypes, strings: &mut Strings) -> wire::Profile {
    let nanoseconds = |ms: f64| (ms * 1e6).round() as i64;
    let mut header = wire::Profile::default();
    header.sample_type = types.names().map(|(name, unit)| strings.value_type(name, unit)).collect();
    header.default_sample_type = header.sample_type.last().map_or(0, |kind| kind.name);
    let began = meta.recording_start.unwrap_or(0.0);
    if let Start::Date(ms) = meta.start {
        header.time_nanos = nanoseconds(ms + began);
    }
    header.duration_nanos = meta.recording_end.map_or(0, |end| nanoseconds(end - began).max(0));
    if let Some(interval) = meta.interval {
        let clock = if meta.on_cpu_only { "cpu" } else { "wall" };
        header.period_type = Some(strings.value_type(clock, "nanoseconds"));
        header.period = nanoseconds(interval);
    } else if meta.on_cpu_only {
        header.comment.push(strings.index(wire::ON_CPU_ONLY));
    }
    header
}

/// Ids are written as text, because pprof drops a number that is 0.
fn thread_labels(profile: &Profile, thread: &Thread, strings: &mut Strings) -> Vec<Label> {
    if thread.name == UNLABELLED_THREAD && profile.threads.len() == 1 {
        return Vec::new();
    }
    let (process, tid) = (&profile.processes[thread.process], thread.tid.to_string());
    let values = [Some(&thread.name), Some(&tid), process.name.as_ref(), Some(&process.pid)];
    let pairs = THREAD_KEYS.iter().zip(values);
    pairs.filter_map(|(keys, value)| Some(strings.label(keys[0], value?))).collect()
}

type Sums = IndexMap<(Option<StackId>, Vec<Label>), Vec<f64>, FxBuildHasher>;

/// The sum of each column of weights, for each stack and set of labels.
fn summed(samples: &Samples, strings: &mut Strings) -> Sums {
    let mut sums = Sums::default();
    let column = samples.columns.get(COLUMN);
    for (row, &stack) in samples.stacks.iter().enumerate() {
        let kept = column.and_then(|column| serde_json::from_value(column.get(row)).ok());
        let labels = Vec::into_iter(kept.unwrap_or_default()).map(|label| match label {
            KeptLabel::Text(key, text) => strings.label(&key, &text),
            KeptLabel::Number(key, number, unit) => {
                Label { number, unit: strings.index(&unit), ..strings.label(&key, "") }
            }
        });
        let entry = sums.entry((stack, labels.collect()));
        let sums = entry.or_insert_with(|| vec![0.0; samples.weights.len()]);
        sums.iter_mut().zip(&samples.weights).for_each(|(sum, column)| *sum += column.values[row]);
    }
    sums
}
