//! Makes one aggregate of any number of profiles, as pprof's merge does.

mod partial;

use indexmap::IndexSet;
use profpipe_core::model::{
    Builder, CaveatTally, Label, LabelSetId, LabelValue, Profile, Start, System, Tid,
};
use profpipe_core::plugin::{Context, Plugin, ProfileStream, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, register_outside_tests};
use rustc_hash::FxHashMap;

use self::partial::{PartialSums, Shape, layout_of, shape_of};
use super::aggregate::{forget_times, has_timeline};
use super::join::twins::Twins;

const INPUT_LABEL: &str = "input";

register_outside_tests! {
    Plugin::transform::<Sum>("sum", "Add up several profiles, without their times")
        .with_options(Sum::OPTIONS)
        .takes_call_graphs()
        .changes_stacks()
}

profpipe_core::options! {
    struct Sum {
        /// Give each sample the label `input`, with the path of its file
        keep_inputs: bool = "false",
        /// Keep threads and processes apart by their names and ids
        keep_threads: bool = "true",
    }
}

impl Transform for Sum {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        *profile = self.sum(&mut std::iter::once(Ok(std::mem::take(profile))), cx)?;
        Ok(())
    }

    fn takes_all(&self) -> bool {
        true
    }

    fn apply_all(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
        Ok(vec![self.sum(profiles, cx)?])
    }

    fn profiles_from(&self, _count: usize) -> usize {
        1
    }
}

/// As the transform makes it by default.
pub(super) fn of_all(profiles: &mut ProfileStream, cx: &mut Context) -> Result<Profile> {
    Sum { keep_inputs: false, keep_threads: true }.sum(profiles, cx)
}

impl Sum {
    fn sum(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Profile> {
        let (mut partial, mut twins) = (PartialSums::default(), Twins::default());
        let (mut whole, mut anonymous) = (Whole::new(), Anonymous::default());
        for profile in profiles {
            let mut profile = profile?;
            if twins.leaves_out(&profile, cx) {
                continue;
            }
            whole.add(&mut profile);
            if has_timeline(&profile) {
                cx.note("a sum has no times, and so no markers, counters or CPU use; `merge` keeps them");
            }
            forget_times(&mut profile);
            if self.keep_inputs {
                label_with_input(&mut profile);
            }
            if !self.keep_threads {
                anonymous.rename_threads(&mut profile);
            }
            partial.add(profile, cx)?;
        }
        let mut sum = partial.finish(cx)?;
        sum.meta.start = whole.earliest_date.map_or(Start::Unknown, Start::Date);
        (sum.meta.duration, sum.meta.outcome.elapsed_ms) = (whole.duration, whole.elapsed_ms);
        sum.meta.caveats = whole.caveats.told();
        cx.summarize(format!("summed {}", count(whole.inputs, "profile")));
        Ok(sum)
    }
}

/// What is true of all inputs together.
struct Whole {
    inputs: usize,
    /// The sum of only some durations would make every rate too high.
    duration: Option<f64>,
    elapsed_ms: Option<f64>,
    earliest_date: Option<f64>,
    caveats: CaveatTally,
}

impl Whole {
    fn new() -> Self {
        let (nothing, caveats) = (Some(0.0), CaveatTally::default());
        Self { inputs: 0, duration: nothing, elapsed_ms: nothing, earliest_date: None, caveats }
    }

    fn add(&mut self, profile: &mut Profile) {
        self.inputs += 1;
        self.duration = [self.duration, profile.duration()].into_iter().sum();
        let meta = &mut profile.meta;
        self.elapsed_ms = [self.elapsed_ms, meta.outcome.elapsed_ms].into_iter().sum();
        if let Start::Date(ms) = meta.start {
            let date = ms + meta.recording_start.unwrap_or(0.0);
            self.earliest_date = Some(self.earliest_date.map_or(date, |known| known.min(date)));
        }
        self.caveats.add(&std::mem::take(&mut meta.caveats));
    }
}

/// Gives threads ids that tell apart only what cannot be added up: recordings with other weights
/// or of other systems are other processes, and threads with other weights are other threads.
#[derive(Default)]
struct Anonymous {
    pids: IndexSet<(Shape, Option<System>)>,
    tids: IndexSet<String>,
}

impl Anonymous {
    fn rename_threads(&mut self, profile: &mut Profile) {
        let shape = shape_of(profile, false);
        for process in profile.processes.iter_mut() {
            process.pid = self.pids.insert_full((shape.clone(), process.system)).0.to_string();
            (process.name, process.role) = (None, None);
        }
        for thread in profile.threads.iter_mut() {
            thread.tid = Tid::Number(self.tids.insert_full(layout_of(thread, false)).0 as i64);
            (thread.name, thread.original_name, thread.description) = ("all".into(), None, None);
        }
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
