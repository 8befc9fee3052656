//! What a digest says. The serialised fields are the JSON report, which is a promise.

use profpipe_core::model::ThreadId;
use serde::Serialize;

use super::Digest;
use super::call_paths::{self, CallPath};
use crate::reports::amounts::{Amount, Scale};
use crate::reports::load::Load;
use crate::reports::page::{Line, Page, Report, Row, Table};
use crate::reports::subject::{State, Subject, Summary, ThreadName, keep_heaviest};
use crate::reports::thread_choice::name_and_id;

#[derive(Serialize)]
pub(super) struct Findings<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    busiest: Option<Busiest<'a>>,
    hotspots: Vec<Hotspot<'a>>,
    watch: Vec<Watched<'a>>,
    unmatched: Vec<&'a str>,
    inclusive: Vec<Inclusive<'a>>,
    paths: Vec<CallPath<'a>>,
    #[serde(skip)]
    subject: &'a Subject<'a>,
}

/// A thread that deserves a look more than the chosen one.
#[derive(Serialize)]
struct Busiest<'a> {
    #[serde(flatten)]
    name: ThreadName<'a>,
    busy: Amount,
    #[serde(skip)]
    id: ThreadId,
    /// The chosen thread's part of all busy weight, in percent.
    #[serde(skip)]
    chosen_share: f64,
}

#[derive(Serialize)]
struct Hotspot<'a> {
    name: &'a str,
    #[serde(rename = "self")]
    weight: Amount,
}

#[derive(Serialize)]
struct Watched<'a> {
    pattern: &'a str,
    busy: Amount,
    idle: Amount,
}

#[derive(Serialize)]
struct Inclusive<'a> {
    name: &'a str,
    busy: Amount,
    idle: Amount,
}

impl<'a> Findings<'a> {
    pub(super) fn new(subject: &'a Subject<'a>, options: &'a Digest) -> Self {
        let patterns = &options.settings.watch;
        let (mut watch, mut unmatched) = (Vec::new(), Vec::new());
        for (pattern, busy, idle) in subject.watch(patterns) {
            if busy == 0.0 && idle == 0.0 {
                unmatched.push(pattern);
            } else {
                watch.push(Watched { pattern, busy: Amount(busy), idle: Amount(idle) });
            }
        }
        keep_heaviest(&mut watch, usize::MAX, |watched| (watched.busy.0, watched.pattern));
        Self {
            summary: subject.summary(),
            busiest: busiest(subject, options),
            hotspots: hotspots(subject, options),
            watch,
            unmatched,
            inclusive: if patterns.is_empty() { inclusive(subject, options) } else { Vec::new() },
            paths: call_paths::heaviest(subject, options),
            subject,
        }
    }

    fn headline(&self, scale: &Scale) -> Line {
        let load = self.subject.load;
        let share = match load.busy / load.total() * 100.0 {
            _ if load.has_negatives || load.total() == 0.0 => String::new(),
            share if share > 0.0 && share < 1.0 => " (under 1%)".into(),
            share if share > 99.0 && share < 100.0 => " (over 99%)".into(),
            share => format!(" ({share:.0}%)"),
        };
        Line::new("thread [").name(self.summary.thread).text(format!(
            "]  {} {}   idle (blocking leaves) {}   BUSY {}{share}",
            if scale.is_samples() { "samples" } else { "total" },
            scale.show(load.total()),
            scale.show(load.idle),
            scale.show(load.busy),
        ))
    }

    fn tables(&self, scale: &Scale) -> Vec<Table> {
        let load = self.subject.load;
        let row = |weight: Amount, label| Row {
            numbers: vec![format!("{:.1}%", load.share(weight.0)), scale.show(weight.0)],
            label,
        };
        let with_idle = |name: &str, idle: Amount| match idle.0 {
            0.0 => Line::of_name(name),
            idle => Line::of_name(name).text(format!("  (+{} idle)", scale.show(idle))),
        };
        let table = |title, columns, rows| Table {
            title,
            columns,
            shows_columns: false,
            rows,
            footer: None,
        };
        let unmatched = self.unmatched.iter().copied();
        let mut tables = vec![
            table(
                "exclusive hotspots (% of busy)",
                &["share", "self", "function"],
                self.hotspots.iter().map(|it| row(it.weight, Line::of_name(it.name))).collect(),
            ),
            Table {
                footer: (unmatched.len() > 0).then(|| Line::new("no match: ").names(unmatched)),
                ..table(
                    "inclusive watchlist (top-most subtree totals, % of busy)",
                    &["share", "busy", "pattern"],
                    self.watch
                        .iter()
                        .map(|it| row(it.busy, with_idle(it.pattern, it.idle)))
                        .collect(),
                )
            },
            table(
                "heaviest inclusive functions (% of busy)",
                &["share", "busy", "function"],
                self.inclusive.iter().map(|it| row(it.busy, with_idle(it.name, it.idle))).collect(),
            ),
            table(
                "heaviest call paths",
                &["share", "busy", "path"],
                self.paths.iter().map(|it| row(it.busy, Line::of_path(&it.frames))).collect(),
            ),
        ];
        if self.hotspots.is_empty() && load.gross > 0.0 {
            tables[0].footer = Some(Line::new("none to show"));
        }
        tables.retain(|table| !table.rows.is_empty() || table.footer.is_some());
        tables
    }
}

impl Report for Findings<'_> {
    fn page(&self) -> Page {
        let Subject { activity, load, .. } = self.subject;
        let scale = Scale::new(&activity.unit, load.gross + load.idle.abs());
        let mut lines = vec![self.headline(&scale)];
        match *load {
            Load { gross: 0.0, idle: 0.0, .. } => lines.push(Line::new("there are no samples")),
            Load { gross: 0.0, .. } => lines.push(Line::new("all idle: no sample is busy")),
            _ => {}
        }
        lines.extend(self.subject.caveats(&scale.spell(load.gross)));
        lines.extend(self.busiest.iter().map(|busiest| {
            let share = busiest.chosen_share;
            Line::new(format!("this thread has {share:.1}% of the busy weight; the busiest is "))
                .name(name_and_id(&activity.profile.threads[busiest.id]))
                .text(format!(", with {}", scale.spell(busiest.busy.0)))
        }));
        Page { title: Line::of_name(&self.summary.input), lines, tables: self.tables(&scale) }
    }
}

fn busiest<'a>(subject: &'a Subject, options: &Digest) -> Option<Busiest<'a>> {
    subject.choice.thread?;
    let ranked = subject.activity.ranked_threads();
    let all: f64 = ranked.iter().map(|(_, load)| load.gross).sum();
    let (id, load) = *ranked.first()?;
    let chosen_share = subject.load.gross / all * 100.0;
    (chosen_share < options.thread_share.0).then(|| Busiest {
        name: ThreadName::new(subject.activity.profile, id),
        busy: Amount(load.busy),
        id,
        chosen_share,
    })
}

fn hotspots<'a>(subject: &'a Subject, options: &Digest) -> Vec<Hotspot<'a>> {
    let mut hotspots: Vec<Hotspot> = (subject.activity.labels.names())
        .zip(subject.self_weights())
        .filter(|&(_, weight)| options.settings.min_share.is_reached(weight, subject.load.gross))
        .map(|(name, weight)| Hotspot { name, weight: Amount(weight) })
        .collect();
    keep_heaviest(&mut hotspots, options.max_hotspots, |hotspot| (hotspot.weight.0, hotspot.name));
    hotspots
}

fn inclusive<'a>(subject: &'a Subject, options: &Digest) -> Vec<Inclusive<'a>> {
    let [busy, idle] = [State::Busy, State::Idle].map(|state| subject.inclusive_weights(state));
    let mut functions: Vec<Inclusive> = (subject.activity.labels.names())
        .zip(busy.into_iter().zip(idle))
        .filter(|&(name, (busy, _))| {
            options.settings.min_share.is_reached(busy, subject.load.gross)
                && !options.common_share.is_reached(busy, subject.load.gross)
                && !options.settings.boilerplate.matches(name)
        })
        .map(|(name, (busy, idle))| Inclusive { name, busy: Amount(busy), idle: Amount(idle) })
        .collect();
    keep_heaviest(&mut functions, options.max_inclusive, |it| (it.busy.0, it.name));
    functions
}
