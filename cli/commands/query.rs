//! `profpipe top`, `tree`, `peek`, `info`, `markers` and `counters`.

use std::path::PathBuf;

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::Setup;

use super::report::{Flag, ReportArgs};
use crate::names::{COUNTERS, INFO, MARKERS, PEEK, TOP, TREE, report};
use crate::status::Status;

#[derive(Args)]
pub struct Inputs {
    /// Profiles in any format, or folders of them, which are merged; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct ListArgs {
    /// The most rows in a list, or 0 for all [default: a screenful, and all in JSON and CSV]
    #[arg(short = 'n', long, value_name = "ROWS")]
    rows: Option<u32>,

    #[command(flatten)]
    report: ReportArgs,
}

#[derive(Args)]
pub struct QueryArgs {
    /// Count idle samples too
    #[arg(long)]
    idle: bool,

    #[command(flatten)]
    list: ListArgs,
}

#[derive(Args)]
pub struct TopArgs {
    #[command(flatten)]
    inputs: Inputs,

    /// function, line, address, file, library, thread, process, category or label:KEY [default: function]
    #[arg(long, value_name = "WHAT")]
    by: Option<String>,

    /// self or total [default: self]
    #[arg(long, value_name = "COLUMN")]
    sort: Option<String>,

    /// Add a column of another weight, or with A/B of the ratio of two
    #[arg(long, value_name = "WEIGHT")]
    also: Vec<String>,

    #[command(flatten)]
    query: QueryArgs,
}

#[derive(Args)]
pub struct TreeArgs {
    #[command(flatten)]
    inputs: Inputs,

    /// Start where samples end, and go on to the callers
    #[arg(long)]
    inverted: bool,

    /// Start at the functions that match
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    root: Option<String>,

    /// Leave out calls below this share [default: 1]
    #[arg(long, value_name = "PERCENT")]
    min: Option<String>,

    /// Show at most so many levels
    #[arg(long, value_name = "N")]
    depth: Option<u32>,

    #[command(flatten)]
    query: QueryArgs,
}

#[derive(Args)]
pub struct PeekArgs {
    /// A profile in any format, or a folder of them; `-` is standard input
    input: PathBuf,

    /// A function's name as any report prints it, or a regular expression
    #[arg(allow_hyphen_values = true)]
    pattern: String,

    /// Also look for source files in this folder
    #[arg(long = "source-dir", value_name = "DIR")]
    source_dirs: Vec<String>,

    /// Also show the machine code, with the weight of each instruction
    #[arg(long)]
    asm: bool,

    #[command(flatten)]
    query: QueryArgs,
}

#[derive(Args)]
pub struct InfoArgs {
    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    query: QueryArgs,
}

#[derive(Args)]
pub struct MarkersArgs {
    /// A profile in any format, or a folder of them; `-` is standard input
    input: PathBuf,

    /// Show only the markers that match, and the longest of them with their details
    pattern: Option<String>,

    #[command(flatten)]
    list: ListArgs,
}

#[derive(Args)]
pub struct CountersArgs {
    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    list: ListArgs,
}

impl ListArgs {
    fn run(
        &self,
        exporter: &str,
        paths: &[PathBuf],
        mut flags: Vec<Flag>,
        setup: &Setup,
    ) -> Result<Status> {
        flags.push(Flag::value("-n", report::ROWS, self.rows));
        self.report.run(exporter, self.report.inputs(paths), flags, setup)
    }
}

impl QueryArgs {
    fn run(
        &self,
        exporter: &str,
        paths: &[PathBuf],
        mut flags: Vec<Flag>,
        setup: &Setup,
    ) -> Result<Status> {
        flags.push(Flag::switch("--idle", report::IDLE, self.idle));
        self.list.run(exporter, paths, flags, setup)
    }
}

pub fn top(args: TopArgs, setup: &Setup) -> Result<Status> {
    let flags = vec![
        Flag::value("--by", report::BY, args.by),
        Flag::value("--sort", report::SORT, args.sort),
        Flag::list("--also", report::ALSO, &args.also),
    ];
    args.query.run(TOP, &args.inputs.paths, flags, setup)
}

pub fn tree(args: TreeArgs, setup: &Setup) -> Result<Status> {
    let flags = vec![
        Flag::switch("--inverted", report::INVERTED, args.inverted),
        Flag::value("--root", report::ROOT, args.root),
        Flag::value("--min", report::MIN, args.min),
        Flag::value("--depth", report::DEPTH, args.depth),
    ];
    args.query.run(TREE, &args.inputs.paths, flags, setup)
}

pub fn peek(args: PeekArgs, setup: &Setup) -> Result<Status> {
    let symbol_dirs = &args.query.list.report.chain.shared.symbol_dirs;
    let flags = vec![
        Flag::switch("--asm", report::ASM, args.asm),
        Flag::list("--symbol-dir", report::BINARY_DIRS, if args.asm { symbol_dirs } else { &[] }),
        Flag::value("PATTERN", report::PATTERN, Some(args.pattern)),
        Flag::list("--source-dir", report::SOURCE_DIRS, &args.source_dirs),
    ];
    args.query.run(PEEK, &[args.input], flags, setup)
}

pub fn info(args: &InfoArgs, setup: &Setup) -> Result<Status> {
    args.query.run(INFO, &args.inputs.paths, Vec::new(), setup)
}

pub fn markers(args: MarkersArgs, setup: &Setup) -> Result<Status> {
    let flags = vec![Flag::value("PATTERN", report::PATTERN, args.pattern)];
    args.list.run(MARKERS, &[args.input], flags, setup)
}

pub fn counters(args: &CountersArgs, setup: &Setup) -> Result<Status> {
    args.list.run(COUNTERS, &args.inputs.paths, Vec::new(), setup)
}
