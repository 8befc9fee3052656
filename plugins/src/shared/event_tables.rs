//! Gives each event a table of its own in each thread, since samples of different events do not add up.

use std::collections::BTreeMap;

use profpipe_core::model::{LabelSetId, Profile, Samples, StackId, ThreadId, WeightType};

#[derive(Default)]
pub(crate) struct Row<'a> {
    pub stack: Option<StackId>,
    pub time: Option<f64>,
    /// In milliseconds from its time on.
    pub stretch: f64,
    pub labels: Option<LabelSetId>,
    /// As many in each row of one event.
    pub weights: &'a [f64],
}

/// An importer numbers its events as it likes, and says at the end what they measure.
#[derive(Default)]
pub(crate) struct EventTables(BTreeMap<(usize, usize), Samples>);

impl EventTables {
    pub(crate) fn add(&mut self, thread: ThreadId, event: usize, row: Row) {
        let empty = || Samples::new(row.weights.iter().map(|_| WeightType::samples()));
        let table = self.0.entry((event, thread.index())).or_insert_with(empty);
        table.push(row.stack, row.time, row.weights);
        table.set_labels(table.len() - 1, row.labels);
        table.set_stretch(table.len() - 1, row.stretch);
    }

    pub(crate) fn has(&self, event: usize) -> bool {
        self.0.range((event, 0)..(event + 1, 0)).next().is_some()
    }

    /// `kinds` are by event.
    pub(crate) fn finish(self, kinds: &[Vec<WeightType>], default: usize, profile: &mut Profile) {
        for thread in profile.threads.iter_mut() {
            thread.samples = kinds.get(default).cloned().map(Samples::new).unwrap_or_default();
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
            if event == default { thread.samples = table } else { thread.other_samples.push(table) }
        }
    }
}
