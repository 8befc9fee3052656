//! `profpipe digest`.

use std::path::{Path, PathBuf};

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::{Origin, Setup, Stage};
use profpipe_core::plugin::Kind;

use crate::args::ChainArgs;
use crate::chain;
use crate::execute::{Status, execute};
use crate::names::{DIFF, DIGEST, INPUT_ENDINGS, report};

#[derive(Args)]
pub struct DigestArgs {
    /// Profiles in any format; `-` is standard input. After the first, what is no file and has no
    /// profile's ending is a pattern to watch
    #[arg(required = true, value_name = "INPUT")]
    arguments: Vec<PathBuf>,

    /// The thread with this in its name, id or first functions, or `all`
    #[arg(long, value_name = "T")]
    thread: Option<String>,

    /// Show the weight under the functions that match
    #[arg(long, value_name = "REGEX")]
    watch: Vec<String>,

    /// List the threads, busiest first
    #[arg(long, conflicts_with_all = ["diff", "thread", "watch"])]
    list_threads: bool,

    /// Compare two profiles
    #[arg(long)]
    diff: bool,

    /// End with status 3 if a function's self share grows by more than this
    #[arg(long, value_name = "POINTS", requires = "diff")]
    fail_above: Option<String>,

    /// Write JSON, one object a line
    #[arg(long)]
    json: bool,

    /// Write here instead of to standard output
    #[arg(short, long, value_name = "OUTPUT")]
    output: Option<PathBuf>,

    /// Read this format, instead of detecting it
    #[arg(long, value_name = "NAME")]
    from: Option<String>,

    #[command(flatten)]
    chain: ChainArgs,
}

pub fn run(mut args: DigestArgs, setup: &Setup) -> Result<Status> {
    let mut inputs = Vec::new();
    for argument in args.arguments {
        match argument.to_str() {
            Some(pattern) if !inputs.is_empty() && !is_input(pattern, setup) => {
                args.watch.push(pattern.into());
            }
            _ => inputs.push(argument),
        }
    }
    let exporter = if args.diff { DIFF } else { DIGEST };
    // To its user a diff is a digest too, so `--set digest.style=...` must reach it.
    for setting in &mut args.chain.shared.settings {
        if let Some((DIGEST, rest)) = setting.split_once('.') {
            *setting = format!("{exporter}.{rest}");
        }
    }
    let mut pipeline = chain::build(
        chain::inputs(&inputs, args.from.as_deref()),
        vec![Stage::new(Some(exporter), args.output)],
        &args.chain,
        setup,
    )?;
    for (flag, key, value) in [
        ("--thread", report::THREAD, args.thread.as_deref()),
        ("--list-threads", report::LIST_THREADS, args.list_threads.then_some("true")),
        ("--fail-above", report::FAIL_ABOVE, args.fail_above.as_deref()),
        ("--json", report::STYLE, args.json.then_some(report::JSON_STYLE)),
    ] {
        if let Some(value) = value {
            setup.set(&mut pipeline, exporter, key, value, &Origin::flag(flag))?;
        }
    }
    if !args.watch.is_empty() {
        let origin = Origin::flag("--watch");
        setup.extend(&mut pipeline, exporter, report::WATCH, &args.watch, &origin)?;
    }
    execute(&pipeline, &args.chain.shared, setup)
}

/// A mistyped file name must be an error, and not a pattern that matches nothing.
fn is_input(argument: &str, setup: &Setup) -> bool {
    let written = setup.registry.of_kind(Kind::Exporter).flat_map(|plugin| plugin.endings());
    argument == "-"
        || Path::new(argument).metadata().is_ok_and(|file| !file.is_dir())
        || written.chain(&INPUT_ENDINGS).any(|ending| argument.ends_with(ending))
}
