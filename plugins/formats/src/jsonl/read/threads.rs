//! Threads, and what their weights measure.

use indexmap::{IndexMap, IndexSet};
use profpipe_core::model::{
    Builder, Profile, Samples, StackId, Thread, ThreadId, Tid, Unit, WeightType,
};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::tables::Rows;
use crate::jsonl::wire::{self, Key};

const USUAL_THREAD: &str = "main";
pub(super) const USUAL_WEIGHT: &str = "samples";

#[derive(Default)]
pub(super) struct Threads {
    /// By key, in the order of their ids.
    all: IndexMap<String, Rows>,
    /// In the order of their first mention, which numbers them.
    weights: IndexSet<String>,
    /// By weight, and by thread where that has a meaning of its own.
    meanings: IndexMap<(usize, Option<ThreadId>), WeightType>,
    defaults: FxHashMap<ThreadId, usize>,
    graphs: FxHashMap<ThreadId, Rows>,
}

impl Threads {
    pub(super) fn find(&self, key: &Key) -> Option<ThreadId> {
        self.all.get_index_of(&key.0).map(ThreadId::from_index)
    }

    /// The thread of this key, which is added if it is new.
    pub(super) fn id(&mut self, key: Option<Key>, builder: &mut Builder) -> ThreadId {
        let key = key.unwrap_or_else(|| Key(USUAL_THREAD.into()));
        self.find(&key).unwrap_or_else(|| {
            let number = Tid::Number(self.all.len() as i64);
            let tid = key.0.parse().map_or(number, Tid::Number);
            let thread = Thread::new(builder.process(0), tid, &key.0);
            self.all.insert(key.0, Rows::default());
            builder.profile.threads.push(thread)
        })
    }

    pub(super) fn rows(&mut self, thread: ThreadId) -> &mut Rows {
        &mut self.all[thread.index()]
    }

    pub(super) fn graph(&mut self, thread: ThreadId) -> &mut Rows {
        self.graphs.entry(thread).or_default()
    }

    pub(super) fn weight(&mut self, name: &str) -> usize {
        self.weights.get_index_of(name).unwrap_or_else(|| self.weights.insert_full(name.into()).0)
    }

    pub(super) fn declare(&mut self, line: wire::Thread, builder: &mut Builder) {
        let id = self.id(Some(line.thread), builder);
        let process_id = builder.process(line.pid.map_or("0".into(), |pid| pid.0));
        let process = &mut builder.profile.processes[process_id];
        process.name = line.process.or(process.name.take());
        process.system = line.system.or(process.system);

        let thread = &mut builder.profile.threads[id];
        thread.name = line.name.unwrap_or_else(|| thread.name.clone());
        thread.tid = line.tid.map_or_else(|| thread.tid.clone(), |tid| Tid::parse(&tid.0));
        (thread.process, thread.is_main) = (process_id, line.main);
        (thread.original_name, thread.description) = (line.original_name, line.description);
        (thread.start, thread.end) = (line.start.map(|ms| ms.0), line.end.map(|ms| ms.0));
        self.rows(id).cpu_unit = line.cpu_unit;
        if let Some(name) = line.default_weight {
            let weight = self.weight(&name);
            self.defaults.insert(id, weight);
        }
    }

    pub(super) fn declare_weight(
        &mut self,
        line: wire::Weight,
        builder: &mut Builder,
    ) -> Result<()> {
        let mut kind =
            WeightType::new(&line.name, line.unit.unwrap_or_else(|| unit_of(&line.name)));
        kind.quantity = line.measures.unwrap_or(kind.quantity);
        kind.period = line.period;
        let thread = line.thread.map(|key| self.id(Some(key), builder));
        let key = (self.weight(&line.name), thread);
        match self.meanings.insert(key, kind.clone()) {
            Some(earlier) if !earlier.is_exactly(&kind) => Err(Error::new(format!(
                "an earlier line gives the weight `{}` another meaning",
                line.name
            ))),
            _ => Ok(()),
        }
    }

    /// The default weight is the first that is declared, or else the first that is used.
    pub(super) fn finish(mut self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        if self.weights.is_empty() {
            self.weight(USUAL_WEIGHT);
        }
        let usual_default = self.meanings.keys().find(|(_, thread)| thread.is_none());
        for (id, rows) in profile.threads.ids().zip(self.all.into_values()) {
            let kind_of = |weight: usize| {
                let declared =
                    [Some(id), None].into_iter().find_map(|it| self.meanings.get(&(weight, it)));
                let name = &self.weights[weight];
                declared.cloned().unwrap_or_else(|| WeightType::new(name, unit_of(name)))
            };
            let default = self.defaults.get(&id).or(usual_default.map(|(weight, _)| weight));
            let default = default.map_or(0, |&it| it);
            profile.threads[id].tables = rows.into_tables(default, kind_of, cx);
            if let Some(graph) = self.graphs.remove(&id) {
                set_call_graph(profile, id, graph.into_tables(default, kind_of, cx))?;
            }
        }
        // Threads are in a process 0 until their lines say otherwise.
        profile.compact();
        Ok(())
    }
}

fn set_call_graph(profile: &mut Profile, id: ThreadId, mut tables: Vec<Samples>) -> Result<()> {
    let thread = &mut profile.threads[id];
    tables.retain(|table| !table.is_empty());
    let filled = Vec::from_iter(thread.tables.iter().filter(|table| !table.is_empty()));
    let has_caller = |stack: &StackId| profile.stacks.get(*stack).parent.is_some();
    let is_flat =
        |table: &&Samples| table.times.is_none() && !table.stacks.iter().flatten().any(has_caller);
    if tables.len() > 1 || filled.len() > 1 || !filled.iter().all(is_flat) {
        let cause = "beside `graph` lines, each sample has one frame and no time, and all lines have the same weights";
        return Err(Error::new(cause).at(format!("thread {:?}", thread.name)));
    }
    thread.call_graph = tables.pop();
    for table in thread.tables.iter_mut().filter(|table| table.can_be_idle()) {
        (0..table.len()).for_each(|row| table.set_idle(row, Some(false)));
    }
    Ok(())
}

/// A weight such as `bytes` or `ms` is named after its unit.
fn unit_of(name: &str) -> Unit {
    match Unit::named(name) {
        Unit::Other(_) => Unit::count(),
        unit => unit,
    }
}
