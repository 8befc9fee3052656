//! Makes one aggregate of any number of profiles, as pprof's merge does.

use indexmap::IndexMap;
use profpipe_core::model::{
    Builder, Label, LabelSetId, LabelValue, Profile, Start, SymbolId, ThreadId,
};
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, register};
use rustc_hash::FxHashMap;

use super::aggregate::{forget_times, join_equal_rows, join_equal_stacks};
use super::join;

const INPUT_LABEL: &str = "input";

register! {
    Plugin::transform::<Sum>("sum", "Add up several profiles, without their times")
        .with_options(Sum::OPTIONS)
        .takes_call_graphs()
        .changes_stacks()
}

profpipe_core::options! {
    struct Sum {
        /// Give each sample the label `input`, with the path of its file
        keep_inputs: bool = "false",
    }
}

impl Transform for Sum {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        *profile = self.sum(vec![std::mem::take(profile)], cx)?;
        Ok(())
    }

    fn apply_all(&self, profiles: Vec<Profile>, cx: &mut Context) -> Result<Vec<Profile>> {
        Ok(vec![self.sum(profiles, cx)?])
    }

    fn profiles_from(&self, _count: usize) -> usize {
        1
    }
}

impl Sum {
    fn sum(&self, mut profiles: Vec<Profile>, cx: &mut Context) -> Result<Profile> {
        join::twins::leave_out(&mut profiles, cx);
        // The sum of only some durations would make every rate too high.
        let duration: Option<f64> = profiles.iter().map(Profile::duration).sum();
        let elapsed_ms = profiles.iter().map(|profile| profile.meta.outcome.elapsed_ms).sum();
        let dates = profiles.iter().filter_map(|profile| match profile.meta.start {
            Start::Date(ms) => Some(ms + profile.meta.recording_start.unwrap_or(0.0)),
            _ => None,
        });
        let start = dates.reduce(f64::min).map_or(Start::Unknown, Start::Date);
        let inputs = profiles.len();
        for profile in &mut profiles {
            let is_timed = profile.sample_tables().any(|table| table.times.is_some());
            if is_timed || !profile.payloads.is_empty() || !profile.counters.is_empty() {
                cx.note("a sum has no times, and so no markers, counters or CPU use; `merge` keeps them");
            }
            forget_times(profile);
            if self.keep_inputs {
                label_with_input(profile);
            }
        }

        let mut sum = join::profiles(profiles, cx);
        (sum.meta.start, sum.meta.duration) = (start, duration);
        sum.meta.outcome.elapsed_ms = elapsed_ms;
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
        cx.summarize(format!("summed {}", count(inputs, "profile")));
        Ok(sum)
    }
}

/// A sample that an earlier sum has labelled keeps that label.
fn label_with_input(profile: &mut Profile) {
    let mut threads = std::mem::take(&mut profile.threads);
    let input = profile.input_name();
    let mut builder = Builder::resume(std::mem::take(profile));
    let label = Label::new(builder.string(INPUT_LABEL), LabelValue::Text(builder.string(&input)));
    let mut new_sets: FxHashMap<Option<LabelSetId>, Option<LabelSetId>> = FxHashMap::default();
    for table in threads.iter_mut().flat_map(|thread| &mut thread.tables) {
        for row in 0..table.len() {
            let new = new_sets.entry(table.labels(row)).or_insert_with_key(|&old| {
                let mut labels = builder.profile.labels(old).to_vec();
                labels.extend(labels.iter().all(|own| own.key != label.key).then_some(label));
                builder.labels(labels)
            });
            table.set_labels(row, *new);
        }
    }
    *profile = builder.finish();
    profile.threads = threads;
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
