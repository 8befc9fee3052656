//! A diff for people: the verdict, the gates, the sides, and then the functions that explain it.

use profpipe_core::model::WeightType;
use profpipe_core::report::{Cell, Document, Line, Report, Row, Scale, Table, caveat_lines};
use profpipe_core::wording::count;

use super::changes::Changed;
use super::comparison::{Comparison, SideSummary};
use super::gate::{Check, SlowerGate};
use super::noise::{ASSUMED_ELAPSED_SPREAD, Change, MOST_RUNS_ADVISED, Source};
use super::shares::{Function, Gate, Shares, VISIBLE_CHANGE};

/// Durations that differ by more than this factor deserve a word.
const LIKE_DURATIONS: f64 = 1.5;

const SPEED: [&str; 2] = ["faster", "slower"];
const AMOUNT: [&str; 2] = ["less", "more"];

impl Report for Comparison<'_> {
    fn document(&self) -> Document {
        let compared = self.sides.weight.as_ref().zip(self.busy);
        let mut lines = vec![match compared {
            Some((kind, busy)) => self.verdict(kind, busy),
            None => Line::new(format!(
                "{}, so only shares are compared",
                self.sides.obstacle().unwrap_or_default()
            )),
        }];
        lines.extend(self.elapsed.map(elapsed_verdict));
        lines.extend(self.slower_gate.iter().flat_map(slower_gate));
        lines.extend(self.shares.gate.iter().map(share_gate));
        lines.extend(side("base", &self.a).into_iter().chain(side("new", &self.b)));
        lines.extend(self.remarks(compared.is_some()));
        lines.extend(self.elapsed_remark());

        let mut tables =
            compared.map(|(kind, _)| self.weight_tables(&Scale::new(kind))).unwrap_or_default();
        if compared.is_none() || self.shares.gate.is_some() {
            tables.extend(self.share_tables(compared.is_none()));
        }
        let title = Line::new("base ")
            .input(&self.a.summary.input)
            .text("  vs  new ")
            .input(&self.b.summary.input);
        Document { title, lines, tables }
    }
}

impl Comparison<'_> {
    fn verdict(&self, kind: &WeightType, busy: Change) -> Line {
        let scale = Scale::new(kind);
        let is_speed = kind.is_time_taken() && !self.per_second;
        let directions = if is_speed { SPEED } else { AMOUNT };
        let line = Line::default().strong(in_words(busy, directions)).text(format!(
            ": {} went from {} to {}{}",
            self.a.summary.whole(),
            scale.spell(busy.base.0),
            scale.spell(busy.new.0),
            if self.per_second { " a second" } else { "" }
        ));
        match self.changes.cause(busy.change.0).filter(|_| !busy.within_noise) {
            Some(cause) => line.text(", mostly in ").name(cause.name),
            None => line,
        }
    }

    fn remarks(&self, compares_totals: bool) -> Vec<Line> {
        let noise = match (self.noise, self.a.runs.min(self.b.runs)) {
            (Source::Runs, 1) => {
                "± is the 95% interval, taking the single run to vary as the other side's do; ~ is within noise"
            }
            (Source::Runs, _) => {
                "± is the 95% interval from the spread between runs; ~ is within noise"
            }
            (Source::Sampling, _) => {
                "one run a side: ± and ~ go by the sampling error alone, and the noise between runs is not known"
            }
            (Source::Unknown, _) => {
                "one run a side, without counts of samples: the noise between runs is not known, nor the sampling error"
            }
        };
        let mut lines = Vec::from_iter(compares_totals.then_some(noise));
        let threads = [&self.a, &self.b].map(|side| side.summary.selection.choice.thread);
        lines.extend(
            (threads[0].is_some() != threads[1].is_some())
                .then_some("one thread is compared with all threads"),
        );
        let durations = self
            .a
            .duration_ms
            .zip(self.b.duration_ms)
            .filter(|_| compares_totals && !self.per_second);
        if durations.is_some_and(|(a, b)| a.0.max(b.0) > a.0.min(b.0) * LIKE_DURATIONS) {
            lines.push("the durations differ: if that is how long a service was recorded, compare with --per-second");
        }
        if self.sides.has_mixed_rates() {
            lines.push("a side's runs were sampled at different rates: its line has their mean count and the first one's rate");
        }
        let outliers = self.sides.outliers().into_iter();
        let outliers = outliers
            .map(|run| Line::new("far from the other runs, and perhaps broken: ").input(run));
        lines.into_iter().map(Line::new).chain(outliers).collect()
    }

    fn elapsed_remark(&self) -> Option<Line> {
        if self.elapsed.is_some() {
            let assumption = format!(
                "the elapsed time is taken to vary by {ASSUMED_ELAPSED_SPREAD}%; several runs a side can show smaller changes"
            );
            return (self.noise != Source::Runs).then(|| Line::new(assumption));
        }
        let mut runs = self.sides.runs.iter().flatten();
        let is_partly_known =
            self.sides.elapsed().is_none() && runs.any(|run| run.elapsed_ms.is_some());
        (is_partly_known && !self.per_second)
            .then(|| Line::new("only some runs have an elapsed time, so it is not compared"))
    }

    fn weight_tables(&self, scale: &Scale) -> Vec<Table> {
        const COLUMNS: &[&str] = &["base", "new", "change", "±", "base %", "new %", "function"];
        let row = |weight: Change, shares: Shares, label: Line| {
            let change = match weight.within_noise {
                true => Cell::Noise,
                false => Cell::Change(weight.change.0, scale.clone()),
            };
            let margin = weight.margin.map_or(Cell::Blank, |margin| scale.cell(margin.0));
            let weights = [scale.cell(weight.base.0), scale.cell(weight.new.0), change, margin];
            Row { cells: weights.into_iter().chain(percentages(shares)).collect(), label }
        };
        let rate = if self.per_second { ", a second" } else { "" };
        let table = |title: &str, rows: &[Changed]| {
            let rows = rows.iter().map(|it| row(it.weight, it.shares, Line::of_name(it.name)));
            Table::new(Line::new(format!("{title}{rate}")), COLUMNS, rows)
        };
        let watched = self
            .watch
            .iter()
            .filter_map(|it| Some(row(it.weight?, it.shares, Line::of_name(it.pattern))));
        let changes = &self.changes;
        let mut tables = vec![
            Table {
                footer: changes.own.is_empty().then(|| Line::new("no change")),
                ..table("self weight", &changes.own)
            },
            table("total weight, with callees", &changes.total),
            table("new functions", &changes.new),
            table("functions that are gone", &changes.gone),
            Table::new(Line::new(format!("watchlist{rate}")), COLUMNS, watched)
                .with_unmatched(&self.unmatched),
        ];
        tables.retain(|table| !table.rows.is_empty() || table.footer.is_some());
        tables
    }

    fn share_tables(&self, has_watchlist: bool) -> Vec<Table> {
        let row = |name: &str, shares: Shares| Row {
            cells: percentages(shares)
                .into_iter()
                .chain([Cell::Number(shares.change.0, signed(shares.change.0))])
                .collect(),
            label: Line::of_name(name),
        };
        let table = |title: &str, rows: Vec<Row>| Table {
            footer: rows.is_empty().then(|| Line::new("no change")),
            ..Table::new(
                Line::new(format!("{title} (% of busy, change in points)")),
                &["base %", "new %", "points", "function"],
                rows,
            )
        };
        let rows = |all: &[Function]| all.iter().map(|it| row(it.name, it.shares)).collect();
        let mut tables = vec![
            table("self share", rows(&self.shares.own)),
            table("inclusive share", rows(&self.shares.inclusive)),
        ];
        if has_watchlist && self.watch.len() + self.unmatched.len() > 0 {
            let rows = self.watch.iter().map(|it| row(it.pattern, it.shares)).collect();
            tables.push(table("inclusive watchlist", rows).with_unmatched(&self.unmatched));
        }
        tables
    }
}

fn elapsed_verdict(elapsed: Change) -> Line {
    let [base, new] = [elapsed.base, elapsed.new].map(|ms| Scale::MILLISECONDS.show(ms.0));
    let line = Line::default().strong(in_words(elapsed, SPEED));
    line.text(format!(": elapsed time went from {base} to {new}"))
}

fn in_words(change: Change, [down, up]: [&str; 2]) -> String {
    let direction = if change.change.0 > 0.0 { up } else { down };
    let margin =
        change.margin.map(|margin| format!(" ± {:.1}%", margin.0 / change.base.0.abs() * 100.0));
    let margin = margin.unwrap_or_default();
    match change.percent {
        _ if change.change.0 == 0.0 && change.margin.is_none_or(|it| it.0 == 0.0) => {
            "no change".into()
        }
        Some(percent) if change.within_noise => {
            format!("~ no change beyond noise ({}%{margin})", signed(percent.0))
        }
        None if change.within_noise => "~ no change beyond noise".into(),
        Some(percent) => format!("{:.1}%{margin} {direction}", percent.0.abs()),
        None => direction.into(),
    }
}

fn side(name: &str, SideSummary { summary, runs, duration_ms }: &SideSummary) -> Vec<Line> {
    let duration =
        duration_ms.map_or("unknown duration".into(), |ms| Scale::MILLISECONDS.show(ms.0));
    let line = Line::new(format!("{name}: {} of {duration}   thread [", count(*runs, "run")))
        .name(summary.thread);
    let line =
        line.text(format!("]   {} {}   ", summary.whole(), summary.scale.spell(summary.busy.0)));
    std::iter::once(summary.weight.after(line))
        .chain(summary.remarks())
        .chain(caveat_lines(&summary.caveats))
        .collect()
}

fn slower_gate(gate: &SlowerGate) -> Vec<Line> {
    let limit = gate.fail_slower.0;
    let subject = |line: Line, check: &Check| match check.pattern {
        Some(pattern) => line.name(pattern),
        None => line.text(check.noun()),
    };
    let tripped = gate.checks.iter().filter(|check| check.tripped).map(|check| {
        subject(Line::default().strong("GATE TRIPPED").text(": "), check)
            .text(format!(" {}", check.growth(limit)))
    });
    let passed = || {
        Line::default()
            .strong("gate passed")
            .text(format!(": nothing grew by more than {limit}% and by more than noise"))
    };
    let doubts = gate.checks.iter().filter_map(|check| {
        let runs = check.runs_needed?;
        let about = if runs < MOST_RUNS_ADVISED { "about" } else { "over" };
        let line =
            Line::new(format!("the runs are too few or too noisy to see a change of {limit}% in "));
        Some(subject(line, check).text(format!(": that would take {about} {runs} runs a side")))
    });
    tripped.chain((!gate.tripped).then(passed)).chain(doubts).collect()
}

fn share_gate(gate: &Gate) -> Line {
    let growth = format!("grew by more than {} points", gate.fail_above.0);
    let tripped =
        |first: &Function| Line::default().strong("GATE TRIPPED").text(": ").name(first.name);
    match &gate.functions[..] {
        [] => Line::default().strong("gate passed").text(format!(
            ": no self share {growth}; this gate looks at shares alone, and --fail-slower at speed"
        )),
        [only] => tripped(only).text(format!(" {growth}")),
        [first, others @ ..] => tripped(first).text(format!(" and {} more {growth}", others.len())),
    }
}

fn percentages(shares: Shares) -> [Cell; 2] {
    [shares.a, shares.b].map(|share| Cell::share(share.0))
}

fn signed(change: f64) -> String {
    if change.abs() < VISIBLE_CHANGE { "0.0".into() } else { format!("{change:+.1}") }
}
