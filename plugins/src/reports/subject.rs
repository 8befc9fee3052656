//! The samples that a report is about, and their weight by function and by pattern.

use std::cell::OnceCell;

use indexmap::IndexMap;
use profpipe_core::Result;
use profpipe_core::model::{Profile, ThreadId};
use profpipe_core::plugin::{Context, Pattern};
use serde::Serialize;

use super::amounts::{Amount, settled};
use super::labels::NO_STACK;
use super::load::{Activity, Load, Sample, input_of};
use super::page::Line;
use super::settings::Settings;
use super::stack_totals::StackTotals;
use super::thread_choice::{ALL, ThreadChoice, name_and_id};

const OTHER_THREADS_NAMED: usize = 3;

/// What every JSON report says of an input.
#[derive(Serialize)]
pub(super) struct Summary<'a> {
    pub input: String,
    pub thread: &'a str,
    tid: Option<String>,
    also_matching: Vec<ThreadName<'a>>,
    unit: &'a str,
    total: Amount,
    idle: Amount,
    busy: Amount,
}

#[derive(Serialize)]
pub(super) struct ThreadName<'a> {
    thread: &'a str,
    tid: String,
}

impl<'a> ThreadName<'a> {
    pub(super) fn new(profile: &'a Profile, thread: ThreadId) -> Self {
        let thread = &profile.threads[thread];
        Self { thread: &thread.name, tid: thread.tid.to_string() }
    }
}

pub(super) struct Subject<'a> {
    pub activity: Activity<'a>,
    pub choice: ThreadChoice,
    pub load: Load,
    samples: Vec<Sample>,
    /// Of the busy samples and of the idle ones.
    totals: [OnceCell<StackTotals<'a>>; 2],
}

/// Which of the samples to weigh.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Busy,
    Idle,
}

impl<'a> Subject<'a> {
    pub(super) fn new(profile: &'a Profile, settings: &Settings, cx: &mut Context) -> Result<Self> {
        let name_input = |error: profpipe_core::Error| error.at(input_of(profile));
        let activity = Activity::new(profile, settings, cx).map_err(name_input)?;
        let choice = ThreadChoice::new(&activity, settings).map_err(name_input)?;
        let threads = profile.threads.ids().filter(|&id| choice.thread.is_none_or(|t| t == id));
        let samples: Vec<Sample> = threads.flat_map(|id| activity.samples(id)).collect();
        let load = samples.iter().copied().sum();
        Ok(Self { activity, choice, load, samples, totals: Default::default() })
    }

    fn samples(&self, state: State) -> impl Iterator<Item = Sample> {
        self.samples.iter().copied().filter(move |sample| sample.is_idle == (state == State::Idle))
    }

    pub(super) fn totals(&self, state: State) -> &StackTotals<'a> {
        let stacks = &self.activity.profile.stacks;
        self.totals[state as usize].get_or_init(|| StackTotals::new(stacks, self.samples(state)))
    }

    /// By label: the busy weight of the samples that end there.
    pub(super) fn self_weights(&self) -> Vec<f64> {
        let Activity { profile, labels, .. } = &self.activity;
        let mut weights = vec![0.0; labels.len()];
        for Sample { stack, weight, .. } in self.samples(State::Busy) {
            let leaf = stack.map_or(NO_STACK, |stack| labels.of(profile.stacks.get(stack).frame));
            weights[leaf as usize] += weight;
        }
        weights.into_iter().map(settled).collect()
    }

    /// By label: the weight of the samples that pass through it.
    pub(super) fn inclusive_weights(&self, state: State) -> Vec<f64> {
        let labels = &self.activity.labels;
        self.totals(state).inclusive(labels.len(), |frame| [labels.of(frame)])
    }

    /// Each distinct pattern, with the busy and the idle weight under the frames that it matches.
    pub(super) fn watch<'p>(&self, patterns: &'p [Pattern]) -> Vec<(&'p str, f64, f64)> {
        if patterns.is_empty() {
            return Vec::new();
        }
        let Activity { profile, labels, .. } = &self.activity;
        let patterns: IndexMap<&str, &Pattern> = patterns.iter().map(|p| (p.as_str(), p)).collect();
        // A pattern must not match the type of an argument unless it spells one out.
        let (for_full_names, for_labels): (Vec<_>, Vec<_>) = (0..)
            .zip(patterns.values())
            .partition(|(_, pattern)| ["\\(", "<"].iter().any(|s| pattern.as_str().contains(s)));
        let matching = |patterns: &[(u32, &&Pattern)], names: &[&str]| -> Vec<u32> {
            let fits = |pattern: &Pattern| names.iter().any(|name| pattern.is_match(name));
            patterns.iter().filter_map(|(index, pattern)| fits(pattern).then_some(*index)).collect()
        };
        let by_label: Vec<Vec<u32>> =
            labels.names().map(|name| matching(&for_labels, &[name])).collect();
        let mut by_func: Vec<Option<Vec<u32>>> = vec![None; profile.funcs.len()];
        for frame in profile.frames.ids() {
            by_func[profile.func_of(frame).index()].get_or_insert_with(|| {
                let names = [profile.frame_name(frame), labels.name(labels.of(frame))];
                matching(&for_full_names, &names)
            });
        }
        let [busy, idle] = [State::Busy, State::Idle].map(|state| {
            self.totals(state).inclusive(patterns.len(), |frame| {
                let of_func = by_func[profile.func_of(frame).index()].iter().flatten();
                by_label[labels.of(frame) as usize].iter().chain(of_func).copied()
            })
        });
        patterns.keys().enumerate().map(|(i, &pattern)| (pattern, busy[i], idle[i])).collect()
    }

    pub(super) fn summary(&self) -> Summary<'_> {
        let profile = self.activity.profile;
        let thread = self.choice.thread.map(|id| &profile.threads[id]);
        let others = self.choice.also_matching.iter();
        Summary {
            input: self.activity.input(),
            thread: thread.map_or(ALL, |thread| &thread.name),
            tid: thread.map(|thread| thread.tid.to_string()),
            also_matching: others.map(|&id| ThreadName::new(profile, id)).collect(),
            unit: self.activity.unit.name(),
            total: Amount(self.load.total()),
            idle: Amount(self.load.idle),
            busy: Amount(self.load.busy),
        }
    }

    /// What a reader must know so as not to misread the numbers.
    pub(super) fn caveats(&self, gross: &str) -> Vec<Line> {
        let mut lines = Vec::new();
        let threads = &self.activity.profile.threads;
        if let (Some(chosen), others @ [_, ..]) = (self.choice.thread, &*self.choice.also_matching)
        {
            let line = Line::new(format!("{} threads match: this is ", others.len() + 1))
                .name(name_and_id(&threads[chosen]))
                .text(", not ")
                .names(
                    others.iter().take(OTHER_THREADS_NAMED).map(|&id| name_and_id(&threads[id])),
                );
            lines.push(line.text(if others.len() > OTHER_THREADS_NAMED { ", ..." } else { "" }));
        }
        if self.load.has_negatives {
            let line = Line::new("some weights are negative: shares are of ").name(gross);
            lines.push(line.text(", the busy weights summed without their signs"));
        }
        lines
    }
}

/// Keeps the `limit` items of the largest weight, whatever its sign. Ties go by name.
pub(super) fn keep_heaviest<T>(items: &mut Vec<T>, limit: usize, key: impl Fn(&T) -> (f64, &str)) {
    items.sort_by(|a, b| {
        let ((a_weight, a_name), (b_weight, b_name)) = (key(a), key(b));
        b_weight.abs().total_cmp(&a_weight.abs()).then_with(|| a_name.cmp(b_name))
    });
    items.truncate(limit);
}
