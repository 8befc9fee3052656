//! Some functions up close: who calls them, what they call, and on which lines.

mod folders;
mod instructions;
mod neighbours;
mod sources;

use std::io::Write;
use std::path::PathBuf;

use profpipe_core::Result;
use profpipe_core::analysis::{NamePattern, Selection, tail};
use profpipe_core::model::{Profile, StackId};
use profpipe_core::plugin::{Context, Exporter, Plugin};
use profpipe_core::report::{
    Cell, Document, Line, ListSettings, Report, Row, Sheet, Summary, Table,
};
use rustc_hash::FxHashSet;
use serde::Serialize;

use self::instructions::AddressWeights;
use self::neighbours::{Edge, HotLine, Peeked};

const FUNCTIONS_ON_SCREEN: usize = 5;
const ROWS_ON_SCREEN: usize = 10;
const INSTRUCTIONS_ON_SCREEN: usize = 100;

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Peek>("peek", "The callers, callees and hot lines of some functions", &[])
        .with_options(Peek::OPTIONS)
        .takes_call_graphs()
        .report()
}

profpipe_core::options! {
    struct Peek {
        /// The functions to show
        pattern: NamePattern = ".",
        /// Look for source files in these folders first, and show them whatever their ending or age
        source_dirs: Vec<PathBuf> = "[]",
        /// Also show their machine code, from the binary that was recorded
        asm: bool = "false",
        /// Further folders in which to look for that binary
        binary_dirs: Vec<PathBuf> = "[]",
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
    fn reads_only_stacks(&self) -> bool {
        self.list.settings().is_of_all_threads()
    }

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
            if self.asm {
                self.add_instructions(&mut functions, &selection, cx);
            }
            sources::add_text(functions.iter_mut().flat_map(source_lines), &selection, &self.source_dirs, cx);
            let (summary, pattern) = (Summary::new(&selection), self.pattern.as_str());
            FunctionDetails { summary, functions, omitted, pattern }.write(self.list.settings(), out, cx)
        })
    }
}

impl Peek {
    fn add_instructions(&self, functions: &mut [Peeked], selection: &Selection, cx: &mut Context) {
        let (weights, most) =
            (AddressWeights::new(selection), self.list.most_rows(INSTRUCTIONS_ON_SCREEN, cx));
        for it in functions {
            match weights.instructions(it.function, selection, &self.binary_dirs) {
                Ok(all) => it.instructions = all,
                Err(cause) => {
                    cx.warn(format!("no instructions of `{}` are shown: {cause}", it.name))
                }
            }
            it.omitted_instructions = instructions::keep_hottest(&mut it.instructions, most);
        }
    }
}

/// For each of `count` groups: the self weight and the total. `groups` are by frame.
fn weigh_groups(selection: &Selection, groups: &[Option<u32>], count: usize) -> Vec<[f64; 2]> {
    let stacks = &selection.weighted.profile.stacks;
    let of_leaf = |stack: StackId| groups[stacks.get(stack).frame.index()];
    let group_or_rest = |stack: Option<StackId>| stack.and_then(of_leaf).unwrap_or(count as u32);
    let own = selection.tree().self_weights(count + 1, group_or_rest);
    let totals = selection.graph().totals(count, |frame| groups[frame.index()]);
    own.into_iter().zip(totals).map(Into::into).collect()
}

fn source_label(file: &str, line: u32, text: Option<&str>) -> Line {
    let place = Line::of_name(format!("{}:{line}", tail(file, 1)));
    match text {
        None | Some("") => place,
        Some(text) => place.text("  ").name(text),
    }
}

fn source_lines<'a>(function: &'a mut Peeked) -> Vec<sources::Wanted<'a>> {
    let hot = function.lines.iter_mut().filter_map(|it| Some((it.file?, it.line, &mut it.source)));
    let code = function.instructions.iter_mut();
    hot.chain(code.filter_map(|it| Some((it.file.as_deref()?, it.line?, &mut it.source)))).collect()
}

impl FunctionDetails<'_> {
    /// With `names_function`, each title stands without the tables before it.
    fn tables(&self, names_function: bool) -> Vec<Table> {
        let (summary, mut tables) = (&self.summary, Vec::new());
        let both = |own, total| [own, total].map(|weight| summary.cells(weight)).concat();
        for it in &self.functions {
            let with_calls = |mut cells: Vec<Cell>, calls| {
                cells.extend(it.calls.map(|_| Cell::maybe_count(calls)));
                cells
            };
            let columns = |first: &[&'static str], label| {
                Vec::from_iter(
                    first.iter().copied().chain(it.calls.map(|_| "calls")).chain([label]),
                )
            };
            let row = Row {
                cells: with_calls(both(it.own, it.total), it.calls),
                label: Line::of_name(it.name),
            };
            let title = Line::of_name(it.name).text(format!(" (% of {})", summary.whole()));
            tables.push(Table::new(
                title,
                &columns(&["self %", "self", "total %", "total"], "function"),
                [row],
            ));
            let edge = |edge: &Edge| Row {
                cells: with_calls(summary.cells(edge.weight), edge.calls),
                label: Line::of_name(edge.name),
            };
            let line = |hot: &HotLine| Row {
                cells: both(hot.own, hot.total),
                label: source_label(hot.file.unwrap_or(""), hot.line, hot.source.as_deref()),
            };
            let title = |list: &str| match names_function {
                true => Line::new(format!("{list} of ")).name(it.name),
                false => Line::new(format!("its {list}")),
            };
            let lines = &["self %", "self", "total %", "total", "line"];
            let lists = [
                Table::new(
                    title("callers"),
                    &columns(&["share", "weight"], "caller"),
                    it.callers.iter().map(edge),
                ),
                Table::new(
                    title("callees"),
                    &columns(&["share", "weight"], "callee"),
                    it.callees.iter().map(edge),
                ),
                Table::new(title("hot lines"), lines, it.lines.iter().map(line)),
            ];
            let lists =
                lists.into_iter().zip(it.omitted).map(|(list, omitted)| list.omitting(omitted));
            tables.extend(lists.filter(|list| !list.rows.is_empty()));
            let mut code = instructions::tables(&it.instructions, summary);
            let last = code.pop().map(|last| last.omitting(it.omitted_instructions));
            tables.extend(code.into_iter().chain(last));
        }
        tables
    }
}

impl Report for FunctionDetails<'_> {
    fn sheet(&self) -> Sheet {
        Sheet::Several(self.tables(true))
    }

    fn document(&self) -> Document {
        let mut page = self.summary.document(self.tables(false));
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
