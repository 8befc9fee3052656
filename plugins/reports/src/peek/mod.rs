//! Some functions up close: who calls them, what they call, and on which lines.

mod folders;
mod neighbours;
mod sources;

use std::io::Write;
use std::path::PathBuf;

use profpipe_core::Result;
use profpipe_core::analysis::{NamePattern, tail};
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, Plugin};
use profpipe_core::report::{Document, Line, ListSettings, Report, Row, Summary, Table};
use rustc_hash::FxHashSet;
use serde::Serialize;

use self::neighbours::{Edge, HotLine, Peeked};

const FUNCTIONS_ON_SCREEN: usize = 5;
const ROWS_ON_SCREEN: usize = 10;

profpipe_core::register! {
    Plugin::exporter::<Peek>("peek", "The callers, callees and hot lines of some functions", &[])
        .with_options(Peek::OPTIONS)
        .report()
}

profpipe_core::options! {
    struct Peek {
        /// The functions to show
        pattern: NamePattern = ".",
        /// Look for source files in these folders first, and show them whatever their ending or age
        source_dirs: Vec<PathBuf> = "[]",
        ..list: ListSettings,
    }
}

#[derive(Serialize)]
struct FunctionDetails<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    functions: Vec<Peeked<'a>>,
    omitted: usize,
    #[serde(skip)]
    pattern: &'a str,
}

impl Exporter for Peek {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| {
            let selection = self.list.select(profile, cx)?;
            let matches = selection.matches(&self.pattern);
            let most =
                [FUNCTIONS_ON_SCREEN, ROWS_ON_SCREEN].map(|rows| self.list.most_rows(rows, cx));
            let (mut functions, omitted) =
                neighbours::of_heaviest(&selection, &matches, &self.pattern, most);
            if !matches.any() {
                self.pattern.tell_unmatched(cx)?;
            } else if functions.is_empty() {
                cx.summarize(format!(
                    "`{}` matched no sample that counts; see --idle and --thread",
                    self.pattern.as_str()
                ));
            }
            let shown: FxHashSet<_> = functions.iter().map(|it| it.function).collect();
            let mut frames = selection.functions().by_frame.iter().zip(&matches.by_frame);
            if frames.any(|(function, is_match)| !is_match && shown.contains(function)) {
                cx.summarize("the whole function is shown, with all its lines and overloads; --full-names keeps overloads apart");
            }
            let lines = functions.iter_mut().flat_map(|function| &mut function.lines);
            sources::add_text(lines, &selection, &self.source_dirs, cx);
            let (summary, pattern) = (Summary::new(&selection), self.pattern.as_str());
            FunctionDetails { summary, functions, omitted, pattern }.write(&self.list.settings, out, cx)
        })
    }
}

impl Report for FunctionDetails<'_> {
    fn document(&self) -> Document {
        let (summary, mut tables) = (&self.summary, Vec::new());
        let both = |own, total| [own, total].map(|weight| summary.cells(weight)).concat();
        for it in &self.functions {
            let row = Row { numbers: both(it.own, it.total), label: Line::of_name(it.name) };
            let title = Line::of_name(it.name).text(format!(" (% of {})", summary.whole()));
            tables.push(Table::new(
                title,
                &["self %", "self", "total %", "total", "function"],
                [row],
            ));
            let edge = |edge: &Edge| Row {
                numbers: summary.cells(edge.weight),
                label: Line::of_name(edge.name),
            };
            let line = |hot: &HotLine| {
                let place = format!("{}:{}", hot.file.map_or("", |file| tail(file, 1)), hot.line);
                let text = hot.source.iter().filter(|text| !text.is_empty());
                let label =
                    text.fold(Line::of_name(place), |line, text| line.text("  ").name(text));
                Row { numbers: both(hot.own, hot.total), label }
            };
            let lines = &["self %", "self", "total %", "total", "line"];
            let lists = [
                Table::new(
                    Line::new("its callers"),
                    &["share", "weight", "caller"],
                    it.callers.iter().map(edge),
                ),
                Table::new(
                    Line::new("its callees"),
                    &["share", "weight", "callee"],
                    it.callees.iter().map(edge),
                ),
                Table::new(Line::new("its hot lines"), lines, it.lines.iter().map(line)),
            ];
            let lists =
                lists.into_iter().zip(it.omitted).map(|(list, omitted)| list.omitting(omitted));
            tables.extend(lists.filter(|list| !list.rows.is_empty()));
        }
        let mut page = summary.document(tables);
        let line = |start: String| Line::new(start).name(self.pattern);
        match (self.functions.len(), self.omitted) {
            (0, _) => page.lines.push(line("no sample has a function that matches ".into())),
            (_, 0) => {}
            (shown, more) => page.lines.push(line(format!(
                "the {shown} heaviest of {} functions that match ",
                shown + more
            ))),
        }
        page
    }
}
