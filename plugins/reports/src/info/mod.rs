//! What a profile holds. The serialised fields are the JSON report, which is a promise.

mod libraries;
mod timeline;

use std::borrow::Cow;
use std::io::Write;

use profpipe_core::Result;
use profpipe_core::analysis::{Events, round_sum};
use profpipe_core::model::{Profile, WeightType};
use profpipe_core::plugin::{Context, Exporter, Plugin};
use profpipe_core::report::{
    Amount, Cell, Document, Line, ListSettings, Report, Row, Scale, Summary, Table, keep_heaviest,
};
use profpipe_core::wording::count;
use rustc_hash::FxHashMap;
use serde::Serialize;

use self::libraries::Library;
use self::timeline::Stretch;
use super::labels::{WeightsByValue, weights_by_key};
use super::thread_list::{EntryPoints, Threads};

const SCREENFUL: usize = 10;
const BAR_WIDTH: f64 = 20.0;

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Info>("info", "A profile's weights, labels, threads, libraries and activity over time", &[])
        .with_options(Info::OPTIONS)
        .takes_call_graphs()
        .report()
}

profpipe_core::options! {
    struct Info {
        ..list: ListSettings,
        ..entry_points: EntryPoints,
    }
}

#[derive(Serialize)]
struct Contents<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    format: Option<&'static str>,
    duration_ms: Option<Amount>,
    call_graph: bool,
    /// In all threads.
    markers: usize,
    counters: usize,
    weights: Vec<Weight>,
    labels: Vec<Label<'a>>,
    #[serde(flatten)]
    threads: Threads<'a>,
    libraries: Vec<Library<'a>>,
    #[serde(skip)]
    omitted_libraries: usize,
    activity: Vec<Stretch<'a>>,
    left_out: Vec<LeftOut<'a>>,
    #[serde(skip)]
    omitted_left_out: usize,
}

/// Over all threads, with their idle samples.
#[derive(Serialize)]
struct Weight {
    name: String,
    measures: String,
    unit: String,
    total: Amount,
    #[serde(skip)]
    kind: WeightType,
}

#[derive(Serialize)]
struct Label<'a> {
    key: &'a str,
    values: Vec<Value<'a>>,
    omitted: usize,
}

#[derive(Serialize)]
struct Value<'a> {
    value: Cow<'a, str>,
    weight: Amount,
}

/// A kind of event that the file has, and the profile does not.
#[derive(Serialize)]
struct LeftOut<'a> {
    name: &'a str,
    count: usize,
}

impl Exporter for Info {
    fn is_overview(&self) -> bool {
        self.list.settings().is_of_all_threads()
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| {
            let selection = self.list.select(profile, cx)?;
            let most = self.list.most_rows(SCREENFUL, cx);
            let mut libraries = libraries::of(&selection);
            let omitted_libraries = keep_heaviest(&mut libraries, most, |it| (it.own.0, it.name));
            let labels =
                weights_by_key(&selection).into_iter().map(|(key, it)| Label::new(key, it, most));
            let kinds = &profile.meta.provenance.left_out;
            let left_out =
                kinds.iter().take(most).map(|(name, count)| LeftOut { name, count: *count });
            let events = Events::new(profile);
            let contents = Contents {
                summary: Summary::new(&selection),
                format: profile.meta.provenance.format,
                duration_ms: profile.duration().map(|ms| Amount(round_sum(ms))),
                call_graph: profile.has_call_graph(),
                markers: profile.threads.ids().map(|thread| events.of(thread).len()).sum(),
                counters: crate::counters::measured(profile).count(),
                weights: Weight::all(profile),
                labels: labels.collect(),
                threads: Threads::new(&selection.weighted, most, &self.entry_points),
                libraries,
                omitted_libraries,
                activity: timeline::of(&selection),
                left_out: left_out.collect(),
                omitted_left_out: kinds.len().saturating_sub(most),
            };
            contents.write(self.list.settings(), out, cx)
        })
    }
}

impl Weight {
    fn all(profile: &Profile) -> Vec<Self> {
        let mut totals: FxHashMap<&WeightType, f64> = FxHashMap::default();
        for column in profile.sample_tables().flat_map(|table| &table.weights) {
            *totals.entry(&column.kind).or_default() += column.values.iter().sum::<f64>();
        }
        let weight = |kind: WeightType| Self {
            name: kind.name.clone(),
            measures: kind.quantity.to_string(),
            unit: kind.unit.name().into(),
            total: Amount(round_sum(totals[&kind])),
            kind,
        };
        profile.summed_weight_types().into_iter().map(weight).collect()
    }
}

impl<'a> Label<'a> {
    fn new(key: &'a str, weights: WeightsByValue<'a>, most: usize) -> Self {
        let value = |(value, weight)| Value { value, weight: Amount(weight) };
        let mut values = Vec::from_iter(weights.into_iter().map(value));
        let omitted = keep_heaviest(&mut values, most, |it| (it.weight.0, &it.value));
        Self { key, values, omitted }
    }
}

impl Report for Contents<'_> {
    fn document(&self) -> Document {
        let summary = &self.summary;
        let weights = self.weights.iter().map(|it| Row {
            cells: vec![Scale::new(&it.kind).cell(it.total.0)],
            label: Line::of_name(&*it.name).text(format!(" ({})", it.measures)),
        });
        let mut tables =
            vec![Table::new(Line::new("weights, for --weight"), &["total", "weight"], weights)];
        tables.extend(self.labels.iter().map(|label| {
            let row = |it: &Value| Row {
                cells: summary.cells(it.weight),
                label: Line::of_name(&*it.value),
            };
            let title = Line::new("label ").name(label.key);
            Table::new(title, &["share", "weight", "value"], label.values.iter().map(row))
                .omitting(label.omitted)
        }));
        tables.push(self.threads.table(&summary.scale));
        let libraries = self.libraries.iter().map(|it| {
            let named = Cell::Number(it.named.0, format!("{:.0}%", it.named.0.floor()));
            Row {
                cells: [summary.cells(it.own), vec![named]].concat(),
                label: Line::of_name(it.name),
            }
        });
        let libraries =
            Table::new(Line::new("libraries"), &["share", "self", "named", "library"], libraries);
        tables.push(libraries.omitting(self.omitted_libraries));
        let peak = self.activity.iter().map(|it| it.weight.0.abs()).fold(0.0, f64::max);
        let stretches = self.activity.iter().map(|it| {
            let bar = "█".repeat((it.weight.0.abs() / peak * BAR_WIDTH).ceil() as usize);
            let bar = format!("{bar:<0$}", BAR_WIDTH as usize);
            let cells = vec![
                Cell::Text(it.range.clone()),
                summary.scale.cell(it.weight.0),
                Cell::Text(bar),
            ];
            Row { cells, label: it.top.map(Line::of_name).unwrap_or_default() }
        });
        let title = Line::new("activity, for -t time-range=RANGE");
        tables.push(Table::new(title, &["range", "weight", "", "top function"], stretches));
        let kinds = self
            .left_out
            .iter()
            .map(|it| Row { cells: vec![Cell::count(it.count)], label: Line::of_name(it.name) });
        let kinds = Table::new(Line::new("events that were left out"), &["count", "kind"], kinds);
        tables.push(kinds.omitting(self.omitted_left_out));
        tables.retain(|table| !table.rows.is_empty());

        let mut page = summary.document(tables);
        let duration =
            self.duration_ms.map_or("unknown".into(), |ms| Scale::MILLISECONDS.show(ms.0));
        let format = self.format.unwrap_or("unknown");
        page.lines.insert(0, Line::new(format!("format {format}   duration {duration}")));
        page.lines.extend(
            self.call_graph
                .then(|| Line::new("a call graph, without stacks: see `-t estimate-stacks`")),
        );
        for (number, noun) in [(self.markers, "marker"), (self.counters, "counter")] {
            let line = Line::new(format!("{}: see `profpipe {noun}s`", count(number, noun)));
            page.lines.extend((number > 0).then_some(line));
        }
        page
    }
}
