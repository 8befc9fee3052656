//! The call tree from its roots down, or from the leaves up.

mod branches;

use std::io::Write;

use profpipe_core::Result;
use profpipe_core::analysis::NamePattern;
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, Plugin};
use profpipe_core::report::{
    Amount, Cell, Document, Keys, Line, ListSettings, Percent, Report, Row, Sheet, Summary, Table,
};
use profpipe_core::wording::count;
use serde::Serialize;

use self::branches::{Branch, Call, KEPT_OF_CHAIN};

const SCREENFUL: usize = 60;

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Tree>("tree", "The call tree, from the callers down or from the callees up", &[])
        .with_options(Tree::OPTIONS)
        .report()
}

profpipe_core::options! {
    struct Tree {
        /// Start where samples end, and go on to the callers
        inverted: bool = "false",
        /// Start at the functions that match
        root: Option<NamePattern>,
        /// Leave out calls below this percentage
        min: Percent = "1",
        /// The most levels to show
        depth: Option<usize>,
        ..list: ListSettings,
    }
}

#[derive(Serialize)]
struct Calls<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    rows: Vec<CallRow<'a>>,
    /// Branches that reach the least share, and found no room.
    omitted: usize,
    #[serde(skip)]
    branches: Vec<Branch>,
    #[serde(skip)]
    options: &'a Tree,
}

#[derive(Serialize)]
struct CallRow<'a> {
    depth: usize,
    name: &'a str,
    #[serde(rename = "self")]
    own: Amount,
    total: Amount,
    #[serde(flatten)]
    keys: Keys<'a>,
}

impl Exporter for Tree {
    fn reads_only_stacks(&self) -> bool {
        self.list.settings().is_of_all_threads()
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| {
            let selection = self.list.select(profile, cx)?;
            let roots = self.root.as_ref().map(|pattern| selection.matches(pattern));
            if let Some(pattern) = &self.root
                && !roots.as_ref().is_some_and(|roots| roots.any())
            {
                pattern.tell_unmatched(cx)?;
            }
            let most = self.list.most_rows(SCREENFUL, cx);
            let shortens = !self.list.settings().is_for_program(cx);
            let (branches, omitted) = branches::heaviest(&selection, roots, self, most, shortens);
            let row = |call: &Call| CallRow {
                depth: call.depth,
                name: selection.functions().name(call.function),
                own: Amount(call.own),
                total: Amount(call.total),
                keys: Keys::of(selection.functions().get(call.function)),
            };
            let rows = branches.iter().flat_map(|branch| &branch.chain).map(row).collect();
            let summary = Summary::new(&selection);
            Calls { summary, rows, omitted, branches, options: self }.write(
                self.list.settings(),
                out,
                cx,
            )
        })
    }
}

impl Report for Calls<'_> {
    fn document(&self) -> Document {
        let (summary, mut rows) = (&self.summary, Vec::new());
        let arrow = if self.options.inverted { "< " } else { "> " };
        for Branch { level, chain } in &self.branches {
            let start = |arrow: &str| Line::new("· ".repeat(*level) + arrow);
            let row = |arrow: &str, call: &Call| {
                let mut cells = summary.cells(Amount(call.total));
                cells.push(if call.own == 0.0 {
                    Cell::Blank
                } else {
                    summary.scale.cell(call.own)
                });
                Row {
                    cells,
                    label: start(arrow).name(summary.selection.functions().name(call.function)),
                }
            };
            // Going down, the last calls say the most; going up, the first.
            let skipped =
                if chain.len() > KEPT_OF_CHAIN { chain.len() + 1 - KEPT_OF_CHAIN } else { 0 };
            let before = if self.options.inverted { chain.len() - skipped } else { 1 };
            let label = start(arrow).text(format!("… {}", count(skipped, "call")));
            rows.push(row("", &chain[0]));
            rows.extend(chain[1..before].iter().map(|call| row(arrow, call)));
            rows.extend((skipped > 0).then(|| Row { cells: vec![Cell::Blank; 3], label }));
            rows.extend(chain[before + skipped..].iter().map(|call| row(arrow, call)));
        }
        let direction = if self.options.inverted { "callers" } else { "callees" };
        let title =
            format!("{direction} with at least {}% of {}", self.options.min.0, summary.whole());
        let table = Table::new(Line::new(title), &["total %", "total", "self", "function"], rows);
        summary.document(vec![table.omitting(self.omitted)])
    }

    fn sheet(&self) -> Sheet {
        let row = |it: &CallRow| {
            let mut cells = [vec![Cell::count(it.depth)], self.summary.cells(it.total)].concat();
            cells.push(self.summary.scale.cell(it.own.0));
            cells.extend(it.keys.cells());
            Row { cells, label: Line::of_name(it.name) }
        };
        let columns =
            [&["depth", "total %", "total", "self"][..], &Keys::COLUMNS, &["name"]].concat();
        Sheet::One(Table::new(Line::default(), &columns, self.rows.iter().map(row)))
    }
}
