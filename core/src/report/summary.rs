//! What every report says of its input, before its own rows.

use serde::Serialize;

use super::amounts::{Amount, Scale};
use super::document::{Cell, Document, Line, Table};
use super::weight::NamedWeight;
use crate::analysis::{ALL_THREADS, Selection, Totals, name_and_id};
use crate::model::{Profile, ThreadId};

const OTHER_THREADS_NAMED: usize = 3;
const ESTIMATED_TOTALS: &str = "a call graph does not say how much of a row lies within itself by way of other functions, \
    so some totals of overloads, files or libraries are estimates";

/// What every report says of its input. Flatten it into a report's JSON.
#[derive(Serialize)]
pub struct Summary<'a> {
    /// What the input is called.
    pub input: String,
    /// The chosen thread's name, or `all`.
    pub thread: &'a str,
    tid: Option<String>,
    also_matching: Vec<ThreadName<'a>>,
    /// The chosen weight.
    #[serde(flatten)]
    pub weight: NamedWeight<'a>,
    /// The weight of all samples of the chosen threads.
    pub total: Amount,
    /// That of the idle ones.
    pub idle: Amount,
    /// That of the busy ones.
    pub busy: Amount,
    /// The limits of the profile, each as a sentence.
    pub caveats: Vec<String>,
    /// What it is about.
    #[serde(skip)]
    pub selection: &'a Selection<'a>,
    /// How its weights are shown.
    #[serde(skip)]
    pub scale: Scale,
}

/// A thread, as JSON names it.
#[derive(Serialize)]
pub struct ThreadName<'a> {
    thread: &'a str,
    tid: String,
    /// As text names it.
    #[serde(skip)]
    pub label: String,
}

impl<'a> ThreadName<'a> {
    /// That of this thread.
    pub fn new(profile: &'a Profile, thread: ThreadId) -> Self {
        let thread = &profile.threads[thread];
        Self { thread: &thread.name, tid: thread.tid.to_string(), label: name_and_id(thread) }
    }
}

impl<'a> Summary<'a> {
    /// That of these samples. Make it after their totals, since it tells whether those are exact.
    pub fn new(selection: &'a Selection<'a>) -> Self {
        let Selection { weighted, choice, totals, .. } = selection;
        let profile = weighted.profile;
        let thread = choice.thread.map(|id| &profile.threads[id]);
        let caveats = profile.meta.caveats.iter().map(|caveat| caveat.text.clone());
        Self {
            input: profile.input_name(),
            thread: thread.map_or(ALL_THREADS, |thread| &thread.name),
            tid: thread.map(|thread| thread.tid.to_string()),
            also_matching: choice
                .also_matching
                .iter()
                .map(|&id| ThreadName::new(profile, id))
                .collect(),
            weight: NamedWeight::new(profile, &weighted.weight.kind),
            total: Amount(totals.total()),
            idle: Amount(totals.idle),
            busy: Amount(totals.busy),
            caveats: caveats
                .chain(selection.has_estimated_totals().then(|| ESTIMATED_TOTALS.into()))
                .collect(),
            selection,
            scale: Scale::new(&weighted.weight.kind),
        }
    }

    /// What shares are of. A heap is not busy.
    pub fn whole(&self) -> &'static str {
        let is_time = self.selection.weighted.weight.kind.is_time_taken();
        if is_time && !self.selection.counts_idle { "busy" } else { "total" }
    }

    /// A weight's share, and the weight.
    pub fn cells(&self, weight: Amount) -> Vec<Cell> {
        vec![Cell::share(self.selection.totals.share(weight.0)), self.scale.cell(weight.0)]
    }

    /// Its own lines, followed by these tables.
    pub fn document(&self, tables: Vec<Table>) -> Document {
        let totals = self.selection.totals;
        let mut lines = vec![self.headline()];
        match totals {
            Totals { gross: 0.0, idle: 0.0, .. } => lines.push(Line::new("there are no samples")),
            Totals { gross: 0.0, .. } => lines.push(Line::notice("all idle: no sample is busy")),
            _ => {}
        }
        lines.extend(self.remarks());
        lines.extend(caveat_lines(&self.caveats));
        if totals.gross != 0.0 || totals.idle != 0.0 || !self.scale.is_samples() {
            lines.push(self.weight.after(Line::default()));
        }
        Document { title: Line::default().input(&self.input), lines, tables }
    }

    /// The same for a report that is not about samples, and says `what` it is about instead.
    pub fn document_without_weights(&self, what: String, tables: Vec<Table>) -> Document {
        let mut lines = vec![Line::new("thread [").name(self.thread).text(format!("]  {what}"))];
        lines.extend(self.other_threads());
        lines.extend(caveat_lines(&self.caveats));
        Document { title: Line::default().input(&self.input), lines, tables }
    }

    fn headline(&self) -> Line {
        let (Selection { totals, counts_idle, .. }, scale) = (self.selection, &self.scale);
        let noun = if scale.is_samples() { "samples" } else { "total" };
        let line = Line::new("thread [").name(self.thread);
        let line = line.text(format!("]  {noun} {}", scale.show(totals.total())));
        let share = match totals.busy / totals.total() * 100.0 {
            _ if totals.has_negatives || totals.total() == 0.0 => String::new(),
            share if share > 0.0 && share < 1.0 => " (under 1%)".into(),
            share if share > 99.0 && share < 100.0 => " (over 99%)".into(),
            share => format!(" ({share:.0}%)"),
        };
        let (idle, busy) = (scale.show(totals.idle), scale.show(totals.busy));
        match self.whole() {
            "busy" => line.text(format!("   idle (blocking leaves) {idle}   BUSY {busy}{share}")),
            _ if *counts_idle && totals.idle != 0.0 => line.text(format!(", with {idle} idle")),
            _ => line,
        }
    }

    fn other_threads(&self) -> Option<Line> {
        let Selection { weighted, choice, .. } = self.selection;
        let (Some(chosen), others @ [_, ..]) = (choice.thread, &*self.also_matching) else {
            return None;
        };
        let line = Line::new(format!("{} threads match: this is ", others.len() + 1))
            .name(name_and_id(&weighted.profile.threads[chosen]))
            .text(", not ")
            .names(others.iter().take(OTHER_THREADS_NAMED).map(|other| &other.label));
        Some(line.text(if others.len() > OTHER_THREADS_NAMED { ", ..." } else { "" }))
    }

    /// What a reader must know of the choice of samples, so as not to misread the numbers.
    pub fn remarks(&self) -> Vec<Line> {
        let mut lines = Vec::from_iter(self.other_threads());
        let totals = self.selection.totals;
        if totals.has_negatives {
            let gross = self.scale.spell(totals.gross);
            let line = Line::new("some weights are negative: shares are of ").name(gross);
            lines.push(line.text(", the busy weights summed without their signs"));
        }
        lines
    }
}

/// A line for each of a profile's caveats, given their texts.
pub fn caveat_lines(texts: impl IntoIterator<Item: AsRef<str>>) -> Vec<Line> {
    texts.into_iter().map(|text| Line::notice(format!("caveat: {}", text.as_ref()))).collect()
}

/// Keeps the `limit` items of the largest weight, whatever its sign, and returns how many go.
/// Ties go by name.
pub fn keep_heaviest<T>(
    items: &mut Vec<T>,
    limit: usize,
    key: impl Fn(&T) -> (f64, &str),
) -> usize {
    // Items are large, so only their keys are sorted, and only those that stay.
    let mut order = Vec::from_iter(items.iter().map(key).zip(0..));
    let by_rank = |a: &((f64, &str), usize), b: &((f64, &str), usize)| {
        let (((a_weight, a_name), a_at), ((b_weight, b_name), b_at)) = (a, b);
        b_weight.abs().total_cmp(&a_weight.abs()).then_with(|| (a_name, a_at).cmp(&(b_name, b_at)))
    };
    if limit < order.len() {
        order.select_nth_unstable_by(limit, by_rank);
        order.truncate(limit);
    }
    order.sort_unstable_by(by_rank);
    let kept = Vec::from_iter(order.into_iter().map(|(_, at)| at));
    let mut all = Vec::from_iter(std::mem::take(items).into_iter().map(Some));
    *items = kept.into_iter().filter_map(|at| all[at].take()).collect();
    all.len() - items.len()
}
