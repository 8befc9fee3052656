//! `profpipe digest`.

use std::path::{Path, PathBuf};

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::Setup;

use super::diff::sided;
use super::report::{Flag, ReportArgs};
use crate::flags::ChainArgs;
use crate::names::{DIFF, DIGEST, report};
use crate::status::Status;

#[derive(Args)]
pub struct DigestArgs {
    /// Profiles in any format; `-` is standard input. After the first, what is no file and has no
    /// profile's ending is a pattern to watch
    #[arg(required = true, value_name = "INPUT")]
    arguments: Vec<PathBuf>,

    /// Show the weight under the functions that match
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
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

    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(mut args: DigestArgs, setup: &Setup) -> Result<Status> {
    let mut inputs = Vec::new();
    let limit = args.report.chain.shared.max_input_size;
    for argument in args.arguments {
        let is_side = args.diff && inputs.len() == 1 && setup.holds_runs(&argument, limit);
        match argument.to_str() {
            Some(pattern)
                if !inputs.is_empty()
                    && !is_side
                    && !is_input(pattern, &args.report.chain, setup) =>
            {
                args.watch.push(pattern.into());
            }
            _ => inputs.push(argument),
        }
    }
    let exporter = if args.diff { DIFF } else { DIGEST };
    // To its user a diff is a digest too, so `--set digest.style=...` must reach it.
    for setting in &mut args.report.chain.shared.settings {
        if let Some((DIGEST, rest)) = setting.split_once('.') {
            *setting = format!("{exporter}.{rest}");
        }
    }
    let inputs = args.report.inputs(&inputs);
    let flags = [
        Flag::switch("--list-threads", report::LIST_THREADS, args.list_threads),
        Flag::value("--fail-above", report::FAIL_ABOVE, args.fail_above.as_ref()),
        Flag::list("--watch", report::WATCH, &args.watch),
    ];
    args.report.run(exporter, if args.diff { sided(inputs) } else { inputs }, flags, setup)
}

/// A mistyped file name must be an error, and not a pattern that matches nothing.
fn is_input(argument: &str, chain: &ChainArgs, setup: &Setup) -> bool {
    let path = Path::new(argument);
    argument == "-"
        || path.metadata().is_ok_and(|file| !file.is_dir())
        || profpipe_core::plugin::is_file(path)
        || setup.registry.ends_like_a_file(argument)
        || setup.holds_profiles(path, chain.shared.max_input_size)
}
