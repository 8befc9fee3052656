//! The samples that a report is about: of which threads, by which weight, and whether idle ones too.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use profpipe_core::Result;
use profpipe_core::model::{Profile, StackId, ThreadId, WeightChoice};
use serde::Deserialize;

use super::functions::Functions;
use super::idle::IdleRules;
use super::load::{Activity, Load, Sample};
use super::pattern::{Arguments, Matches, NamePattern};
use super::settled;
use super::thread_choice::ThreadChoice;
use super::tree::CallTree;

#[derive(Deserialize)]
pub(crate) struct Criteria {
    pub thread: Option<String>,
    pub thread_frames: usize,
    pub weight: Option<String>,
    pub full_names: bool,
    /// Whether idle samples count too. Reports that tell of both kinds lack the option.
    #[serde(default)]
    pub idle: bool,
    #[serde(flatten)]
    pub idle_rules: IdleRules,
}

pub(crate) struct Selection<'a> {
    pub activity: Activity<'a>,
    pub choice: ThreadChoice,
    pub load: Load,
    pub counts_idle: bool,
    /// Of the samples that count, and of the others.
    trees: [OnceCell<CallTree<'a>>; 2],
}

impl<'a> Selection<'a> {
    pub(crate) fn new(activity: Activity<'a>, criteria: &Criteria) -> Result<Self> {
        let choice = ThreadChoice::new(&activity, criteria)
            .map_err(|error| error.at(activity.profile.input_name()))?;
        let (load, trees) = Default::default();
        let mut selection = Self { activity, choice, load, counts_idle: criteria.idle, trees };
        selection.load = Load::of(selection.samples(), criteria.idle);
        Ok(selection)
    }

    pub(crate) fn functions(&self) -> &Functions<'a> {
        &self.activity.functions
    }

    pub(crate) fn threads(&self) -> impl Iterator<Item = ThreadId> {
        let all = self.activity.profile.threads.ids();
        all.filter(|&id| self.choice.thread.is_none_or(|chosen| chosen == id))
    }

    fn samples(&self) -> impl Iterator<Item = Sample> {
        self.threads().flat_map(|id| self.activity.samples(id))
    }

    pub(crate) fn counts(&self, sample: &Sample) -> bool {
        self.counts_idle || !sample.is_idle
    }

    /// The samples that count, each with its thread and its row in that thread's table.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (ThreadId, usize, Sample)> {
        let of_thread =
            |id| self.activity.samples(id).enumerate().map(move |(row, sample)| (id, row, sample));
        self.threads().flat_map(of_thread).filter(|(_, _, sample)| self.counts(sample))
    }

    /// Of the samples that count.
    pub(crate) fn tree(&self) -> &CallTree<'a> {
        self.tree_of(true)
    }

    /// Of the idle samples that do not.
    pub(crate) fn idle_tree(&self) -> &CallTree<'a> {
        self.tree_of(false)
    }

    fn tree_of(&self, counted: bool) -> &CallTree<'a> {
        self.trees[usize::from(counted)].get_or_init(|| {
            let samples = self.samples().filter(|sample| self.counts(sample) == counted);
            CallTree::new(&self.activity.profile.stacks, samples.map(|it| (it.stack, it.weight)))
        })
    }

    /// By function.
    pub(crate) fn self_weights(&self) -> Vec<f64> {
        let functions = self.functions();
        self.tree().self_weights(functions.len(), |stack| functions.of_leaf(stack))
    }

    /// By function.
    pub(crate) fn total_weights(&self, tree: &CallTree) -> Vec<f64> {
        let functions = self.functions();
        tree.total_weights(functions.len(), |frame| Some(functions.of(frame)))
    }

    pub(crate) fn matches(&self, pattern: &NamePattern) -> Matches {
        pattern.matches(self.activity.profile, self.functions(), Arguments::IfSpelledOut)
    }

    /// The weight of the samples with a matching frame: of those that count, and of the others.
    pub(crate) fn weight_under(&self, matches: &Matches) -> [f64; 2] {
        [self.tree(), self.idle_tree()].map(|tree| {
            let calls = tree.outermost(&matches.by_frame, &self.functions().by_frame);
            let stackless = if matches.no_stack { tree.self_weight(&tree.root()) } else { 0.0 };
            settled(calls.iter().fold(stackless, |sum, node| sum + node.total))
        })
    }
}

/// For pictures and formats, which show every sample: those of all threads under the empty name, or
/// those of the threads of each name.
pub(crate) fn samples_by_thread_name<'a>(
    profile: &'a Profile,
    choice: &WeightChoice,
    splits: bool,
) -> BTreeMap<&'a str, Vec<(Option<StackId>, f64)>> {
    let mut groups: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for thread in &profile.threads {
        let Some((samples, weights)) = choice.of(thread) else { continue };
        let group = groups.entry(if splits { &thread.name } else { "" }).or_default();
        group.extend(samples.stacks.iter().copied().zip(weights.iter().copied()));
    }
    groups
}
