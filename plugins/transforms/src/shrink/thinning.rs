//! Lets some rare call paths stand for the others, as a slower sampler would have.
//!
//! A heavy path stays as it is. The light ones are put in order, by their last function and then by
//! their callers, and cut into parts of equal weight; the middle one of each part gets all its weight.
//! So every sum over a thread stays exact, and totals are estimates without a bias, which cutting
//! stacks short would not give.

use profpipe_core::analysis::{CallTree, FunctionId, Functions};
use profpipe_core::model::{List, Profile, Samples, StackId, Thread, ThreadId, WeightType};
use rustc_hash::FxHashMap;

/// A function that weighs so many parts shares none with another, and so keeps its self weight.
const PARTS_OF_EXACT_FUNCTION: f64 = 4.0;

#[derive(Clone, Copy)]
struct Row {
    position: usize,
    is_idle: bool,
    function: FunctionId,
    /// Its shares of all weights, added up.
    importance: f64,
}

pub(super) struct Thinning<'a> {
    profile: &'a Profile,
    /// Of each table of each thread, in order.
    rows: Vec<Vec<Row>>,
    /// By function.
    importances: Vec<f64>,
}

impl<'a> Thinning<'a> {
    pub(super) fn new(profile: &'a Profile, functions: &Functions) -> Self {
        let is_idle = |table: &Samples, row: usize| table.idle(row) == Some(true);
        // Busy samples are weighed among themselves, since reports take their shares so.
        let mut sums: FxHashMap<(&WeightType, bool), f64> = FxHashMap::default();
        for table in profile.sample_tables() {
            for weights in &table.weights {
                for (row, weight) in weights.values.iter().enumerate() {
                    *sums.entry((&weights.kind, is_idle(table, row))).or_default() += weight.abs();
                }
            }
        }
        let ranks = depth_first_ranks(profile);
        let sorted_rows = |table: &Samples| {
            let row = |position: usize| {
                let is_idle = is_idle(table, position);
                let weights = table.weights.iter().filter(|it| it.values[position] != 0.0);
                let shares =
                    weights.map(|it| it.values[position].abs() / sums[&(&it.kind, is_idle)]);
                let function = functions.of_leaf(table.stacks[position]);
                Row { position, is_idle, function, importance: shares.sum() }
            };
            let mut rows: Vec<Row> = (0..table.len()).map(row).collect();
            rows.sort_by_cached_key(|row| {
                let labels = table.labels(row.position).map(|set| set.index());
                (row.is_idle, row.function, labels, ranks.get(&table.stacks[row.position]).copied())
            });
            rows
        };
        let rows: Vec<Vec<Row>> = profile.sample_tables().map(sorted_rows).collect();
        let mut importances = vec![0.0; functions.len()];
        rows.iter().flatten().for_each(|row| importances[row.function as usize] += row.importance);
        Self { profile, rows, importances }
    }

    /// The threads, with about so many rows in all.
    pub(super) fn keep(&self, paths: usize) -> List<ThreadId, Thread> {
        let part = self.importances.iter().sum::<f64>() / paths as f64;
        let is_exact =
            |row: &Row| self.importances[row.function as usize] >= PARTS_OF_EXACT_FUNCTION * part;
        let mut threads = self.profile.threads.clone();
        for (table, rows) in
            threads.iter_mut().flat_map(|thread| &mut thread.tables).zip(&self.rows)
        {
            let light = rows.iter().filter(|row| row.importance < part);
            let (exact, pooled): (Vec<Row>, Vec<Row>) = light.partition(|row| is_exact(row));
            let groups = exact
                .chunk_by(|a, b| (a.is_idle, a.function) == (b.is_idle, b.function))
                .chain(pooled.chunk_by(|a, b| a.is_idle == b.is_idle));
            let mut heirs: Vec<usize> = (0..table.len()).collect();
            groups.for_each(|group| choose_heirs(group, part, &mut heirs));
            table.join_rows(&heirs);
        }
        threads
    }
}

fn depth_first_ranks(profile: &Profile) -> FxHashMap<Option<StackId>, usize> {
    let stacks = profile.sample_tables().flat_map(|table| &table.stacks);
    let tree = CallTree::new(&profile.stacks, stacks.map(|&stack| (stack, 1.0)));
    tree.runs().enumerate().map(|(rank, (_, _, stack))| (stack, rank)).collect()
}

fn choose_heirs(group: &[Row], part: f64, heirs: &mut [usize]) {
    let total: f64 = group.iter().map(|row| row.importance).sum();
    let parts = (total / part).round().max(1.0);
    let mut end = 0.0;
    // Where the middle and the end of each row lie, counted in parts.
    let place = |row: &Row| {
        let length = row.importance / total.max(f64::MIN_POSITIVE) * parts;
        end += length;
        (end - length / 2.0, end, row.position)
    };
    let placed: Vec<(f64, f64, usize)> = group.iter().map(place).collect();
    for members in placed.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
        let centre = members[0].0.floor() + 0.5;
        let holds_centre = members.iter().find(|&&(_, end, _)| end >= centre);
        let (.., heir) = *holds_centre.unwrap_or(&members[members.len() - 1]);
        members.iter().for_each(|&(.., position)| heirs[position] = heir);
    }
}
