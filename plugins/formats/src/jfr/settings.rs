//! How the recorder was set up, and so what its events measure.

use std::collections::{BTreeMap, BTreeSet};

use profpipe_core::import::PerfEvent;
use profpipe_core::model::{CaveatKind, Period, Quantity, Unit, WeightType};
use profpipe_core::plugin::Context;

use super::events::Event::{self, *};

/// What async-profiler means by an interval of 0, in nanoseconds.
const DEFAULT_CPU_INTERVAL: u64 = 10_000_000;
const DEFAULT_WALL_INTERVAL: u64 = 50_000_000;

#[derive(Default)]
pub(super) struct Settings {
    /// In nanoseconds, or in events.
    periods: BTreeMap<Event, BTreeSet<u64>>,
    /// What async-profiler's execution samples were taken on.
    pub trigger: Option<String>,
    /// The shortest among the samples that state their own, in nanoseconds.
    own_period: Option<f64>,
}

impl Settings {
    pub(super) fn add(&mut self, event: Event, name: &str, value: &str) {
        let (event, period) = match (event, name) {
            (Execution, "event") => return self.trigger = Some(value.into()),
            (Execution, "wall") => (Wall, value.parse().ok()),
            (Execution | Wall, "interval") => (event, value.parse().ok()),
            (Execution | Native, "period") => (event, nanoseconds(value).filter(|&ns| ns > 0)),
            _ => return,
        };
        if let Some(period) = period {
            self.periods.entry(event).or_default().insert(period);
        }
    }

    pub(super) fn add_own_period(&mut self, ns: f64) {
        if ns > 0.0 && self.own_period.is_none_or(|known| ns < known) {
            self.own_period = Some(ns);
        }
    }

    /// Whether a wall clock was set beside the trigger.
    pub(super) fn has_wall_clock(&self) -> bool {
        self.periods.contains_key(&Wall)
    }

    fn is_triggered_by_wall_clock(&self) -> bool {
        self.trigger.as_deref() == Some("wall")
    }

    /// All that an event had in the course of the recording.
    pub(super) fn periods(&self, event: Event) -> BTreeSet<u64> {
        let is_wall = event == Wall || self.is_triggered_by_wall_clock();
        let stated = match (event, self.periods.get(&event)) {
            (Wall, None) if self.is_triggered_by_wall_clock() => self.periods.get(&Execution),
            (_, stated) => stated,
        };
        let resolved = |&period: &u64| match period {
            0 if is_wall => Some(DEFAULT_WALL_INTERVAL),
            0 => self.trigger.as_deref().is_none_or(is_cpu_clock).then_some(DEFAULT_CPU_INTERVAL),
            _ => Some(period),
        };
        stated.into_iter().flatten().filter_map(resolved).collect()
    }

    fn period(&self, event: Event, cx: &mut Context) -> Option<f64> {
        if event == CpuTime {
            return self.own_period;
        }
        let periods = self.periods(event);
        if periods.len() > 1 {
            let text = "the sampling interval changes within the recording; its samples are counted as equal";
            cx.caveat(CaveatKind::Estimate, text);
            return None;
        }
        periods.first().map(|&period| period as f64)
    }

    /// `has` tells which events there are.
    pub(super) fn weight(
        &self,
        event: Event,
        has: impl Fn(Event) -> bool,
        cx: &mut Context,
    ) -> WeightType {
        let period = self.period(event, cx);
        let wait = |name| (name, Unit::Nanoseconds, Quantity::Waiting);
        let (name, unit, quantity) = match (event, self.trigger.as_deref()) {
            (Execution, Some("wall")) if !has(Wall) => {
                ("samples", Unit::Samples, Quantity::WallTime)
            }
            (Execution, Some(other)) if !is_cpu_clock(other) && other != "wall" => {
                return PerfEvent::named(other).samples(period);
            }
            (Execution, _) => ("samples", Unit::Samples, Quantity::CpuTime),
            (CpuTime, _) => ("cpu", Unit::Nanoseconds, Quantity::CpuTime),
            (Wall, _) => ("wall", Unit::Samples, Quantity::WallTime),
            (Native, _) => ("native", Unit::Samples, Quantity::WallTime),
            (BufferAllocation, _) if has(Allocation) => {
                ("alloc_tlab", Unit::Bytes, Quantity::AllocatedMemory)
            }
            (Allocation | BufferAllocation, _) => {
                ("alloc_space", Unit::Bytes, Quantity::AllocatedMemory)
            }
            (Lock, _) => wait("lock_wait"),
            (Park, _) => wait("park_wait"),
            (Sleep, _) => wait("sleep_wait"),
            (MonitorWait, _) => wait("monitor_wait"),
            (Socket, _) => wait("socket_wait"),
            (File, _) => wait("file_wait"),
            (Malloc, _) => ("malloc_space", Unit::Bytes, Quantity::AllocatedMemory),
            (LiveObject, _) => ("inuse_space", Unit::Bytes, Quantity::RetainedMemory),
            (OldObject, _) => ("old_objects", Unit::count(), Quantity::RetainedMemory),
        };
        let mut kind = WeightType::new(name, unit).measuring(quantity);
        kind.period = period.map(|ns| Period::new(ns / 1e6, Unit::Milliseconds));
        kind
    }
}

fn is_cpu_clock(trigger: &str) -> bool {
    ["cpu", "itimer", "ctimer", "cpu-clock"].contains(&trigger)
}

/// Of a text like `20 ms`.
fn nanoseconds(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    number.parse::<u64>().ok()?.checked_mul(Unit::named(unit.trim()).in_nanoseconds()? as u64)
}
