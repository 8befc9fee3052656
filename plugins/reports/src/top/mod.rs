//! The heaviest functions, lines, addresses, files, libraries, threads, processes, categories or labels.

mod also;
mod groups;

use std::io::Write;

use indexmap::IndexMap;
use profpipe_core::Result;
use profpipe_core::analysis::Selection;
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, OptionType, OptionValue, Plugin};
use profpipe_core::report::{
    Cell, Document, Keys, Line, ListSettings, Report, Row, Sheet, Summary, Table, keep_heaviest,
};
use serde::{Deserialize, Serialize};

use self::also::{Further, Value};
use self::groups::{Group, Grouping};

const SCREENFUL: usize = 25;

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Top>("top", "The heaviest functions, lines, files, libraries, threads or labels", &[])
        .with_options(Top::OPTIONS)
        .takes_call_graphs()
        .report()
}

profpipe_core::options! {
    struct Top {
        /// What a row is: function, line, address, file, library, thread, process, category or label:KEY
        by: Grouping = "function",
        /// The column to sort by
        sort: Column = "self",
        /// Further columns: each a weight, or `A/B` for the ratio of two
        also: Vec<String> = "[]",
        ..list: ListSettings,
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Column {
    #[serde(rename = "self")]
    Own,
    Total,
}

impl OptionValue for Column {
    const TYPE: OptionType = OptionType::Choice(&["self", "total"]);
}

impl Column {
    fn of<T>(self, own: T, total: T) -> T {
        match self {
            Self::Own => own,
            Self::Total => total,
        }
    }
}

#[derive(Serialize)]
struct Ranking<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    rows: Vec<Ranked<'a>>,
    omitted: usize,
    #[serde(skip)]
    further: &'a [Further<'a>],
    #[serde(skip)]
    options: &'a Top,
}

#[derive(Serialize)]
struct Ranked<'a> {
    #[serde(flatten)]
    group: Group<'a>,
    also: IndexMap<&'a str, Value>,
}

impl Exporter for Top {
    fn reads_only_stacks(&self) -> bool {
        self.list.settings().is_of_all_threads()
            && !matches!(self.by, Grouping::Thread | Grouping::Process)
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| {
            let selection = self.list.select(profile, cx)?;
            self.warn_of_whole_functions(&selection, cx);
            let further = self.also.iter().map(|text| Further::new(text, &selection));
            let further: Vec<Further> = further.collect::<Result<_>>()?;
            let mut rows = also::joined(self.by.groups(&selection)?, &further, &self.by)?;
            keep_heaviest(&mut rows, usize::MAX, |row| (row.group.total.0, &row.group.name));
            let most = self.list.most_rows(SCREENFUL, cx);
            let weight = |row: &Ranked| self.sort.of(row.group.own, row.group.total).0;
            let omitted = keep_heaviest(&mut rows, most, |row| (weight(row), ""));
            let summary = Summary::new(&selection);
            let ranking = Ranking { summary, rows, omitted, further: &further, options: self };
            ranking.write(self.list.settings(), out, cx)
        })
    }
}

impl Top {
    fn warn_of_whole_functions(&self, selection: &Selection, cx: &mut Context) {
        let frames = &selection.weighted.profile.frames;
        let unknown = match self.by {
            Grouping::Line
                if frames.ids().all(|it| selection.functions().line_of(it).is_none()) =>
            {
                "lines"
            }
            Grouping::Address if frames.iter().all(|frame| frame.address.is_none()) => "addresses",
            _ => return,
        };
        cx.warn(format!(
            "the profile does not say which {unknown} ran, so each row is a whole function"
        ));
    }
}

impl Ranking<'_> {
    /// A further weight is shown in these ways.
    fn table(&self, ways: &[Column], has_parts: bool) -> Table {
        let further = || self.further.iter().flat_map(|it| ways.iter().map(move |&way| (it, way)));
        let has_address = has_parts && matches!(self.options.by, Grouping::Address);
        let has_calls = self.rows.iter().any(|row| row.group.calls.is_some());
        let row = |Ranked { group, also }: &Ranked| {
            let mut cells = [group.own, group.total].map(|it| self.summary.cells(it)).concat();
            cells.extend(has_calls.then(|| Cell::maybe_count(group.calls)));
            cells.extend(
                further().map(|(it, way)| it.cell(way.of(also[it.name].own, also[it.name].total))),
            );
            cells.extend(group.parts.keys.cells().into_iter().filter(|_| has_parts));
            cells.extend(
                has_address.then(|| group.parts.address.clone().map_or(Cell::Blank, Cell::Text)),
            );
            Row { cells, label: Line::of_name(&*group.name) }
        };
        let headings = Vec::from_iter(
            further().map(|(it, way)| format!("{} {}", way.of("self", "total"), it.name)),
        );
        let mut columns = vec!["self %", "self", "total %", "total"];
        columns.extend(has_calls.then_some("calls"));
        columns.extend(headings.iter().map(String::as_str));
        columns.extend(Keys::COLUMNS.into_iter().filter(|_| has_parts));
        columns.extend(has_address.then_some("address").into_iter().chain(["name"]));
        let title = format!(
            "by {} weight (% of {})",
            self.options.sort.of("self", "total"),
            self.summary.whole()
        );
        Table::new(Line::new(title), &columns, self.rows.iter().map(row)).omitting(self.omitted)
    }
}

impl Report for Ranking<'_> {
    fn document(&self) -> Document {
        self.summary.document(vec![self.table(&[self.options.sort], false)])
    }

    fn sheet(&self) -> Sheet {
        Sheet::One(self.table(&[Column::Own, Column::Total], true))
    }
}
