//! Counter events. Each gives the values of one or more series.

use indexmap::IndexMap;
use profpipe_core::Result;
use profpipe_core::model::{Builder, Counter, CounterKind, ThreadId, Unit};

use super::trace::thread;
use super::wire::{Event, Id, number_in};

/// The thread of the first event, and each time with its value.
type Series = (ThreadId, Vec<[f64; 2]>);

/// By process and name.
#[derive(Default)]
pub(super) struct Counters(IndexMap<(Id, String), Series>);

impl Counters {
    /// Returns whether the event has any number.
    pub(super) fn add(&mut self, event: &Event, time: f64, builder: &mut Builder) -> Result<bool> {
        let (args, mut has_numbers) = (event.args()?, false);
        for (key, value) in args.as_object().into_iter().flatten() {
            let Some(value) = number_in(value) else {
                continue;
            };
            let mut parts = vec![&*event.name.0, &event.id.0, key];
            parts.retain(|part| !["", "value"].contains(part));
            parts.dedup();
            let new = || (thread(&event.place, builder), Vec::new());
            let series =
                self.0.entry((event.place.pid.clone(), parts.join(" "))).or_insert_with(new);
            series.1.extend(value.is_finite().then_some([time, value]));
            has_numbers = true;
        }
        Ok(has_numbers)
    }

    pub(super) fn times(&self) -> impl Iterator<Item = f64> {
        self.0.values().flat_map(|(_, points)| points).map(|[time, _]| *time)
    }

    pub(super) fn finish(self, origin: f64, builder: &mut Builder) {
        for ((_, name), (thread, mut points)) in self.0 {
            points.sort_by(|a, b| a[0].total_cmp(&b[0]));
            let mut counter = Counter::new(thread, &name, CounterKind::Other, Unit::count());
            let mut before = 0.0;
            for [time, value] in points {
                counter.times.push((time - origin) / 1e3);
                counter.changes.push(value - std::mem::replace(&mut before, value));
            }
            builder.profile.counters.push(counter);
        }
    }
}
