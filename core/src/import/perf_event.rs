//! What the name of one of perf's events says.

use crate::model::{Period, Quantity, Unit, WeightType};

/// An event, on whichever kind of core.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PerfEvent {
    /// As perf prints it, with its modifiers: `cycles:ppp`.
    pub name: String,
}

impl PerfEvent {
    /// Stands in for the name where perf prints none.
    pub const UNNAMED: &str = "period";

    /// A hybrid processor counts one event as `cpu_core/cycles/` and as `cpu_atom/cycles/`.
    pub fn named(recorded: &str) -> Self {
        let is_kind_of_core = |unit: &str| {
            ["cpu_", "armv8_", "armv9_", "apple_"].iter().any(|start| unit.starts_with(start))
        };
        let name = match recorded.splitn(3, '/').collect::<Vec<_>>()[..] {
            // The numbers of a raw event mean something else on each kind.
            [unit, terms, modifiers]
                if is_kind_of_core(unit) && !first_term(terms).contains('=') =>
            {
                match modifiers.trim_start_matches(':') {
                    "" => first_term(terms).into(),
                    modifiers => format!("{}:{modifiers}", first_term(terms)),
                }
            }
            _ => recorded.into(),
        };
        Self { name }
    }

    /// The weight that sums its periods, or that counts it where they are unknown.
    pub fn weight(&self, has_periods: bool) -> WeightType {
        match self.clock().filter(|_| has_periods) {
            Some(clock) => WeightType::new(&self.name, Unit::Nanoseconds).measuring(clock),
            None => WeightType::new(&self.name, Unit::count())
                .measuring(Quantity::Event(self.counted())),
        }
    }

    /// The weight that counts its samples. `period` is theirs, if all have the same.
    pub fn samples(&self, period: Option<f64>) -> WeightType {
        let counted = self.counted();
        let (quantity, unit) = match (self.clock(), counted.split(':').next()) {
            // The profile's interval is its period.
            (Some(Quantity::CpuTime), _) => {
                return WeightType::samples().measuring(Quantity::CpuTime);
            }
            (Some(clock), _) => (clock, Unit::Nanoseconds),
            // perf samples cycles by default, to tell where CPU time goes.
            (_, Some("cycles" | "ref-cycles" | Self::UNNAMED)) => {
                (Quantity::CpuTime, Unit::named(&counted))
            }
            _ => (Quantity::Event(counted), Unit::count()),
        };
        let mut kind = WeightType::samples().measuring(quantity);
        kind.period = period.filter(|&period| period > 0.0).map(|period| Period::new(period, unit));
        kind
    }

    /// What it measures, if its periods are nanoseconds.
    pub fn clock(&self) -> Option<Quantity> {
        match self.name.split([':', '/']).next()? {
            "cpu-clock" | "task-clock" => Some(Quantity::CpuTime),
            "offcpu-time" => Some(Quantity::Waiting),
            _ => None,
        }
    }

    /// What is counted, without what only tells how it is sampled: `cycles:u` for `cpu-cycles:Pu`.
    fn counted(&self) -> String {
        const MODIFIERS: &str = "ukhIGHpPSDWebR";
        let are_modifiers = |text: &str| text.chars().all(|letter| MODIFIERS.contains(letter));
        let split = self.name.rsplit_once([':', '/']).filter(|(_, last)| are_modifiers(last));
        let (event, modifiers) = split.unwrap_or((&self.name, ""));
        let event = match event.split_once('/') {
            Some((event, terms))
                if ["period=", "freq=", "call-graph="]
                    .iter()
                    .any(|term| terms.starts_with(term)) =>
            {
                event
            }
            _ => event,
        };
        let event = match event {
            "cpu-cycles" => "cycles",
            "faults" => "page-faults",
            "cs" => "context-switches",
            event => event,
        };
        match String::from_iter("ukh".chars().filter(|&level| modifiers.contains(level))) {
            levels if levels.is_empty() => event.into(),
            levels => format!("{event}:{levels}"),
        }
    }
}

fn first_term(terms: &str) -> &str {
    terms.split_once(',').map_or(terms, |(first, _)| first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_of_core_and_ways_of_sampling_make_no_other_event() {
        for (recorded, name, counted) in [
            ("cycles", "cycles", "cycles"),
            ("cpu-cycles:Pu", "cpu-cycles:Pu", "cycles:u"),
            ("cpu_core/cycles/", "cycles", "cycles"),
            ("cpu_atom/cycles:ppp/", "cycles:ppp", "cycles"),
            ("cpu_atom/cycles/Pu", "cycles:Pu", "cycles:u"),
            ("cpu_core/mem-loads,ldlat=30/P", "mem-loads:P", "mem-loads"),
            ("armv8_cortex_a53/instructions/", "instructions", "instructions"),
            ("cpu_core/event=0x3c/", "cpu_core/event=0x3c/", "cpu_core/event=0x3c"),
            ("faults/period=10/", "faults/period=10/", "page-faults"),
            ("sched:sched_switch", "sched:sched_switch", "sched:sched_switch"),
        ] {
            let event = PerfEvent::named(recorded);
            assert_eq!((&*event.name, &*event.counted()), (name, counted));
        }
    }
}
