//! What a diff says. The serialised fields are the JSON report, which is a promise.

use std::collections::BTreeMap;

use profpipe_core::plugin::Context;
use serde::Serialize;

use super::Diff;
use super::totals::{Totals, measures_time};
use crate::reports::amounts::{Amount, Scale};
use crate::reports::page::{Line, Page, Report, Row, Table};
use crate::reports::subject::{State, Subject, Summary, keep_heaviest};

/// Anything less is shown as 0.0.
const VISIBLE_CHANGE: f64 = 0.05;

#[derive(Serialize)]
pub(super) struct Comparison<'a> {
    a: Summary<'a>,
    b: Summary<'a>,
    busy_change: Option<Amount>,
    #[serde(rename = "self")]
    exclusive: Vec<Function<'a>>,
    inclusive: Vec<Function<'a>>,
    watch: Vec<Watched<'a>>,
    unmatched: Vec<&'a str>,
    gate: Option<Gate<'a>>,
    #[serde(skip)]
    subjects: &'a [Subject<'a>; 2],
    #[serde(skip)]
    totals: Option<Totals>,
}

/// Percentages of busy, and their difference in points.
#[derive(Clone, Copy, Serialize)]
struct Shares {
    a: Amount,
    b: Amount,
    change: Amount,
}

#[derive(Clone, Copy, Serialize)]
struct Function<'a> {
    name: &'a str,
    #[serde(flatten)]
    shares: Shares,
}

#[derive(Serialize)]
struct Watched<'a> {
    pattern: &'a str,
    #[serde(flatten)]
    shares: Shares,
}

#[derive(Serialize)]
struct Gate<'a> {
    fail_above: Amount,
    tripped: bool,
    /// Every function beyond the limit, also those that the sections have no room for.
    functions: Vec<Function<'a>>,
}

impl Shares {
    fn new(subjects: &[Subject; 2], weights: [f64; 2]) -> Self {
        let [a, b] = [0, 1].map(|side| subjects[side].load.share(weights[side]));
        // What is left of equal shares after subtracting must not trip a gate.
        let [a, b, change] = [a, b, b - a].map(|share| Amount((share * 1e6).round() / 1e6 + 0.0));
        Self { a, b, change }
    }

    fn row(self, name: &str) -> Row {
        let percent = |share: Amount| format!("{:.1}%", share.0);
        let numbers = vec![percent(self.a), percent(self.b), signed(self.change.0)];
        Row { numbers, label: Line::of_name(name) }
    }
}

impl<'a> Comparison<'a> {
    pub(super) fn new(subjects: &'a [Subject<'a>; 2], options: &'a Diff) -> Self {
        let settings = &options.settings;
        let is_notable = |&Function { shares, .. }: &Function| {
            shares.change.0.abs() >= VISIBLE_CHANGE
                && shares.a.0.abs().max(shares.b.0.abs()) >= settings.min_share.0
        };
        let mut exclusive = functions(subjects, Subject::self_weights);
        let gate = options.fail_above.map(|limit| {
            let beyond = exclusive.iter().filter(|function| function.shares.change.0 > limit.0);
            let functions = largest(beyond.copied().collect(), usize::MAX);
            Gate { fail_above: Amount(limit.0), tripped: !functions.is_empty(), functions }
        });
        exclusive.retain(is_notable);
        let mut inclusive = functions(subjects, |subject| subject.inclusive_weights(State::Busy));
        inclusive.retain(|it| is_notable(it) && !settings.boilerplate.matches(it.name));

        let (mut watch, mut unmatched) = (Vec::new(), Vec::new());
        let [in_a, in_b] = subjects.each_ref().map(|subject| subject.watch(&settings.watch));
        for ((pattern, a, idle_a), (_, b, idle_b)) in in_a.into_iter().zip(in_b) {
            if [a, b, idle_a, idle_b] == [0.0; 4] {
                unmatched.push(pattern);
            } else {
                watch.push(Watched { pattern, shares: Shares::new(subjects, [a, b]) });
            }
        }
        keep_heaviest(&mut watch, usize::MAX, |it| (it.shares.change.0, it.pattern));

        let totals = Totals::comparable(subjects);
        Self {
            a: subjects[0].summary(),
            b: subjects[1].summary(),
            busy_change: totals.as_ref().and_then(Totals::change).map(Amount),
            exclusive: largest(exclusive, options.max_changes),
            inclusive: largest(inclusive, options.max_changes),
            watch,
            unmatched,
            gate,
            subjects,
            totals,
        }
    }

    /// Trips the gate, and warns where passing it would mean little.
    pub(super) fn give_verdicts(&self, cx: &mut Context) {
        for subject in self.subjects.iter().filter(|subject| subject.load.gross == 0.0) {
            cx.warn(format!(
                "{}: no sample is busy, so every share is 0",
                subject.activity.input()
            ));
        }
        if self.totals.is_none() && !self.subjects.iter().all(measures_time) {
            let [a, b] = self.subjects.each_ref().map(|subject| &subject.activity.unit);
            cx.warn(format!("the diff compares shares of {a} with shares of {b}"));
        }
        let Some(gate) = &self.gate else { return };
        if let [Function { name, shares }, others @ ..] = &gate.functions[..] {
            let more = match others.len() {
                0 => String::new(),
                more => format!(", as did {more} more"),
            };
            cx.trip_gate(format!(
                "`{name}` went from {:.2}% to {:.2}% of busy, and so grew by more than {} points{more}",
                shares.a.0, shares.b.0, gate.fail_above.0
            ));
        }
    }

    fn header(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        for (letter, subject) in ["A", "B"].into_iter().zip(self.subjects) {
            let scale = Scale::new(&subject.activity.unit, subject.load.gross);
            let busy = scale.spell(subject.load.busy);
            let line = Line::new(format!("{letter}: thread [")).name(subject.summary().thread);
            lines.push(line.text(format!("]  BUSY {busy}")));
            lines.extend(subject.caveats(&scale.spell(subject.load.gross)));
        }
        lines.push(Line::new(match &self.totals {
            Some(totals @ Totals { unit, busy: [a, b] }) => {
                let scale = Scale::new(unit, a.abs().max(b.abs()));
                let change = totals.change().map(|change| format!(" ({}%)", signed(change)));
                let (a, b) = (scale.spell(*a), scale.spell(*b));
                format!("busy went from {a} to {b}{}", change.unwrap_or_default())
            }
            None => "the units differ, so only shares are compared".into(),
        }));
        if let [Some(_), None] | [None, Some(_)] = self.subjects.each_ref().map(|s| s.choice.thread)
        {
            lines.push(Line::new("one thread is compared with all threads"));
        }
        lines
    }
}

impl Report for Comparison<'_> {
    fn page(&self) -> Page {
        let table = |title, functions: &[Function], if_empty: &str| Table {
            title,
            columns: &["A", "B", "change", "function"],
            shows_columns: true,
            rows: functions.iter().map(|function| function.shares.row(function.name)).collect(),
            footer: functions.is_empty().then(|| Line::new(if_empty)),
        };
        let mut tables = vec![
            table("self share (% of busy, change in points)", &self.exclusive, "no change"),
            table("inclusive share (% of busy, change in points)", &self.inclusive, "no change"),
        ];
        if !self.watch.is_empty() || !self.unmatched.is_empty() {
            let unmatched = self.unmatched.iter().copied();
            tables.push(Table {
                title: "inclusive watchlist (% of busy, change in points)",
                columns: &["A", "B", "change", "pattern"],
                shows_columns: true,
                rows: self.watch.iter().map(|it| it.shares.row(it.pattern)).collect(),
                footer: (unmatched.len() > 0).then(|| Line::new("no match: ").names(unmatched)),
            });
        }
        let mut lines = self.header();
        lines.extend(self.gate.iter().map(|gate| {
            let growth = format!("grew by more than {} points", gate.fail_above.0);
            match &gate.functions[..] {
                [] => Line::new(format!("gate passed: no self share {growth}")),
                [only] => Line::new("GATE TRIPPED: ").name(only.name).text(format!(" {growth}")),
                [first, others @ ..] => Line::new("GATE TRIPPED: ")
                    .name(first.name)
                    .text(format!(" and {} more {growth}", others.len())),
            }
        }));
        let title = Line::new("A ").name(&self.a.input).text("  vs  B ").name(&self.b.input);
        Page { title, lines, tables }
    }
}

/// Every name that has weight on either side. `weights` gives them by label.
fn functions<'a>(
    subjects: &'a [Subject<'a>; 2],
    weights: impl Fn(&Subject<'a>) -> Vec<f64>,
) -> Vec<Function<'a>> {
    let mut by_name: BTreeMap<&str, [f64; 2]> = BTreeMap::new();
    for (side, subject) in subjects.iter().enumerate() {
        let named = subject.activity.labels.names().zip(weights(subject));
        for (name, weight) in named.filter(|&(_, weight)| weight != 0.0) {
            by_name.entry(name).or_default()[side] = weight;
        }
    }
    let function = |(name, weights)| Function { name, shares: Shares::new(subjects, weights) };
    by_name.into_iter().map(function).collect()
}

fn largest(mut functions: Vec<Function>, limit: usize) -> Vec<Function> {
    keep_heaviest(&mut functions, limit, |function| (function.shares.change.0, function.name));
    functions
}

fn signed(change: f64) -> String {
    if change.abs() < VISIBLE_CHANGE { "0.0".into() } else { format!("{change:+.1}") }
}
