//! How often each marker occurs and how long it lasts. The serialised fields are the JSON report,
//! which is a promise.

use std::io::Write;

use indexmap::IndexMap;
use profpipe_core::Result;
use profpipe_core::analysis::{Events, NamePattern, Occurrence, round_sum};
use profpipe_core::model::{Extra, Profile};
use profpipe_core::plugin::{Context, Exporter, Plugin};
use profpipe_core::report::{
    Amount, Cell, Document, Line, Report, Row, RowSettings, Scale, Sheet, Summary, Table,
    ThreadName, keep_heaviest,
};
use profpipe_core::wording::count;
use serde::{Serialize, Serializer};
use serde_json::Value;

const NAMES_ON_SCREEN: usize = 25;
const MARKERS_ON_SCREEN: usize = 10;

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Markers>("markers", "How often each marker occurs, and how long it lasts", &[])
        .with_options(Markers::OPTIONS)
        .takes_call_graphs()
        .report()
}

profpipe_core::options! {
    struct Markers {
        /// Only the markers that match, and also the longest of them with their details
        pattern: Option<NamePattern>,
        ..list: RowSettings,
    }
}

#[derive(Serialize)]
struct Findings<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    rows: Vec<Named<'a>>,
    omitted: usize,
    markers: Vec<Single<'a>>,
    omitted_markers: usize,
    /// Of all that match.
    #[serde(skip)]
    count: usize,
    #[serde(skip)]
    incomplete: usize,
    #[serde(skip)]
    has_pattern: bool,
}

/// The durations are none where all are instants.
#[derive(Serialize)]
struct Named<'a> {
    name: &'a str,
    count: usize,
    total_ms: Option<Amount>,
    median_ms: Option<Amount>,
    p95_ms: Option<Amount>,
    max_ms: Option<Amount>,
    incomplete: usize,
}

#[derive(Serialize)]
struct Single<'a> {
    name: &'a str,
    #[serde(flatten)]
    thread: ThreadName<'a>,
    start_ms: Amount,
    duration_ms: Option<Amount>,
    incomplete: bool,
    details: Details<'a>,
}

/// Made only while they are written: those of all markers at once can outweigh the profile.
struct Details<'a> {
    of: Occurrence<'a>,
    profile: &'a Profile,
    origin: f64,
}

impl Details<'_> {
    fn fields(&self) -> Extra {
        self.of.details(self.profile, self.origin)
    }
}

impl Serialize for Details<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.fields().serialize(serializer)
    }
}

impl Exporter for Markers {
    fn is_overview(&self) -> bool {
        self.list.settings.is_of_all_threads()
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| {
            let selection = self.list.settings.select_threads(profile)?;
            let events = Events::new(profile);
            let wanted = self.pattern.as_ref().map(|it| events.matching(it, cx)).transpose()?;
            let mut all = Vec::from_iter(selection.threads().flat_map(|thread| events.of(thread)));
            all.retain(|it| wanted.as_ref().is_none_or(|wanted| wanted.holds(it)));
            let (count, incomplete) = (all.len(), all.iter().filter(|it| it.is_incomplete).count());

            let mut rows = by_name(&all);
            keep_heaviest(&mut rows, usize::MAX, |it| (it.count as f64, it.name));
            let most = self.list.most_rows(NAMES_ON_SCREEN, cx);
            let omitted =
                keep_heaviest(&mut rows, most, |it| (it.total_ms.unwrap_or_default().0, ""));

            let has_pattern = wanted.is_some();
            all.retain(|_| has_pattern);
            let length = |it: &Occurrence| it.end.map_or(-1.0, |end| end - it.start);
            all.sort_by(|a, b| length(b).total_cmp(&length(a)).then(a.start.total_cmp(&b.start)));
            let shown = all.len().min(self.list.most_rows(MARKERS_ON_SCREEN, cx));
            let origin = profile.extent().0;
            let markers = all[..shown].iter().map(|it| Single::new(it, profile, origin)).collect();
            let (summary, omitted_markers) = (Summary::new(&selection), all.len() - shown);
            let findings = Findings {
                summary,
                rows,
                omitted,
                markers,
                omitted_markers,
                count,
                incomplete,
                has_pattern,
            };
            findings.write(&self.list.settings, out, cx)
        })
    }
}

fn by_name<'a>(all: &[Occurrence<'a>]) -> Vec<Named<'a>> {
    let mut groups: IndexMap<&str, Vec<&Occurrence>> = IndexMap::new();
    all.iter().for_each(|it| groups.entry(it.name).or_default().push(it));
    let named = |(name, group): (&'a str, Vec<&Occurrence>)| {
        let mut durations = Vec::from_iter(group.iter().filter_map(|it| Some(it.end? - it.start)));
        durations.sort_by(f64::total_cmp);
        let amount = |ms: f64| Amount(round_sum(ms));
        // As in the Firefox Profiler, it is one of the durations, and never the mean of two.
        let percentile =
            |rank: usize| durations.get(durations.len() * rank / 100).copied().map(amount);
        Named {
            name,
            count: group.len(),
            total_ms: durations.iter().copied().reduce(|sum, ms| sum + ms).map(amount),
            median_ms: percentile(50),
            p95_ms: percentile(95),
            max_ms: durations.last().copied().map(amount),
            incomplete: group.iter().filter(|it| it.is_incomplete).count(),
        }
    };
    groups.into_iter().map(named).collect()
}

impl<'a> Single<'a> {
    fn new(it: &Occurrence<'a>, profile: &'a Profile, origin: f64) -> Self {
        Self {
            name: it.name,
            thread: ThreadName::new(profile, it.thread),
            start_ms: Amount(round_sum(it.start - origin)),
            duration_ms: it.duration().map(Amount),
            incomplete: it.is_incomplete,
            details: Details { of: *it, profile, origin },
        }
    }

    /// Its plain fields, as `key=value`.
    fn details(&self) -> Vec<String> {
        let fields = self.details.fields().into_iter().filter(|(key, _)| key != "type");
        let field = |(key, value): (String, Value)| match value {
            Value::String(text) => Some(format!("{key}={text}")),
            Value::Bool(_) | Value::Number(_) => Some(format!("{key}={value}")),
            _ => None,
        };
        fields.filter_map(field).collect()
    }
}

fn time(ms: Option<Amount>) -> Cell {
    ms.map_or(Cell::Blank, |ms| Scale::MILLISECONDS.cell(ms.0))
}

impl Findings<'_> {
    fn names(&self) -> Table {
        let row = |it: &Named| {
            let times = [it.total_ms, it.median_ms, it.p95_ms, it.max_ms].map(time);
            Row {
                cells: [&[Cell::count(it.count)], &times[..]].concat(),
                label: Line::of_name(it.name),
            }
        };
        let columns = ["count", "total", "median", "p95", "max", "name"];
        Table::new(Line::new("by total duration"), &columns, self.rows.iter().map(row))
            .omitting(self.omitted)
    }

    fn longest(&self) -> Table {
        let row = |it: &Single| {
            let label = Line::of_name(it.name).text(" on ").name(&it.thread.label);
            let label = label.text(if it.incomplete { " (incomplete)  " } else { "  " });
            Row {
                cells: vec![time(it.duration_ms), time(Some(it.start_ms))],
                label: label.names(it.details()),
            }
        };
        let rows = self.markers.iter().map(row);
        Table::new(Line::new("the longest"), &["duration", "start", "marker"], rows)
            .omitting(self.omitted_markers)
    }
}

impl Report for Findings<'_> {
    fn document(&self) -> Document {
        let mut tables = vec![self.names(), self.longest()];
        tables.retain(|table| !table.rows.is_empty());
        let mut page = self.summary.document_without_weights(count(self.count, "marker"), tables);
        page.lines.extend((self.incomplete > 0).then(|| {
            let incomplete = self.incomplete;
            Line::new(format!("the start or the end of {incomplete} was not recorded, so they may have lasted longer"))
        }));
        page
    }

    fn sheet(&self) -> Sheet {
        if !self.has_pattern {
            return Sheet::One(self.names());
        }
        let row = |it: &Single| {
            let texts =
                [it.thread.label.clone(), it.incomplete.to_string(), it.details().join(", ")];
            let cells = [it.duration_ms, Some(it.start_ms)]
                .map(time)
                .into_iter()
                .chain(texts.map(Cell::Text));
            Row { cells: cells.collect(), label: Line::of_name(it.name) }
        };
        let columns = ["duration", "start", "thread", "incomplete", "details", "name"];
        Sheet::One(Table::new(Line::default(), &columns, self.markers.iter().map(row)))
    }
}
