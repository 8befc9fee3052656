//! Gives each event a table of its own in each thread, since samples of different events do not add up.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::model::{LabelSetId, Profile, Samples, StackId, ThreadId, WeightType};

/// One sample.
#[derive(Default)]
pub struct Row<'a> {
    /// Its stack.
    pub stack: Option<StackId>,
    /// Its time. An event keeps its times only if all its rows have one.
    pub time: Option<f64>,
    /// In milliseconds from its time on.
    pub stretch: f64,
    /// Whether its thread was waiting, if the file says.
    pub idle: Option<bool>,
    /// Its labels.
    pub labels: Option<LabelSetId>,
    /// As many in each row of one event.
    pub weights: &'a [f64],
}

/// An importer numbers its events as it likes, and says at the end what they measure.
#[derive(Default)]
pub struct EventTables(BTreeMap<(usize, usize), Samples>);

impl EventTables {
    /// Adds a sample to its thread's table for this event.
    pub fn add(&mut self, thread: ThreadId, event: usize, row: Row) {
        let empty = || Samples::new(row.weights.iter().map(|_| WeightType::samples()));
        let table = self.0.entry((event, thread.index())).or_insert_with(empty);
        table.push(row.stack, row.time, row.weights);
        table.set_labels(table.len() - 1, row.labels);
        table.set_idle(table.len() - 1, row.idle);
        table.set_stretch(table.len() - 1, row.stretch);
    }

    /// Whether an event has any sample.
    pub fn has(&self, event: usize) -> bool {
        self.0.range((event, 0)..(event + 1, 0)).next().is_some()
    }

    /// Forgets an event's samples so far.
    pub fn clear(&mut self, event: usize) {
        self.0.retain(|&(of, _), _| of != event);
    }

    /// A thread's tables must share no weight. So where events do, each of their weights becomes a
    /// further event, with the rows of all that have it. `kinds` are by event.
    pub fn split_shared_weights(&mut self, kinds: &mut Vec<Vec<WeightType>>) {
        let mut holders: FxHashMap<&WeightType, usize> = FxHashMap::default();
        kinds.iter().flatten().for_each(|kind| *holders.entry(kind).or_default() += 1);
        let shares =
            Vec::from_iter(kinds.iter().map(|own| own.iter().any(|kind| holders[kind] > 1)));
        let shared = Vec::from_iter(self.0.extract_if(.., |&(event, _), _| shares[event]));
        let mut singles = IndexSet::new();
        for ((event, thread), table) in shared {
            let times = table.times.as_ref().filter(|times| times.len() == table.len());
            for (kind, weights) in kinds[event].iter().zip(&table.weights) {
                let single = kinds.len() + singles.insert_full(kind.clone()).0;
                for (row, &weight) in weights.values.iter().enumerate() {
                    let row = Row {
                        stack: table.stacks[row],
                        time: times.map(|times| times[row]),
                        stretch: table.stretch(row),
                        idle: table.idle(row),
                        labels: table.labels(row),
                        weights: &[weight],
                    };
                    self.add(ThreadId::from_index(thread), single, row);
                }
            }
        }
        kinds.extend(singles.into_iter().map(|kind| vec![kind]));
    }

    /// `kinds` are by event.
    pub fn finish(self, kinds: &[Vec<WeightType>], default: usize, profile: &mut Profile) {
        for thread in profile.threads.iter_mut() {
            thread.tables = vec![kinds.get(default).cloned().map(Samples::new).unwrap_or_default()];
        }
        for ((event, thread), mut table) in self.0 {
            table
                .weights
                .iter_mut()
                .zip(&kinds[event])
                .for_each(|(it, kind)| it.kind = kind.clone());
            table.times.take_if(|times| times.len() < table.stacks.len());
            table.sort_by_time();
            let thread = &mut profile.threads[ThreadId::from_index(thread)];
            if event == default { thread.tables[0] = table } else { thread.tables.push(table) }
        }
    }
}
