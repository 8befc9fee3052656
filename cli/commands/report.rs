//! The flags that all reports take, and how they become a pipeline.

use std::path::PathBuf;

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::{Origin, Setup, Stage};

use crate::chain;
use crate::execute::execute;
use crate::flags::ChainArgs;
use crate::names::report;
use crate::status::Status;

#[derive(Args)]
pub struct ReportArgs {
    /// The thread with this in its name, id or first functions, or `all`
    #[arg(long, value_name = "T")]
    thread: Option<String>,

    /// Keep overloads and template instances apart
    #[arg(long)]
    full_names: bool,

    /// Write JSON, one object a line
    #[arg(long)]
    json: bool,

    /// Write Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,

    /// Write the tables as CSV
    #[arg(long, conflicts_with_all = ["json", "markdown"])]
    csv: bool,

    /// Write here instead of to standard output; `.md`, `.json`, `.csv` and `.html` choose the style
    #[arg(short, long, value_name = "OUTPUT")]
    output: Option<PathBuf>,

    /// Read this format, instead of detecting it
    #[arg(long, value_name = "NAME")]
    from: Option<String>,

    #[command(flatten)]
    pub chain: ChainArgs,
}

/// A flag that stands for an option of the report.
pub struct Flag {
    name: &'static str,
    option: &'static str,
    values: Vec<String>,
    is_list: bool,
}

impl Flag {
    pub fn value(name: &'static str, option: &'static str, value: Option<impl ToString>) -> Self {
        Self {
            name,
            option,
            values: value.iter().map(ToString::to_string).collect(),
            is_list: false,
        }
    }

    pub fn switch(name: &'static str, option: &'static str, is_on: bool) -> Self {
        Self::value(name, option, is_on.then_some(true))
    }

    pub fn list(name: &'static str, option: &'static str, items: &[String]) -> Self {
        Self { name, option, values: items.into(), is_list: true }
    }
}

impl ReportArgs {
    pub fn inputs(&self, paths: &[PathBuf]) -> Vec<Stage> {
        chain::inputs(paths, self.from.as_deref())
    }

    pub fn run(
        &self,
        exporter: &str,
        inputs: Vec<Stage>,
        flags: impl IntoIterator<Item = Flag>,
        setup: &Setup,
    ) -> Result<Status> {
        let output = Stage::new(Some(exporter), self.output.clone());
        let mut pipeline = chain::build(inputs, vec![output], &self.chain, setup)?;
        let shared = [
            Flag::value("--thread", report::THREAD, self.thread.as_ref()),
            Flag::switch("--full-names", report::FULL_NAMES, self.full_names),
            Flag::value("--csv", report::STYLE, self.csv.then_some(report::CSV_STYLE)),
            Flag::value("--json", report::STYLE, self.json.then_some(report::JSON_STYLE)),
            Flag::value(
                "--markdown",
                report::STYLE,
                self.markdown.then_some(report::MARKDOWN_STYLE),
            ),
        ];
        for Flag { name, option, values, is_list } in shared.into_iter().chain(flags) {
            let origin = Origin::flag(name);
            match &values[..] {
                [] => {}
                [value] if !is_list => {
                    setup.set(&mut pipeline, exporter, option, value, &origin)?
                }
                items => setup.extend(&mut pipeline, exporter, option, items, &origin)?,
            }
        }
        chain::sum_if_enough(&mut pipeline, setup)?;
        execute(&pipeline, &self.chain.shared, setup)
    }
}
