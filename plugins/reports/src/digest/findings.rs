//! What a digest says. The serialised fields are the JSON report, which is a promise.

use profpipe_core::Result;
use profpipe_core::analysis::Selection;
use profpipe_core::plugin::Context;
use profpipe_core::report::{
    Amount, Document, Keys, Line, Report, Row, Scale, Summary, Table, ThreadName, keep_heaviest,
};
use serde::Serialize;

use super::Digest;
use super::call_paths::{self, CallPath};
use super::dump::Dump;
use super::inclusive::{self, Inclusive, OwnCode};
use super::off_cpu::OffCpu;
use super::waits::{self, Wait};

#[derive(Serialize)]
pub(super) struct Findings<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    busiest: Option<Busiest<'a>>,
    hotspots: Vec<Hotspot<'a>>,
    own_code: Option<OwnCode<'a>>,
    watch: Vec<Watched<'a>>,
    unmatched: Vec<&'a str>,
    inclusive: Vec<Inclusive<'a>>,
    paths: Vec<CallPath<'a>>,
    waits: Vec<Wait<'a>>,
    off_cpu: Option<OffCpu<'a>>,
    #[serde(flatten)]
    dump: Dump<'a>,
    #[serde(skip)]
    options: &'a Digest,
}

/// A thread that deserves a look more than the chosen one.
#[derive(Serialize)]
struct Busiest<'a> {
    #[serde(flatten)]
    name: ThreadName<'a>,
    busy: Amount,
    /// The chosen thread's part of all busy weight, in percent.
    #[serde(skip)]
    chosen_share: f64,
}

#[derive(Serialize)]
struct Hotspot<'a> {
    name: &'a str,
    #[serde(rename = "self")]
    weight: Amount,
    #[serde(flatten)]
    keys: Keys<'a>,
}

#[derive(Serialize)]
struct Watched<'a> {
    pattern: &'a str,
    busy: Amount,
    idle: Amount,
}

impl<'a> Findings<'a> {
    pub(super) fn new(
        selection: &'a Selection<'a>,
        options: &'a Digest,
        cx: &mut Context,
    ) -> Result<Self> {
        let (mut watch, mut unmatched) = (Vec::new(), Vec::new());
        for pattern in options.highlights.watched() {
            let matches = selection.matches(pattern);
            pattern.tell_further_matches(selection.functions(), &matches, cx);
            match selection.weight_under(&matches).map(Amount) {
                [Amount(0.0), Amount(0.0)] => {
                    pattern.tell_unmatched(cx)?;
                    unmatched.push(pattern.as_str());
                }
                [busy, idle] => watch.push(Watched { pattern: pattern.as_str(), busy, idle }),
            }
        }
        keep_heaviest(&mut watch, usize::MAX, |watched| (watched.busy.0, watched.pattern));
        let (own, is_watching) = (selection.self_weights(), watch.len() + unmatched.len() > 0);
        let are_telling = options.highlights.telling_functions(selection);
        let own_code = OwnCode::of(selection, &own, &are_telling, options);
        let inclusive = match is_watching {
            true => Vec::new(),
            false => inclusive::heaviest(selection, &own, &are_telling, own_code.as_ref(), options),
        };
        Ok(Self {
            summary: Summary::new(selection),
            busiest: busiest(selection, options),
            hotspots: hotspots(selection, &own, options),
            watch,
            unmatched,
            own_code,
            inclusive,
            paths: call_paths::heaviest(selection, options),
            waits: waits::of(selection, options, cx.idle_lists()),
            off_cpu: OffCpu::of(selection, options, cx.idle_lists()),
            dump: Dump::of(selection, &are_telling),
            options,
        })
    }

    fn tables(&self) -> Vec<Table> {
        let (summary, whole) = (&self.summary, self.summary.whole());
        let row = |weight: Amount, label| Row { cells: summary.cells(weight), label };
        let with_idle = |name: &str, idle: Amount| match idle.0 {
            0.0 => Line::of_name(name),
            idle => Line::of_name(name).text(format!("  (+{} idle)", summary.scale.show(idle))),
        };
        let of_waits = |waits: &[Wait], scale: &Scale| {
            waits::table(waits, self.options.max_waits, scale, summary.selection)
        };
        let mut tables = vec![
            Table::new(
                Line::new(format!("exclusive hotspots (% of {whole})")),
                &["share", "self", "function"],
                self.hotspots.iter().map(|it| row(it.weight, Line::of_name(it.name))),
            ),
            Table::new(
                Line::new(format!("inclusive watchlist (top-most subtree totals, % of {whole})")),
                &["share", "total", "pattern"],
                self.watch.iter().map(|it| row(it.busy, with_idle(it.pattern, it.idle))),
            )
            .with_unmatched(&self.unmatched),
            Table::new(
                Line::new(format!("heaviest inclusive functions (% of {whole})")),
                &["share", "total", "function"],
                self.inclusive.iter().map(|it| row(it.busy, with_idle(it.name, it.idle))),
            ),
            Table::new(
                Line::new("heaviest call paths"),
                &["share", "total", "path"],
                self.paths.iter().map(|it| row(it.busy, Line::default().path(&it.frames))),
            ),
            of_waits(&self.waits, &summary.scale),
        ];
        tables.extend(self.off_cpu.iter().map(|it| of_waits(&it.waits, &Scale::MILLISECONDS)));
        if self.hotspots.is_empty() && summary.selection.totals.gross > 0.0 {
            tables[0].footer = Some(Line::new("none to show"));
        }
        if !self.dump.is_empty() {
            // Its groups of stacks say all that hotspots and paths would.
            tables = self
                .dump
                .tables(self.options, summary)
                .into_iter()
                .chain([tables.remove(1)])
                .collect();
        }
        tables.retain(|table| !table.rows.is_empty() || table.footer.is_some());
        tables.into_iter().map(|table| Table { shows_columns: false, ..table }).collect()
    }
}

impl Report for Findings<'_> {
    fn document(&self) -> Document {
        let mut page = self.summary.document(self.tables());
        page.lines.extend(self.busiest.iter().map(|busiest| {
            let share = busiest.chosen_share;
            Line::new(format!("this thread has {share:.1}% of the busy weight; the busiest is "))
                .name(&busiest.name.label)
                .text(format!(", with {}", self.summary.scale.spell(busiest.busy.0)))
        }));
        page.lines.extend(self.off_cpu.iter().map(OffCpu::line));
        page.lines.extend(
            self.own_code.iter().filter(|_| self.dump.is_empty()).map(|it| it.line(&self.summary)),
        );
        page
    }
}

fn busiest<'a>(selection: &'a Selection, options: &Digest) -> Option<Busiest<'a>> {
    selection.choice.thread?;
    let ranked = selection.weighted.ranked_threads();
    let all: f64 = ranked.iter().map(|(_, totals)| totals.gross).sum();
    let (id, totals) = *ranked.first()?;
    let chosen_share = selection.totals.gross / all * 100.0;
    (chosen_share < options.thread_share.0).then(|| Busiest {
        name: ThreadName::new(selection.weighted.profile, id),
        busy: Amount(totals.busy),
        chosen_share,
    })
}

fn hotspots<'a>(selection: &'a Selection, own: &[f64], options: &Digest) -> Vec<Hotspot<'a>> {
    let mut hotspots: Vec<Hotspot> = ((0..).zip(own))
        .filter(|&(_, &weight)| {
            options.highlights.min_share.is_reached(weight, selection.totals.gross)
        })
        .map(|(id, &weight)| Hotspot {
            name: selection.functions().name(id),
            weight: Amount(weight),
            keys: Keys::of(selection.functions().get(id)),
        })
        .collect();
    keep_heaviest(&mut hotspots, options.max_hotspots, |hotspot| (hotspot.weight.0, hotspot.name));
    hotspots
}
