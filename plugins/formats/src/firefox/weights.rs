//! What these formats' weights measure: by default, and by the notes that we keep in a thread.

use profpipe_core::model::{Meta, Period, Profile, Quantity, System, Thread, Unit, WeightType};
use serde::{Deserialize, Serialize};

use super::meta::is_imported_from_perf;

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
    pub interval: Option<f64>,
}

impl Sampler {
    /// That of the file that we write.
    pub(crate) fn of(meta: &Meta) -> Self {
        Self { on_cpu_only: is_imported_from_perf(meta), interval: meta.interval }
    }

    /// What a weight measures of which the file gives only the name and unit.
    fn complete(self, mut kind: WeightType) -> WeightType {
        match kind.quantity {
            Quantity::Unknown | Quantity::Time if self.on_cpu_only && kind.can_be_idle() => {
                kind.quantity = Quantity::CpuTime;
            }
            Quantity::Unknown if self.interval.is_some() && kind.unit == Unit::Samples => {
                kind.quantity = Quantity::WallTime;
            }
            _ => {}
        }
        kind
    }
}

/// A thread's own, where a merge has made it differ from the profile's.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Sampling {
    system: Option<System>,
    #[serde(skip_serializing)]
    on_cpu_only: bool,
}

/// What the rest of the file does not tell of a thread's weights and system.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct WeightNotes {
    #[serde(skip_serializing_if = "Option::is_none")]
    sampling: Option<Sampling>,
    /// Those of its `samples`, the viewer's first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    weights: Vec<WeightType>,
    // Releases 0.1 and 0.2 described their one weight with these.
    #[serde(skip_serializing)]
    weight: Option<(String, Unit)>,
    #[serde(skip_serializing)]
    quantity: Option<Quantity>,
    #[serde(skip_serializing)]
    period: Option<(f64, Unit)>,
}

impl WeightNotes {
    /// For a thread with these weights, in a file that by itself would say `plain`.
    pub(crate) fn new(
        profile: &Profile,
        thread: &Thread,
        common_system: Option<System>,
        weights: Vec<WeightType>,
        plain: WeightType,
    ) -> Self {
        let mut implied = Sampler::of(&profile.meta).complete(plain);
        let interval = profile.meta.interval.filter(|_| implied.is_run_time());
        implied.period = interval.map(|ms| Period::new(ms, Unit::Milliseconds));
        let system = profile.processes[thread.process].system;
        let has_own_system = system != common_system;
        let is_implied =
            !has_own_system && matches!(&weights[..], [only] if only.is_exactly(&implied));
        Self {
            sampling: has_own_system.then_some(Sampling { system, on_cpu_only: false }),
            weights: if is_implied { Vec::new() } else { weights },
            ..Self::default()
        }
    }

    /// The system of its process, if that is not the profile's.
    pub(crate) fn own_system(&self) -> Option<Option<System>> {
        self.sampling.map(|sampling| sampling.system)
    }

    /// Its weights, given what the file by itself says of the first.
    pub(crate) fn weights(self, plain: WeightType, mut sampler: Sampler) -> Vec<WeightType> {
        if !self.weights.is_empty() {
            return self.weights;
        }
        if let Some(own) = self.sampling {
            sampler.on_cpu_only = own.on_cpu_only;
        }
        let named = self.weight.map(|(name, unit)| WeightType::new(&name, unit));
        let mut kind = sampler.complete(named.unwrap_or(plain));
        kind.quantity = self.quantity.unwrap_or(kind.quantity);
        kind.period = self.period.map(|(amount, unit)| Period::new(amount, unit));
        vec![kind]
    }
}
