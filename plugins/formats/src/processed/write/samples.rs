//! Fits samples to a format whose viewer shows one weight, and that has three units for it, and a time for every row.

use std::borrow::Cow;

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::json::{Element, JsonWriter, Number};
use profpipe_core::model::{
    LabelSetId, Profile, Samples, StackId, Thread, Unit, WeightType, Weights,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::listed;

use super::super::notes::{self, TableNotes};
use super::super::{labels, stretches};
use crate::notes::numbers_of_marks;

/// The choices that hold for all threads.
pub(super) struct SampleFormat {
    weight: WeightType,
    /// Whether that is the weight of one of several events, whose samples must not be mixed.
    is_one_of_several: bool,
    known_interval: Option<f64>,
    cpu_unit: Option<Unit>,
}

pub(super) fn lacks_times(samples: &Samples) -> bool {
    samples.times.is_none() && !samples.is_empty()
}

impl SampleFormat {
    pub(super) fn choose(profile: &Profile, name: Option<&str>, cx: &mut Context) -> Result<Self> {
        let weight = profile.find_weight(name)?.kind;
        let mut others = profile.threads.iter().flat_map(|thread| &thread.tables[1..]);
        let is_one_of_several = others.any(|table| table.weights_of(&weight).is_some());
        let known_interval = profile.meta.interval;
        let mut format = Self { weight, is_one_of_several, known_interval, cpu_unit: None };

        let tables = profile.threads.iter().filter_map(|thread| format.table(thread));
        let tables: Vec<&Samples> = tables.filter(|samples| !samples.is_empty()).collect();
        let mut cpu_units =
            tables.iter().filter_map(|samples| samples.cpu.as_ref()).map(|cpu| &cpu.unit);
        format.cpu_unit = cpu_units.next().map(|unit| match unit {
            Unit::Milliseconds | Unit::Seconds => Unit::Microseconds,
            unit => unit.clone(),
        });
        if cpu_units.any(|unit| format.cpu_scale(unit).is_none()) {
            cx.warn("left out the CPU use of some threads: it is in cycles for some and in time for others");
        }
        if tables.iter().any(|samples| lacks_times(samples)) {
            cx.note("processed needs a time for each sample, so times were made up");
        }

        let kept: IndexSet<&WeightType> =
            tables.iter().map(|table| &format.weights(table).kind).collect();
        if kept.len() > 1 {
            cx.warn(format!(
                "some threads lack the weight `{}`, and keep their own ({}); do not select them \
                 together in the viewer, which would add them up",
                format.weight.name,
                listed(kept.iter().filter(|&&kind| *kind != format.weight).map(|kind| &*kind.name))
            ));
        }
        let mut unseen = profile.weight_types();
        unseen.retain(|&kind| {
            !kept.contains(kind) && !notes::ALLOCATIONS.iter().any(|it| it.1() == *kind)
        });
        if !unseen.is_empty() {
            let unseen = listed(unseen.iter().map(|kind| &*kind.name));
            cx.summarize(format!(
                "the viewer shows the weight {} (also kept: {unseen})",
                format.weight.name
            ));
        }
        Ok(format)
    }

    /// The table that becomes a thread's `samples`. A thread without the chosen weight keeps its own.
    pub(super) fn table<'t>(&self, thread: &'t Thread) -> Option<&'t Samples> {
        let chosen = thread.tables.iter().find(|table| table.weights_of(&self.weight).is_some());
        chosen.or((!self.is_one_of_several).then_some(&thread.tables[0]))
    }

    /// For a thread that has no such table.
    pub(super) fn empty_table(&self) -> Samples {
        Samples::new([self.weight.clone()])
    }

    pub(super) fn interval(&self) -> f64 {
        self.known_interval.unwrap_or(1.0)
    }

    pub(super) fn cpu_unit_name(&self) -> Option<&str> {
        self.cpu_unit.as_ref().map(|unit| match unit {
            Unit::Nanoseconds => "ns",
            Unit::Microseconds => "µs",
            other => other.name(),
        })
    }

    fn cpu_scale(&self, unit: &Unit) -> Option<f64> {
        unit.factor_to(self.cpu_unit.as_ref()?)
    }

    fn weights<'s>(&self, samples: &'s Samples) -> &'s Weights {
        samples.weights_of(&self.weight).unwrap_or(&samples.weights[0])
    }

    /// A table's weights in the order in which they are written: the viewer's first.
    fn ordered<'s>(&self, samples: &'s Samples) -> impl Iterator<Item = &'s Weights> + use<'s> {
        let first = self.weights(samples);
        std::iter::once(first)
            .chain(samples.weights.iter().filter(move |it| !std::ptr::eq(*it, first)))
    }

    pub(super) fn kinds(&self, samples: &Samples) -> Vec<WeightType> {
        self.ordered(samples).map(|weights| weights.kind.clone()).collect()
    }

    /// The `weightType` to write, and the weight as it then stands in the file.
    pub(super) fn weight_type(&self, samples: &Samples) -> (&'static str, WeightType) {
        let mut kind = self.weights(samples).kind.clone();
        match &kind.unit {
            Unit::Bytes => ("bytes", kind),
            unit if unit.in_nanoseconds().is_some() => {
                kind.unit = Unit::Milliseconds;
                ("tracing-ms", kind)
            }
            _ => ("samples", kind),
        }
    }

    /// Times that are made up begin at `start`. `has_notes` is for a table that nothing else describes.
    pub(super) fn write(
        &self,
        json: &mut JsonWriter,
        samples: &Samples,
        start: f64,
        has_notes: bool,
    ) -> Result<()> {
        let Weights { kind, values, .. } = self.weights(samples);
        let unit_ns = kind.unit.in_nanoseconds().filter(|_| kind.unit != Unit::Milliseconds);
        let values: Cow<[f64]> = unit_ns
            .map_or(values.into(), |ns| values.iter().map(|weight| weight * ns / 1e6).collect());
        let weights = values.iter().copied();
        let (weight_type, WeightType { unit, .. }) = self.weight_type(samples);
        json.object(|json| {
            json.field("length", samples.len())?;
            json.column("stack", samples.stacks.iter().map(|stack| stack.map(StackId::index)))?;
            match &samples.times {
                Some(times) => json.typed("time", Element::F64, times.iter().copied())?,
                None => {
                    let times = self.made_up_times(start, &kind.unit, weights.clone());
                    json.typed("time", Element::F64, times)?
                }
            }
            json.field("weightType", weight_type)?;
            if weight_type == "samples" && weights.clone().all(|weight| weight == 1.0) {
                json.field("weight", ())?;
            } else {
                json.column("weight", weights.map(Number))?;
            }
            if let Some(cpu) = &samples.cpu
                && let Some(scale) = self.cpu_scale(&cpu.unit)
            {
                json.column(
                    "threadCPUDelta",
                    cpu.values.iter().map(|delta| Number(delta * scale)),
                )?;
            }
            if has_notes {
                let notes = TableNotes {
                    weights: self.kinds(samples),
                    times_are_made_up: lacks_times(samples),
                };
                json.field(notes::KEY, notes)?;
            }
            for (position, further) in self.ordered(samples).enumerate().skip(1) {
                let column = format!("{}{position}", notes::WEIGHT);
                json.column(&column, further.values.iter().copied().map(Number))?;
            }
            if samples.has_idle_marks() {
                json.column(notes::IDLE, numbers_of_marks(samples))?;
            }
            let rows = 0..samples.len();
            if samples.has_labels() {
                json.column(
                    labels::COLUMN,
                    rows.clone().map(|row| samples.labels(row).map(LabelSetId::index)),
                )?;
            }
            let implied = stretches::implied(samples, (&values, &unit), self.known_interval);
            if implied
                .enumerate()
                .any(|(row, ms)| (ms - samples.stretch(row)).abs() > stretches::ROUNDING_MS)
            {
                json.column(stretches::COLUMN, rows.map(|row| Number(samples.stretch(row))))?;
            }
            samples.columns.iter().try_for_each(|(name, column)| json.model_column(name, column))
        })
    }

    /// Lays the rows end to end, each as long as its weight suggests.
    fn made_up_times(
        &self,
        start: f64,
        unit: &Unit,
        weights: impl Iterator<Item = f64>,
    ) -> impl Iterator<Item = f64> {
        weights.scan(start, move |now: &mut f64, weight| {
            let duration = match unit {
                Unit::Samples => weight.abs() * self.interval(),
                unit if unit.in_nanoseconds().is_some() => weight.abs(),
                _ => self.interval(),
            };
            Some(std::mem::replace(now, *now + duration))
        })
    }
}
