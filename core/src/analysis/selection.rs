//! The samples that a report is about: of which threads, by which weight, and whether idle ones too.

use std::cell::{Cell, OnceCell};

use super::functions::Functions;
use super::pattern::{Arguments, Matches, NamePattern};
use super::thread_choice::ThreadChoice;
use super::tree::CallTree;
use super::weighted::{Sample, Totals, WeightedProfile};
use super::{CallGraph, RecordedGraph, WeightChoice, WeightOption, round_sum};
use crate::model::{ThreadId, WeightType};
use crate::{Error, Result};

crate::options! {
    /// The options that say which samples a report is about.
    pub struct Criteria {
        /// Part of a thread's name, id or first functions, or `all`; by default the main thread of a macOS sample or spindump, else all
        pub thread: Option<String>,
        /// How many of a thread's first functions `thread` is looked for in
        pub thread_frames: usize = "25",
        /// Keep overloads and template instances apart
        pub full_names: bool = "false",
        ..pub weight: WeightOption,
    }
}

/// The samples that a report is about.
pub struct Selection<'a> {
    /// The profile, in the chosen weight.
    pub weighted: WeightedProfile<'a>,
    /// The chosen threads.
    pub choice: ThreadChoice,
    /// Their weights, summed.
    pub totals: Totals,
    /// Whether their idle samples count too.
    pub counts_idle: bool,
    /// Of the samples that count, and of the others.
    trees: [OnceCell<CallTree<'a>>; 2],
    recorded: OnceCell<RecordedGraph>,
    has_guessed: Cell<bool>,
}

impl<'a> Selection<'a> {
    /// It is an error if no thread fits the criteria.
    pub fn new(
        weighted: WeightedProfile<'a>,
        criteria: &Criteria,
        counts_idle: bool,
    ) -> Result<Self> {
        let choice = ThreadChoice::new(&weighted, criteria)
            .map_err(|error| error.at(weighted.profile.input_name()))?;
        Self::of_choice(weighted, choice, counts_idle)
    }

    /// The same threads in another weight.
    pub fn in_weight(&self, weight: WeightChoice) -> Result<Self> {
        let weighted =
            WeightedProfile { functions: self.functions().clone(), weight, ..self.weighted };
        Self::of_choice(weighted, self.choice.clone(), self.counts_idle)
    }

    /// Of threads that are chosen already.
    pub fn of_choice(
        weighted: WeightedProfile<'a>,
        choice: ThreadChoice,
        counts_idle: bool,
    ) -> Result<Self> {
        if weighted.weight.kind == WeightType::calls() && weighted.profile.has_call_graph() {
            let cause = "a call graph has no totals in the weight `calls`; `top` and `peek` show them beside any other";
            return Err(Error::new(cause).at(weighted.profile.input_name()));
        }
        let (totals, trees, recorded, has_guessed) = Default::default();
        let mut selection =
            Self { weighted, choice, totals, counts_idle, trees, recorded, has_guessed };
        selection.totals = Totals::of(selection.samples(), counts_idle);
        Ok(selection)
    }

    /// Those of the profile.
    pub fn functions(&self) -> &Functions<'a> {
        &self.weighted.functions
    }

    /// The chosen ones.
    pub fn threads(&self) -> impl Iterator<Item = ThreadId> {
        let all = self.weighted.profile.threads.ids();
        all.filter(|&id| self.choice.thread.is_none_or(|chosen| chosen == id))
    }

    fn samples(&self) -> impl Iterator<Item = Sample> {
        self.threads().flat_map(|id| self.weighted.samples(id))
    }

    /// Whether a sample of those threads counts.
    pub fn counts(&self, sample: &Sample) -> bool {
        self.counts_idle || !sample.is_idle
    }

    /// The samples that count, each with its thread and its row in that thread's table.
    pub fn rows(&self) -> impl Iterator<Item = (ThreadId, usize, Sample)> {
        let of_thread =
            |id| self.weighted.samples(id).enumerate().map(move |(row, sample)| (id, row, sample));
        self.threads().flat_map(of_thread).filter(|(_, _, sample)| self.counts(sample))
    }

    /// Of the samples that count.
    pub fn tree(&self) -> &CallTree<'a> {
        self.tree_of(true)
    }

    /// Of the idle samples that do not.
    pub fn idle_tree(&self) -> &CallTree<'a> {
        self.tree_of(false)
    }

    fn tree_of(&self, counted: bool) -> &CallTree<'a> {
        self.trees[usize::from(counted)].get_or_init(|| {
            let samples = self.samples().filter(|sample| self.counts(sample) == counted);
            CallTree::new(&self.weighted.profile.stacks, samples.map(|it| (it.stack, it.weight)))
        })
    }

    /// By function.
    pub fn self_weights(&self) -> Vec<f64> {
        let functions = self.functions();
        self.tree().self_weights(functions.len(), |stack| functions.of_leaf(stack))
    }

    /// Of the samples that count. Unlike the tree, it is right also where the profile has no stacks.
    pub fn graph(&self) -> CallGraph<'_, 'a> {
        let WeightedProfile { profile, weight, .. } = &self.weighted;
        let recorded =
            self.recorded.get_or_init(|| RecordedGraph::new(profile, self.threads(), &weight.kind));
        CallGraph { selection: self, tree: self.tree(), recorded, has_guessed: &self.has_guessed }
    }

    /// Whether a total that [`Selection::graph`] has given so far is an estimate.
    pub(crate) fn has_estimated_totals(&self) -> bool {
        self.has_guessed.get()
    }

    /// By function.
    pub fn total_weights(&self) -> Vec<f64> {
        let functions = self.functions();
        self.graph().totals(functions.len(), |frame| Some(functions.of(frame)))
    }

    /// The frames that a pattern of the user's means.
    pub fn matches(&self, pattern: &NamePattern) -> Matches {
        pattern.matches(self.weighted.profile, self.functions(), Arguments::IfSpelledOut)
    }

    /// The weight of the samples with a matching frame: of those that count, and of the others.
    pub fn weight_under(&self, matches: &Matches) -> [f64; 2] {
        let [counted, idle] = [self.tree(), self.idle_tree()].map(|tree| {
            let calls = tree.outermost(&matches.by_frame, &self.functions().by_frame);
            let stackless = if matches.no_stack { tree.self_weight(&tree.root()) } else { 0.0 };
            round_sum(calls.iter().fold(stackless, |sum, node| sum + node.total))
        });
        if !self.weighted.profile.has_call_graph() || matches.no_stack {
            return [counted, idle];
        }
        [self.graph().totals(1, |frame| matches.by_frame[frame.index()].then_some(0))[0], idle]
    }
}
