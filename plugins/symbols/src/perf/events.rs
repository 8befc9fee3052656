//! Gives each event a table of its own, since the samples of different events do not add up.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use profpipe_core::import::PerfEvent;
use profpipe_core::model::{Profile, Quantity, Samples, WeightType};

/// Each kind of core costs a number for every sample of its event.
const MOST_KINDS_OF_CORE: usize = 4;

/// What a sample counts.
#[derive(Clone, Copy)]
pub(super) struct Count {
    /// A position among the names that perf printed.
    name: usize,
    period: Option<u64>,
}

#[derive(Default)]
pub(super) struct Events {
    /// In the order of the recording where the text tells it, else of appearance.
    names: IndexSet<Box<str>>,
    /// By thread and sample.
    counts: Vec<Vec<Count>>,
}

/// All samples of one event.
#[derive(Default)]
struct Tally {
    names: IndexSet<usize>,
    samples: usize,
    periods: f64,
    /// The least and the greatest period, where perf printed them.
    range: Option<(u64, u64)>,
}

/// What one weight of a sample is.
#[derive(Clone, Copy)]
enum Column {
    One,
    Period,
    /// The period on one kind of core, and 0 on the others.
    PeriodOf(usize),
}

impl Events {
    pub(super) fn count(&mut self, name: Option<&str>, period: Option<u64>) -> Count {
        let name = name.unwrap_or(PerfEvent::UNNAMED);
        let known = self.names.get_index_of(name);
        Count { name: known.unwrap_or_else(|| self.names.insert_full(name.into()).0), period }
    }

    pub(super) fn add(&mut self, thread: usize, count: Count) {
        self.counts.resize_with(self.counts.len().max(thread + 1), Vec::new);
        self.counts[thread].push(count);
    }

    /// Sorts the threads' samples by event and weighs them. The first event is the default.
    pub(super) fn weigh(&self, profile: &mut Profile) {
        let (events, event_of_name) = self.tally();
        let is_only_event = events.len() == 1;
        let columns: Vec<_> = (events.iter().enumerate())
            .map(|(position, (event, tally))| {
                self.columns(event, tally, position == 0, is_only_event)
            })
            .collect();
        let empty =
            |event: usize| Samples::new(columns[event].iter().map(|(kind, _)| kind.clone()));
        for (thread, counts) in profile.threads.iter_mut().zip(&self.counts) {
            let mixed = std::mem::replace(&mut thread.tables[0], empty(0));
            let (mut others, mut weights) = (BTreeMap::new(), Vec::new());
            for (row, count) in counts.iter().enumerate() {
                let event = event_of_name[&count.name];
                let period = count.period.unwrap_or(1) as f64;
                weights.clear();
                weights.extend(columns[event].iter().map(|(_, column)| match *column {
                    Column::One => 1.0,
                    Column::PeriodOf(name) if name != count.name => 0.0,
                    _ => period,
                }));
                let table = match event {
                    0 => &mut thread.tables[0],
                    _ => others.entry(event).or_insert_with(|| empty(event)),
                };
                table.push(mixed.stacks[row], mixed.span(row).map(|(time, _)| time), &weights);
                table.set_labels(table.len() - 1, mixed.labels(row));
                table.set_stretch(table.len() - 1, mixed.stretch(row));
            }
            thread.tables.extend(others.into_values());
        }
        // Only a clock's period says how much time a sample stands for.
        let first = events.first().filter(|(event, _)| event.clock() == Some(Quantity::CpuTime));
        let mean = first.map(|(_, tally)| tally.periods / tally.samples as f64 / 1e6);
        profile.meta.interval = mean.filter(|&mean| mean > 0.0);
    }

    /// The events that have samples, and the position of each name's event among them.
    fn tally(&self) -> (IndexMap<PerfEvent, Tally>, BTreeMap<usize, usize>) {
        let mut events: IndexMap<PerfEvent, Tally> = IndexMap::new();
        let position = |name: &str| {
            let entry = events.entry(PerfEvent::named(name));
            let position = entry.index();
            entry.or_default();
            position
        };
        let positions: Vec<usize> = self.names.iter().map(|name| &**name).map(position).collect();
        for &Count { name, period } in self.counts.iter().flatten() {
            let tally = &mut events[positions[name]];
            tally.names.insert(name);
            tally.samples += 1;
            if let Some(period) = period {
                let (least, greatest) = tally.range.unwrap_or((period, period));
                tally.range = Some((least.min(period), greatest.max(period)));
                tally.periods += period as f64;
            }
        }
        events.retain(|_, tally| tally.samples > 0);
        let names = events
            .values()
            .enumerate()
            .flat_map(|(at, tally)| tally.names.iter().map(move |&name| (name, at)));
        let event_of_name = names.collect();
        (events, event_of_name)
    }

    fn columns(
        &self,
        event: &PerfEvent,
        tally: &Tally,
        is_first: bool,
        is_only: bool,
    ) -> Vec<(WeightType, Column)> {
        let has_periods = tally.range.is_some();
        let mut columns = Vec::new();
        if has_periods || !is_only {
            columns.push((event.weight(has_periods), Column::Period));
            // Each stays a weight of its own, to see how the work was spread.
            let kinds_of_core =
                tally.names.iter().filter(|&&name| *self.names[name] != *event.name);
            columns.extend(kinds_of_core.take(MOST_KINDS_OF_CORE).map(|&name| {
                (
                    PerfEvent { name: self.names[name].to_string() }.weight(has_periods),
                    Column::PeriodOf(name),
                )
            }));
        }
        if is_first {
            // Beside other events, a lone sample is no reason to drop its event's name for `samples`.
            let constant = tally
                .range
                .filter(|&(least, greatest)| least == greatest && (is_only || tally.samples > 1));
            let samples = event.samples(constant.map(|(period, _)| period as f64));
            columns.insert(usize::from(has_periods && constant.is_none()), (samples, Column::One));
        }
        columns
    }
}
