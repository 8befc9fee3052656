//! The events that are samples, and what each weighs.

use std::collections::{BTreeMap, BTreeSet};

use profpipe_core::import::PerfEvent;
use profpipe_core::model::{CaveatKind, Period, Quantity, Unit, WeightType};
use profpipe_core::plugin::Context;

/// The first of these that a recording has is its default.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    Execution,
    CpuTime,
    Wall,
    Native,
    Allocation,
    /// The older way to sample allocations. A recording that has both counts the same bytes twice.
    BufferAllocation,
    Lock,
    Park,
    Malloc,
    LiveObject,
}

pub(super) enum Amount {
    One,
    Field(&'static str),
    Duration,
}

use Amount::*;
use Event::*;

/// Each with the field that names a class.
pub(super) const SAMPLED: [(&str, Event, Amount, &str); 11] = [
    ("jdk.ExecutionSample", Execution, One, ""),
    ("jdk.CPUTimeSample", CpuTime, One, ""),
    ("profiler.WallClockSample", Wall, Field("samples"), ""),
    ("jdk.NativeMethodSample", Native, One, ""),
    ("jdk.ObjectAllocationSample", Allocation, Field("weight"), "objectClass"),
    ("jdk.ObjectAllocationInNewTLAB", BufferAllocation, Field("tlabSize"), "objectClass"),
    ("jdk.ObjectAllocationOutsideTLAB", BufferAllocation, Field("allocationSize"), "objectClass"),
    ("jdk.JavaMonitorEnter", Lock, Duration, "monitorClass"),
    ("jdk.ThreadPark", Park, Duration, "parkedClass"),
    ("profiler.Malloc", Malloc, Field("size"), ""),
    ("profiler.LiveObject", LiveObject, Field("allocationSize"), "objectClass"),
];

/// How the recorder was set up.
#[derive(Default)]
pub(super) struct Settings {
    /// In nanoseconds, or in events.
    periods: BTreeMap<Event, BTreeSet<u64>>,
    /// What async-profiler's execution samples were taken on.
    pub trigger: Option<String>,
}

impl Settings {
    pub(super) fn add(&mut self, event: Event, name: &str, value: &str) {
        const DEFAULT_INTERVAL: u64 = 10_000_000;
        let (event, period) = match (event, name) {
            (Execution, "event") => return self.trigger = Some(value.into()),
            (Execution, "wall") => (Wall, value.parse().ok()),
            (Execution | Wall, "interval") => {
                let is_cpu = event == Execution && self.trigger.as_deref().is_none_or(is_cpu_clock);
                (
                    event,
                    value
                        .parse()
                        .ok()
                        .map(|it| if it == 0 && is_cpu { DEFAULT_INTERVAL } else { it }),
                )
            }
            (Execution | Native, "period") | (CpuTime, "throttle") => (event, nanoseconds(value)),
            _ => return,
        };
        self.periods.entry(event).or_default().extend(period.filter(|&period| period > 0));
    }

    fn period(&self, event: Event, cx: &mut Context) -> Option<f64> {
        let periods = self.periods.get(&event)?;
        if periods.len() > 1 {
            cx.caveat(CaveatKind::Estimate, "the sampling interval changes within the recording; its samples are counted as equal");
        }
        periods.first().filter(|_| periods.len() == 1).map(|&period| period as f64)
    }

    /// `has` tells which events there are.
    pub(super) fn weight(
        &self,
        event: Event,
        has: impl Fn(Event) -> bool,
        cx: &mut Context,
    ) -> WeightType {
        let is_wall = self.trigger.as_deref() == Some("wall");
        let period = self
            .period(event, cx)
            .or_else(|| self.period(Execution, cx).filter(|_| event == Wall && is_wall));
        let (name, unit, quantity) = match (event, self.trigger.as_deref()) {
            (Execution, Some("wall")) if !has(Wall) => {
                ("samples", Unit::Samples, Quantity::WallTime)
            }
            (Execution, Some(other)) if !is_cpu_clock(other) && !is_wall => {
                return PerfEvent::named(other).samples(period);
            }
            (Execution, _) => ("samples", Unit::Samples, Quantity::CpuTime),
            (CpuTime, _) => ("cpu", Unit::Samples, Quantity::CpuTime),
            (Wall, _) => ("wall", Unit::Samples, Quantity::WallTime),
            (Native, _) => ("native", Unit::Samples, Quantity::WallTime),
            (BufferAllocation, _) if has(Allocation) => {
                ("alloc_tlab", Unit::Bytes, Quantity::AllocatedMemory)
            }
            (Allocation | BufferAllocation, _) => {
                ("alloc_space", Unit::Bytes, Quantity::AllocatedMemory)
            }
            (Lock, _) => ("lock_wait", Unit::Nanoseconds, Quantity::Waiting),
            (Park, _) => ("park_wait", Unit::Nanoseconds, Quantity::Waiting),
            (Malloc, _) => ("malloc_space", Unit::Bytes, Quantity::AllocatedMemory),
            (LiveObject, _) => ("inuse_space", Unit::Bytes, Quantity::RetainedMemory),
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
