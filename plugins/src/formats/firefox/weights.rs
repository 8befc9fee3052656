//! What these formats' weights measure: by default, and by the notes that we keep in a thread.

use profpipe_core::model::{Period, Profile, Quantity, System, Thread, Unit, WeightType};
use serde::{Deserialize, Serialize};

/// Allocations in JavaScript.
pub(crate) fn js_allocations() -> WeightType {
    WeightType::new("js-allocations", Unit::Bytes).measuring(Quantity::AllocatedMemory)
}

/// Native allocations. Freeing has a negative weight, so their sum is what is retained.
pub(crate) fn native_allocations() -> WeightType {
    WeightType::new("native-allocations", Unit::Bytes).measuring(Quantity::RetainedMemory)
}

/// What a file says of how all its threads were sampled.
#[derive(Clone, Copy)]
pub(crate) struct Sampler {
    pub on_cpu_only: bool,
    pub has_interval: bool,
}

impl Sampler {
    pub(crate) fn of(profile: &Profile) -> Self {
        Self {
            on_cpu_only: profile.is_on_cpu_only(),
            has_interval: profile.meta.interval.is_some(),
        }
    }
}

/// A thread's own, where a merge has made it differ from the profile's.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Sampling {
    system: Option<System>,
    on_cpu_only: bool,
}

/// What the rest of the file does not tell of a thread's weight.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct WeightNotes {
    #[serde(skip_serializing_if = "Option::is_none")]
    sampling: Option<Sampling>,
    /// Its name and unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<(String, String)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantity: Option<Quantity>,
    /// Its amount and unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    period: Option<(f64, String)>,
}

impl WeightNotes {
    /// For a thread whose weight is `kind`, in a file that by itself would say `plain`.
    pub(crate) fn new(
        profile: &Profile,
        thread: &Thread,
        kind: &WeightType,
        plain: &WeightType,
        sampler: Sampler,
    ) -> Self {
        let quantity = profile.meta.describe(kind).quantity;
        let on_cpu_only = matches!(quantity, Quantity::CpuTime | Quantity::Event(_));
        let mut notes = Self {
            sampling: thread.own_system.map(|system| Sampling { system, on_cpu_only }),
            weight: (kind != plain).then(|| (kind.name.clone(), kind.unit.name().into())),
            quantity: None,
            period: kind.period.as_ref().map(|period| (period.amount, period.unit.name().into())),
        };
        notes.quantity = Some(quantity).filter(|own| *own != notes.kind(plain, sampler).quantity);
        notes
    }

    pub(crate) fn apply_to(&self, thread: &mut Thread, sampler: Sampler) {
        thread.own_system = self.sampling.map(|sampling| sampling.system);
        let kind = &mut thread.samples.weights[0].kind;
        *kind = self.kind(kind, sampler);
    }

    fn kind(&self, plain: &WeightType, sampler: Sampler) -> WeightType {
        let named = |(name, unit): &(String, String)| WeightType::new(name, Unit::named(unit));
        let mut kind = self.weight.as_ref().map_or_else(|| plain.clone(), named);
        kind.period =
            self.period.as_ref().map(|(amount, unit)| Period::new(*amount, Unit::named(unit)));
        let on_cpu_only = self.sampling.map_or(sampler.on_cpu_only, |own| own.on_cpu_only);
        let quantity = match (&self.quantity, &kind.quantity) {
            (Some(stated), _) => stated.clone(),
            (_, Quantity::Unknown | Quantity::Time) if on_cpu_only && kind.can_be_idle() => {
                Quantity::CpuTime
            }
            (_, Quantity::Unknown) if sampler.has_interval && kind.unit == Unit::Samples => {
                Quantity::WallTime
            }
            (_, by_name) => by_name.clone(),
        };
        kind.measuring(quantity)
    }
}
