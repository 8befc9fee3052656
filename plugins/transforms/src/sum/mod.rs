//! Makes one aggregate of any number of profiles, as pprof's merge does.

mod partial;
mod summing;

use indexmap::IndexSet;
use profpipe_core::model::{Builder, Label, LabelSetId, LabelValue, Profile, System, Tid};
use profpipe_core::plugin::{Context, Plugin, ProfileStream, Transform};
use profpipe_core::{Result, register_outside_tests};
use rustc_hash::FxHashMap;

use self::partial::{Shape, layout_of, shape_of};
pub(super) use self::summing::Summing;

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

impl Sum {
    fn sum(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Profile> {
        let (mut summing, mut anonymous) = (Summing::default(), Anonymous::default());
        for profile in profiles {
            let Some(mut profile) = summing.admit(profile?, cx) else { continue };
            if self.keep_inputs {
                label_with_input(&mut profile);
            }
            if !self.keep_threads {
                anonymous.rename_threads(&mut profile);
            }
            summing.add(profile, cx)?;
        }
        summing.finish(cx)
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
