//! The calls of a side's later runs, added up as they are compared.

use indexmap::IndexMap;
use profpipe_core::Result;
use profpipe_core::analysis::{Selection, ThreadChoice, WeightedProfile};
use profpipe_core::model::{Builder, LabelSetId, Profile, Samples, StackId, Thread, WeightType};
use rustc_hash::FxHashMap;

/// A thread's position, whether the row is of its call graph, and what rows can differ in.
type RowKey = (usize, bool, Option<StackId>, Option<LabelSetId>, Option<bool>);

#[derive(Default)]
pub(super) struct RunSum {
    builder: Builder,
    /// By name, since ids differ from run to run, and by whether they are call graphs.
    threads: IndexMap<(String, bool), Thread>,
    rows: FxHashMap<RowKey, usize>,
}

impl RunSum {
    /// Adds the chosen samples, whose weights times `factor` are of this kind.
    pub(super) fn add(&mut self, selection: &Selection, factor: f64, kind: &WeightType) {
        let weighted = &selection.weighted;
        let (mut tables, mut places) = (Vec::new(), Vec::new());
        for id in selection.threads() {
            let (thread, Some(table)) = (&weighted.profile.threads[id], weighted.table(id)) else {
                continue;
            };
            let position = self.position_of(thread, kind);
            let mut own = in_one_weight(table, weighted);
            for (row, sample) in weighted.samples(id).enumerate() {
                own.set_labels(row, table.labels(row));
                own.set_idle(row, Some(sample.is_idle));
            }
            let graph = thread.call_graph.as_ref().map(|graph| in_one_weight(graph, weighted));
            for (table, is_graph) in [(own, false)].into_iter().chain(graph.zip(Some(true))) {
                tables.push(table);
                places.push((position, is_graph));
            }
        }
        self.builder.adopt(weighted.profile, &mut tables);
        self.builder.profile.meta.provenance.clone_from(&weighted.profile.meta.provenance);
        for (table, (position, is_graph)) in tables.iter().zip(places) {
            self.add_rows(table, position, is_graph, factor);
        }
    }

    fn position_of(&mut self, thread: &Thread, kind: &WeightType) -> usize {
        let entry = self.threads.entry((thread.name.clone(), thread.call_graph.is_some()));
        let position = entry.index();
        entry.or_insert_with(|| {
            let mut sum = Thread::new(self.builder.process(0), position as i64, &thread.name);
            sum.tables[0] = Samples::new([kind.clone()]);
            sum.call_graph = thread.call_graph.as_ref().map(|_| sum.tables[0].clone());
            sum
        });
        position
    }

    fn add_rows(&mut self, table: &Samples, position: usize, is_graph: bool, factor: f64) {
        let thread = &mut self.threads[position];
        let sum = thread.call_graph.as_mut().filter(|_| is_graph).unwrap_or(&mut thread.tables[0]);
        for (row, (&stack, weight)) in table.stacks.iter().zip(&table.weights[0].values).enumerate()
        {
            let (labels, idle) = (table.labels(row), table.idle(row));
            let key = (position, is_graph, stack, labels, idle);
            let heir = *self.rows.entry(key).or_insert_with(|| {
                sum.push(stack, None, &[0.0]);
                sum.set_labels(sum.len() - 1, labels);
                sum.set_idle(sum.len() - 1, idle);
                sum.len() - 1
            });
            sum.weights[0].values[heir] += weight * factor;
        }
    }

    /// None if no run with samples was added.
    pub(super) fn finish(self) -> Option<Profile> {
        let mut profile = self.builder.finish();
        self.threads.into_values().for_each(|thread| _ = profile.threads.push(thread));
        Some(profile).filter(|profile| !profile.threads.is_empty())
    }
}

/// All of a finished sum.
pub(super) fn select(sum: &Profile, full_names: bool) -> Result<Selection<'_>> {
    let weighted = WeightedProfile::new(sum, sum.find_weight(None)?, full_names);
    Selection::of_choice(weighted, ThreadChoice { thread: None, also_matching: Vec::new() }, false)
}

fn in_one_weight(table: &Samples, weighted: &WeightedProfile) -> Samples {
    let mut kept = Samples::new([weighted.weight.kind.clone()]);
    if let Some(weights) = table.weights_of(&weighted.weight.kind) {
        (kept.stacks, kept.weights) = (table.stacks.clone(), vec![weights.clone()]);
    }
    kept
}
