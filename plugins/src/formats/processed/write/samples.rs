//! Fits samples to a format that has one weight, three units for it, and a time for every row.

use profpipe_core::json::{JsonWriter, Number};
use profpipe_core::model::{Profile, Samples, StackId, Unit, WeightType, Weights};
use profpipe_core::plugin::Context;
use profpipe_core::wording::unknown;
use profpipe_core::{Error, Result};

/// The choices that hold for all threads.
pub(super) struct SampleFormat<'a> {
    weight: Option<&'a str>,
    pub interval: f64,
    cpu_unit: Option<Unit>,
}

pub(super) fn lacks_times(samples: &Samples) -> bool {
    samples.times.is_none() && !samples.is_empty()
}

impl<'a> SampleFormat<'a> {
    pub(super) fn choose(
        profile: &Profile,
        weight: Option<&'a str>,
        cx: &mut Context,
    ) -> Result<Self> {
        let tables = || {
            profile
                .threads
                .iter()
                .map(|thread| &thread.samples)
                .filter(|samples| !samples.is_empty())
        };
        let names =
            || tables().flat_map(|samples| &samples.weights).map(|weights| &*weights.kind.name);
        if let Some(name) =
            weight.filter(|name| names().next().is_some() && !names().any(|known| known == *name))
        {
            return Err(Error::new(unknown("weight", name, names())));
        }
        let mut cpu_units =
            tables().filter_map(|samples| samples.cpu.as_ref()).map(|cpu| &cpu.unit);
        let cpu_unit = cpu_units.next().map(|unit| match unit {
            Unit::Milliseconds | Unit::Seconds => Unit::Microseconds,
            unit => unit.clone(),
        });
        let format = Self { weight, interval: profile.meta.interval.unwrap_or(1.0), cpu_unit };

        if tables()
            .any(|samples| weight.is_some_and(|name| format.weights(samples).kind.name != name))
        {
            cx.warn("some threads lack the chosen weight, and keep their own");
        }
        if tables().any(|samples| {
            samples.cpu.as_ref().is_some_and(|cpu| format.cpu_scale(&cpu.unit).is_none())
        }) {
            cx.warn("left out the CPU use of some threads: it is in cycles for some and in time for others");
        }
        if tables().any(|samples| samples.weights.len() > 1) {
            cx.note("processed holds one weight for each sample; choose it with processed.weight");
        }
        if tables().any(lacks_times) {
            cx.note("processed needs a time for each sample, so times were made up");
        }
        Ok(format)
    }

    pub(super) fn cpu_unit_name(&self) -> Option<&str> {
        self.cpu_unit.as_ref().map(|unit| match unit {
            Unit::Nanoseconds => "ns",
            Unit::Microseconds => "µs",
            other => other.name(),
        })
    }

    fn cpu_scale(&self, unit: &Unit) -> Option<f64> {
        let wanted = self.cpu_unit.as_ref()?;
        if wanted == unit {
            Some(1.0)
        } else {
            Some(unit.in_nanoseconds()? / wanted.in_nanoseconds()?)
        }
    }

    fn weights<'s>(&self, samples: &'s Samples) -> &'s Weights {
        let chosen =
            samples.weights.iter().find(|weights| Some(&*weights.kind.name) == self.weight);
        chosen.unwrap_or(&samples.weights[0])
    }

    /// The `weightType` to write, and the weight as it then stands in the file.
    pub(super) fn weight_type(&self, samples: &Samples) -> (&'static str, WeightType) {
        let kind = &self.weights(samples).kind;
        match &kind.unit {
            Unit::Bytes => ("bytes", kind.clone()),
            unit if unit.in_nanoseconds().is_some() => {
                ("tracing-ms", WeightType::new(&kind.name, Unit::Milliseconds))
            }
            _ => ("samples", kind.clone()),
        }
    }

    /// Times that are made up begin at `start`.
    pub(super) fn write(&self, json: &mut JsonWriter, samples: &Samples, start: f64) -> Result<()> {
        let Weights { kind, values, .. } = self.weights(samples);
        let unit_ns = kind.unit.in_nanoseconds().filter(|_| kind.unit != Unit::Milliseconds);
        let weights = values.iter().map(|&weight| unit_ns.map_or(weight, |ns| weight * ns / 1e6));
        let weight_type = self.weight_type(samples).0;
        json.object(|json| {
            json.field("length", samples.len())?;
            json.column("stack", samples.stacks.iter().map(|stack| stack.map(StackId::index)))?;
            match &samples.times {
                Some(times) => json.numbers("time", times)?,
                None => {
                    json.column("time", self.made_up_times(start, &kind.unit, weights.clone()))?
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
            samples.columns.iter().try_for_each(|(name, column)| json.model_column(name, column))
        })
    }

    /// Lays the rows end to end, each as long as its weight suggests.
    fn made_up_times(
        &self,
        start: f64,
        unit: &Unit,
        weights: impl Iterator<Item = f64>,
    ) -> impl Iterator<Item = Number> {
        weights.scan(start, move |now: &mut f64, weight| {
            let duration = match unit {
                Unit::Samples => weight.abs() * self.interval,
                unit if unit.in_nanoseconds().is_some() => weight.abs(),
                _ => self.interval,
            };
            Some(Number(std::mem::replace(now, *now + duration)))
        })
    }
}
