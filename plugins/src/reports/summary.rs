//! What every report says of its input, before its own rows.

use profpipe_core::model::{Profile, ThreadId};
use serde::Serialize;

use super::amounts::{Amount, Scale};
use super::page::{Line, Page, Table};
use super::weight::NamedWeight;
use crate::analysis::load::Load;
use crate::analysis::selection::Selection;
use crate::analysis::thread_choice::{ALL, name_and_id};

const OTHER_THREADS_NAMED: usize = 3;

#[derive(Serialize)]
pub(super) struct Summary<'a> {
    pub input: String,
    pub thread: &'a str,
    tid: Option<String>,
    also_matching: Vec<ThreadName<'a>>,
    #[serde(flatten)]
    pub weight: NamedWeight<'a>,
    pub total: Amount,
    pub idle: Amount,
    pub busy: Amount,
    #[serde(skip)]
    pub selection: &'a Selection<'a>,
    #[serde(skip)]
    pub scale: Scale,
}

#[derive(Serialize)]
pub(super) struct ThreadName<'a> {
    thread: &'a str,
    tid: String,
    #[serde(skip)]
    pub label: String,
}

impl<'a> ThreadName<'a> {
    pub(super) fn new(profile: &'a Profile, thread: ThreadId) -> Self {
        let thread = &profile.threads[thread];
        Self { thread: &thread.name, tid: thread.tid.to_string(), label: name_and_id(thread) }
    }
}

impl<'a> Summary<'a> {
    pub(super) fn new(selection: &'a Selection<'a>) -> Self {
        let Selection { activity, choice, load, .. } = selection;
        let profile = activity.profile;
        let thread = choice.thread.map(|id| &profile.threads[id]);
        Self {
            input: profile.input_name(),
            thread: thread.map_or(ALL, |thread| &thread.name),
            tid: thread.map(|thread| thread.tid.to_string()),
            also_matching: choice
                .also_matching
                .iter()
                .map(|&id| ThreadName::new(profile, id))
                .collect(),
            weight: NamedWeight::new(profile, &activity.weight.kind),
            total: Amount(load.total()),
            idle: Amount(load.idle),
            busy: Amount(load.busy),
            selection,
            scale: Scale::new(&activity.weight.kind),
        }
    }

    /// What shares are of. A heap is not busy.
    pub(super) fn whole(&self) -> &'static str {
        let is_time = self.selection.activity.weight.kind.is_run_time();
        if is_time && !self.selection.counts_idle { "busy" } else { "total" }
    }

    /// A weight's share, and the weight.
    pub(super) fn cells(&self, weight: Amount) -> Vec<String> {
        vec![format!("{:.1}%", self.selection.load.share(weight.0)), self.scale.show(weight.0)]
    }

    pub(super) fn page(&self, tables: Vec<Table>) -> Page {
        let load = self.selection.load;
        let mut lines = vec![self.headline()];
        match load {
            Load { gross: 0.0, idle: 0.0, .. } => lines.push(Line::new("there are no samples")),
            Load { gross: 0.0, .. } => lines.push(Line::new("all idle: no sample is busy")),
            _ => {}
        }
        lines.extend(self.caveats());
        if load.gross != 0.0 || load.idle != 0.0 || !self.scale.is_samples() {
            lines.push(self.weight.after(Line::default()));
        }
        Page { title: Line::default().input(&self.input), lines, tables }
    }

    fn headline(&self) -> Line {
        let (Selection { load, counts_idle, .. }, scale) = (self.selection, &self.scale);
        let noun = if scale.is_samples() { "samples" } else { "total" };
        let line = Line::new("thread [").name(self.thread);
        let line = line.text(format!("]  {noun} {}", scale.show(load.total())));
        let share = match load.busy / load.total() * 100.0 {
            _ if load.has_negatives || load.total() == 0.0 => String::new(),
            share if share > 0.0 && share < 1.0 => " (under 1%)".into(),
            share if share > 99.0 && share < 100.0 => " (over 99%)".into(),
            share => format!(" ({share:.0}%)"),
        };
        let (idle, busy) = (scale.show(load.idle), scale.show(load.busy));
        match self.whole() {
            "busy" => line.text(format!("   idle (blocking leaves) {idle}   BUSY {busy}{share}")),
            _ if *counts_idle && load.idle != 0.0 => line.text(format!(", with {idle} idle")),
            _ => line,
        }
    }

    /// What a reader must know so as not to misread the numbers.
    pub(super) fn caveats(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        let Selection { activity, choice, load, .. } = self.selection;
        if let (Some(chosen), others @ [_, ..]) = (choice.thread, &*self.also_matching) {
            let line = Line::new(format!("{} threads match: this is ", others.len() + 1))
                .name(name_and_id(&activity.profile.threads[chosen]))
                .text(", not ")
                .names(others.iter().take(OTHER_THREADS_NAMED).map(|other| &other.label));
            lines.push(line.text(if others.len() > OTHER_THREADS_NAMED { ", ..." } else { "" }));
        }
        if load.has_negatives {
            let gross = Scale::new(&activity.weight.kind).spell(load.gross);
            let line = Line::new("some weights are negative: shares are of ").name(gross);
            lines.push(line.text(", the busy weights summed without their signs"));
        }
        lines
    }
}

/// Keeps the `limit` items of the largest weight, whatever its sign, and returns how many go.
/// Ties go by name.
pub(super) fn keep_heaviest<T>(
    items: &mut Vec<T>,
    limit: usize,
    key: impl Fn(&T) -> (f64, &str),
) -> usize {
    items.sort_by(|a, b| {
        let ((a_weight, a_name), (b_weight, b_name)) = (key(a), key(b));
        b_weight.abs().total_cmp(&a_weight.abs()).then_with(|| a_name.cmp(b_name))
    });
    items.drain(limit.min(items.len())..).len()
}
