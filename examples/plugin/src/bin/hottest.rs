//! profpipe, with a transform that cuts deep stacks and a report of the hottest functions.

use std::io::Write;

use profpipe::model::{Profile, Stack};
use profpipe::plugin::{Context, Exporter, Plugin, Transform};
use profpipe::report::{Amount, Document, Line, ListSettings, Report, Row, Summary, Table};
use profpipe::{Result, options, register};

options! {
    struct Shallow {
        /// How many frames to keep of each stack
        #[main]
        depth: usize = "2",
    }
}

impl Transform for Shallow {
    fn apply(&self, profile: &mut Profile, _: &mut Context) -> Result<()> {
        // By new stack.
        let mut depths: Vec<usize> = Vec::new();
        profile.rebuild_stacks(|stacks, parent, frame| {
            let above = parent.map_or(0, |parent| depths[parent.index()]);
            if above == self.depth {
                return parent;
            }
            depths.push(above + 1);
            Some(stacks.push(Stack::new(parent, frame)))
        });
        profile.drop_unused();
        Ok(())
    }
}

register! {
    Plugin::transform::<Shallow>("shallow", "Keep only the outermost frames")
        .with_options(Shallow::OPTIONS)
        .changes_stacks()
}

options! {
    struct Hottest {
        ..list: ListSettings,
    }
}

#[derive(serde::Serialize)]
struct Findings<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    functions: Vec<(&'a str, Amount)>,
}

impl Exporter for Hottest {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let selection = self.list.select(&profiles[0], cx)?;
        let mut functions = Vec::new();
        for (id, weight) in (0..).zip(selection.self_weights()) {
            if weight != 0.0 {
                functions.push((selection.functions().name(id), Amount(weight)));
            }
        }
        let most = self.list.most_rows(3, cx);
        profpipe::report::keep_heaviest(&mut functions, most, |&(name, weight)| (weight.0, name));
        let findings = Findings { summary: Summary::new(&selection), functions };
        findings.write(self.list.settings(), out, cx)
    }
}

impl Report for Findings<'_> {
    fn document(&self) -> Document {
        let rows = self.functions.iter().map(|&(name, weight)| Row {
            cells: self.summary.cells(weight),
            label: Line::of_name(name),
        });
        let table = Table::new(Line::new("hottest"), &["share", "self", "function"], rows);
        self.summary.document(vec![table])
    }
}

register! {
    Plugin::exporter::<Hottest>("hottest", "The functions with the most self weight", &[])
        .with_options(Hottest::OPTIONS)
        .report()
}

fn main() -> std::process::ExitCode {
    profpipe::main()
}
