//! Adds up inputs as they arrive, so that memory follows the sum and not their number.
//!
//! How unlike weights are reconciled depends on all the inputs. So until the end, only those with
//! the same weights are added to each other.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use profpipe_core::Result;
use profpipe_core::model::{Profile, Samples, SymbolId, Thread, ThreadId, Unit, WeightType};
use profpipe_core::plugin::Context;
use rustc_hash::FxHashMap;

use crate::aggregate::{join_equal_rows, join_equal_stacks};
use crate::join;

/// So many rows are worth the work of going over the sums again.
const LEAST_BATCH_ROWS: usize = 50_000;
/// Where each input has a period of its own, they cannot be kept apart for ever.
const MOST_SHAPES: usize = 16;

/// The layouts of a profile's threads.
pub(super) type Shape = BTreeSet<String>;

pub(super) fn shape_of(profile: &Profile, with_periods: bool) -> Shape {
    profile.threads.iter().map(|thread| layout_of(thread, with_periods)).collect()
}

/// Equal for threads that have the same weights in the same tables.
pub(super) fn layout_of(thread: &Thread, with_periods: bool) -> String {
    let of_kind = |WeightType { name, unit, quantity, period, .. }: &WeightType| {
        let period = period.as_ref().filter(|_| with_periods && *unit == Unit::Samples);
        format!("{name:?} {unit:?} {quantity:?} {period:?},")
    };
    let of_table = |table: &Samples| -> String {
        table.weights.iter().map(|weights| of_kind(&weights.kind)).collect()
    };
    let tables: Vec<String> = thread.tables.iter().map(of_table).collect();
    format!("{} {}", tables.join(";"), thread.call_graph.is_some())
}

#[derive(Default)]
pub(super) struct PartialSums {
    /// The sums so far, and then the inputs since.
    profiles: Vec<Profile>,
    summed_rows: usize,
    new_rows: usize,
}

impl PartialSums {
    pub(super) fn add(&mut self, profile: Profile, cx: &mut Context) -> Result<()> {
        // Going over the sums again then costs no more than the new inputs do.
        if self.new_rows >= self.summed_rows.max(LEAST_BATCH_ROWS) && self.profiles.len() > 1 {
            self.add_up_alike(cx)?;
        }
        self.new_rows += profile.bulk();
        self.profiles.push(profile);
        Ok(())
    }

    fn add_up_alike(&mut self, cx: &mut Context) -> Result<()> {
        let mut by_shape: IndexMap<Shape, Vec<Profile>> = IndexMap::new();
        for profile in self.profiles.drain(..) {
            by_shape.entry(shape_of(&profile, true)).or_default().push(profile);
        }
        let mut groups = Vec::from_iter(by_shape.into_values());
        if groups.len() > MOST_SHAPES {
            groups = vec![groups.into_iter().flatten().collect()];
        }
        for group in groups {
            self.profiles.push(add_up(group, cx)?);
        }
        (self.summed_rows, self.new_rows) = (self.profiles.iter().map(Profile::bulk).sum(), 0);
        Ok(())
    }

    pub(super) fn finish(self, cx: &mut Context) -> Result<Profile> {
        add_up(self.profiles, cx)
    }

    pub(super) fn finish_apart(mut self, cx: &mut Context) -> Result<Vec<Profile>> {
        self.add_up_alike(cx).map(|()| self.profiles)
    }
}

fn add_up(profiles: Vec<Profile>, cx: &mut Context) -> Result<Profile> {
    let mut sum = join::profiles(profiles, cx);
    let mut namesakes: IndexMap<_, Vec<ThreadId>> = IndexMap::new();
    for (id, thread) in sum.threads.ids().zip(&sum.threads) {
        let pid = sum.processes[thread.process].pid.clone();
        namesakes.entry((pid, thread.tid.clone(), thread.name.clone())).or_default().push(id);
    }
    join::threads::join(&mut sum, namesakes.values(), cx)?;
    join_stacks(&mut sum);
    sum.sample_tables_mut().for_each(join_equal_rows);
    sum.threads.iter_mut().flat_map(|thread| &mut thread.call_graph).for_each(join_equal_rows);
    sum.drop_unused();
    Ok(sum)
}

fn join_stacks(profile: &mut Profile) {
    // Where a file gives no symbols, one starts at the lowest address that its input has seen.
    let mut lowest: FxHashMap<_, SymbolId> = FxHashMap::default();
    let symbols = &profile.symbols;
    for id in symbols.ids().filter(|&id| symbols[id].size.is_none()) {
        let known = lowest.entry((symbols[id].lib, symbols[id].name)).or_insert(id);
        *known = std::cmp::min_by_key(*known, id, |&id| symbols[id].address);
    }
    join_equal_stacks(profile, |profile, mut frame| {
        let symbol = frame.symbol.map(|id| profile.symbols[id]);
        if let Some(symbol) = symbol.filter(|symbol| symbol.size.is_none()) {
            frame.symbol = lowest.get(&(symbol.lib, symbol.name)).copied();
        }
        frame
    });
}
