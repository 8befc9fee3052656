//! Each counter's range, and its course over time. The serialised fields are the JSON report, which
//! is a promise.

use std::io::Write;

use profpipe_core::Result;
use profpipe_core::analysis::round_sum;
use profpipe_core::model::{Counter, CounterKind, Profile, Unit, WeightType};
use profpipe_core::plugin::{Context, Exporter, Plugin};
use profpipe_core::report::{
    Amount, Cell, Document, Line, Report, Row, RowSettings, Scale, Sheet, Summary, Table,
};
use profpipe_core::wording::count;
use serde::Serialize;

const SCREENFUL: usize = 25;
const STRIP_LENGTH: usize = 30;
const HEIGHTS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Counters>("counters", "Each counter's range, and its course over time", &[])
        .with_options(Counters::OPTIONS)
        .takes_call_graphs()
        .report()
}

profpipe_core::options! {
    struct Counters {
        ..list: RowSettings,
    }
}

#[derive(Serialize)]
struct Findings<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    rows: Vec<Course<'a>>,
    omitted: usize,
}

#[derive(Serialize)]
struct Course<'a> {
    name: &'a str,
    description: &'a str,
    kind: CounterKind,
    process: &'a str,
    pid: &'a str,
    unit: &'a Unit,
    readings: usize,
    /// Of what is used up, such as energy, this is the total.
    range: Amount,
    /// Only of a level.
    min: Option<Amount>,
    max: Option<Amount>,
    /// For equal parts of the profile's time: the highest level, or the amount used.
    strip: Vec<Option<Amount>>,
}

/// Those that have readings.
pub(crate) fn measured(profile: &Profile) -> impl Iterator<Item = &Counter> {
    profile.counters.iter().filter(|counter| counter.changes.iter().any(|it| it.is_finite()))
}

impl Exporter for Counters {
    fn is_overview(&self) -> bool {
        self.list.settings.is_of_all_threads()
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| {
            let selection = self.list.settings.select_threads(profile)?;
            let pid = |thread| &profile.processes[profile.threads[thread].process].pid;
            let is_chosen =
                |it: &&Counter| selection.choice.thread.is_none_or(|id| pid(id) == pid(it.thread));
            let chosen = Vec::from_iter(measured(profile).filter(is_chosen));
            let shown = chosen.len().min(self.list.most_rows(SCREENFUL, cx));
            let times = chosen.iter().flat_map(|counter| &counter.times);
            let extent =
                times.fold(profile.extent(), |(first, last), &it| (it.min(first), it.max(last)));
            let rows = chosen[..shown].iter().map(|it| Course::new(it, profile, extent)).collect();
            let findings =
                Findings { summary: Summary::new(&selection), rows, omitted: chosen.len() - shown };
            findings.write(&self.list.settings, out, cx)
        })
    }
}

impl<'a> Course<'a> {
    fn new(counter: &'a Counter, profile: &'a Profile, (first, last): (f64, f64)) -> Self {
        let is_level = counter.kind.is_level();
        let part_of = |time: f64| {
            (((time - first) / (last - first) * STRIP_LENGTH as f64) as usize).min(STRIP_LENGTH - 1)
        };
        let mut strip: Vec<Option<f64>> = vec![None; STRIP_LENGTH];
        let (mut level, mut min, mut max, mut previous) =
            (0.0, f64::INFINITY, f64::NEG_INFINITY, None);
        for (&time, &change) in
            counter.times.iter().zip(&counter.changes).filter(|it| it.1.is_finite())
        {
            let part = part_of(time);
            // Between two readings a level holds, and nothing is known to be used.
            for between in previous.map_or(0..0, |previous: usize| previous + 1..part) {
                strip[between] = Some(if is_level { level } else { 0.0 });
            }
            level += change;
            (min, max) = (min.min(level), max.max(level));
            strip[part] = Some(match (is_level, previous) {
                (true, _) => strip[part].map_or(level, |highest| highest.max(level)),
                // The first reading holds all that was used before the recording.
                (false, None) => 0.0,
                (false, Some(_)) => strip[part].unwrap_or(0.0) + change,
            });
            previous = Some(part);
        }
        let thread = &profile.threads[counter.thread];
        let process = &profile.processes[thread.process];
        let amount = |number: f64| Amount(round_sum(number));
        Self {
            name: &counter.name,
            description: &counter.description,
            kind: counter.kind,
            process: process.name.as_deref().unwrap_or(&thread.name),
            pid: &process.pid,
            unit: &counter.unit,
            readings: counter.times.len(),
            range: amount(max - min),
            min: is_level.then(|| amount(min)),
            max: is_level.then(|| amount(max)),
            strip: strip.into_iter().map(|it| it.map(amount)).collect(),
        }
    }

    fn scale(&self) -> Scale {
        match self.unit == &Unit::count() {
            true => Scale::Samples,
            false => Scale::new(&WeightType::new(self.unit.name(), self.unit.clone())),
        }
    }

    fn picture(&self) -> String {
        let low = self.min.unwrap_or_default().0;
        let high = self.strip.iter().flatten().fold(low, |high, it| high.max(it.0));
        let height =
            |it: Amount| ((it.0 - low) / (high - low) * 7.0).round().clamp(0.0, 7.0) as usize;
        self.strip.iter().map(|it| it.map_or(' ', |it| HEIGHTS[height(it)])).collect()
    }
}

impl Findings<'_> {
    fn table(&self) -> Table {
        let row = |it: &Course| {
            let amounts = [Some(it.range), it.min, it.max];
            let amounts = amounts
                .map(|amount| amount.map_or(Cell::Blank, |amount| it.scale().cell(amount.0)));
            Row {
                cells: amounts.into_iter().chain([Cell::Text(it.picture())]).collect(),
                label: Line::of_name(it.name)
                    .text(" in ")
                    .name(format!("{} ({})", it.process, it.pid)),
            }
        };
        let columns = ["range", "min", "max", "over time", "counter"];
        Table::new(Line::new("counters"), &columns, self.rows.iter().map(row))
            .omitting(self.omitted)
    }
}

impl Report for Findings<'_> {
    fn document(&self) -> Document {
        let tables = Vec::from_iter((!self.rows.is_empty()).then(|| self.table()));
        self.summary
            .document_without_weights(count(self.rows.len() + self.omitted, "counter"), tables)
    }

    fn sheet(&self) -> Sheet {
        Sheet::One(self.table())
    }
}
