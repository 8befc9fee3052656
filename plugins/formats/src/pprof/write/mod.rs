//! Writes each sample as soon as it is summed. Protocol buffers that follow each other read as one,
//! so the tables can come last, when it is known what the samples use.

mod code;
mod header;
mod values;

use std::io::Write;

use indexmap::{IndexMap, IndexSet};
use profpipe_core::Result;
use profpipe_core::analysis::WeightOption;
use profpipe_core::model::{LabelSetId, LabelValue, Profile, Samples, StackId, Thread, WeightType};
use profpipe_core::plugin::{Context, Exporter};
use prost::Message;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::Deserialize;

use self::code::Code;
use self::values::SampleTypes;
use super::labels::{Identity, THREAD_KEYS};
use super::notes::IDLE_LABEL;
use super::original::Original;
use super::wire::{self, Label};
use crate::notes::marks_among;

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct PprofExporter {
    weight: WeightOption,
}

impl Exporter for PprofExporter {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        write(&profiles[0], self.weight.name(), out, cx)
    }
}

pub(crate) fn write(
    profile: &Profile,
    weight: Option<&str>,
    out: &mut dyn Write,
    cx: &mut Context,
) -> Result<()> {
    let default = profile.find_weight(weight)?.kind;
    let original = Original::of(&profile.meta);
    let kept_types = original.as_ref().and_then(|original| SampleTypes::as_in(original, profile));
    let fitting = original.as_ref().filter(|_| kept_types.is_some());
    let mut types = kept_types.unwrap_or_else(|| SampleTypes::of(profile, &default));
    let mut strings = Strings::new();
    let header = header::of(profile, &types, &default, fitting, &mut strings);
    out.write_all(&header.encode_to_vec())?;

    let mut code = Code::new(profile);
    let mut with_idle = FxHashSet::from_iter(profile.summed_weight_types());
    with_idle.retain(WeightType::can_be_idle);
    for thread in &profile.threads {
        let mut known_labels = FxHashMap::default();
        for samples in thread.tables.iter().filter(|samples| !samples.is_empty()) {
            let mark = marks_among(samples, |weights| with_idle.contains(&weights.kind));
            for ((stack, set, idle), sums) in summed(samples, mark) {
                let labels = known_labels
                    .entry(set)
                    .or_insert_with(|| labels(profile, thread, set, &mut strings));
                let idle = idle.map(|is_idle| strings.label(IDLE_LABEL, &is_idle.to_string()));
                let sample = wire::Sample {
                    location_id: code.locations(stack),
                    value: types.values(&samples.weights, &sums)?,
                    label: labels.iter().copied().chain(idle).collect(),
                };
                let part = wire::Profile {
                    sample: vec![sample.encode_to_vec().into()],
                    ..Default::default()
                };
                out.write_all(&part.encode_to_vec())?;
            }
        }
    }
    types.warn_of_rounding(cx);
    let mut tables =
        code.tables(original.as_ref().is_some_and(|original| original.repeats_names), &mut strings);
    tables.string_table = strings.0.into_iter().map(Into::into).collect();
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

/// A sample's own labels, and before them those of its thread, unless its own already tell that.
fn labels(
    profile: &Profile,
    thread: &Thread,
    set: Option<LabelSetId>,
    strings: &mut Strings,
) -> Vec<Label> {
    let own = profile.labels(set);
    let mut labels = Vec::new();
    if Identity::of(own, &profile.strings).thread_name() != thread.name {
        let (process, tid) = (&profile.processes[thread.process], thread.tid.to_string());
        let values = [Some(&thread.name), Some(&tid), process.name.as_ref(), Some(&process.pid)];
        labels.extend(
            THREAD_KEYS
                .iter()
                .zip(values)
                .filter_map(|(keys, value)| Some(strings.label(keys[0], value?))),
        );
    }
    let of_thread = labels.len();
    for label in own {
        let key = &profile.strings[label.key];
        let label = match label.value {
            LabelValue::Number(number, unit) => {
                // pprof drops a 0 that has no unit, and takes the key where there is none.
                let unit =
                    unit.map_or(if number == 0 { key } else { "" }, |unit| &profile.strings[unit]);
                Label { number, unit: strings.index(unit), ..strings.label(key, "") }
            }
            value => strings.label(key, &value.text(&profile.strings)),
        };
        if labels[..of_thread].iter().all(|other| other.key != label.key) {
            labels.push(label);
        }
    }
    labels
}

type Sums = IndexMap<(Option<StackId>, Option<LabelSetId>, Option<bool>), Vec<f64>, FxBuildHasher>;

/// The sum of each column of weights, for each stack, set of labels and idle mark.
fn summed(samples: &Samples, mark: impl Fn(usize) -> Option<bool>) -> Sums {
    let mut sums = Sums::default();
    for (row, &stack) in samples.stacks.iter().enumerate() {
        let sums = sums
            .entry((stack, samples.labels(row), mark(row)))
            .or_insert_with(|| vec![0.0; samples.weights.len()]);
        sums.iter_mut().zip(&samples.weights).for_each(|(sum, column)| *sum += column.values[row]);
    }
    sums
}
