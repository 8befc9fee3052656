//! `profpipe diff`.

use std::path::PathBuf;

use clap::Args;
use profpipe_core::Result;
use profpipe_core::model::Side;
use profpipe_core::pipeline::{Setup, Stage};

use super::report::{Flag, ReportArgs};
use crate::names::{DIFF, report};
use crate::status::Status;

#[derive(Args)]
pub struct DiffArgs {
    /// A profile in any format, a folder of runs or of such folders, or a quoted glob
    base: PathBuf,

    /// Likewise, after the change
    new: PathBuf,

    /// End with status 3 if the busy total, the elapsed time or a watched pattern grew by more than this, and by more than noise
    #[arg(long, value_name = "PERCENT")]
    fail_slower: Option<String>,

    /// End with status 3 if a function's self share grows by more than this
    #[arg(long, value_name = "POINTS")]
    fail_above: Option<String>,

    /// Compare the weight under the functions that match
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    watch: Vec<String>,

    /// Compare rates, for recordings of different lengths
    #[arg(long)]
    per_second: bool,

    /// The most rows in a list, or 0 for all [default: 20]
    #[arg(short = 'n', long, value_name = "ROWS")]
    rows: Option<u32>,

    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: DiffArgs, setup: &Setup) -> Result<Status> {
    let rows = args.rows.map(|rows| if rows == 0 { u32::MAX } else { rows });
    let flags = [
        Flag::value("--rows", report::MAX_CHANGES, rows),
        Flag::value("--fail-slower", report::FAIL_SLOWER, args.fail_slower),
        Flag::value("--fail-above", report::FAIL_ABOVE, args.fail_above),
        Flag::list("--watch", report::WATCH, &args.watch),
        Flag::switch("--per-second", report::PER_SECOND, args.per_second),
    ];
    args.report.run(DIFF, sided(args.report.inputs(&[args.base, args.new])), flags, setup)
}

/// Two inputs are the two sides, however many files each stands for.
pub(super) fn sided(mut inputs: Vec<Stage>) -> Vec<Stage> {
    if let [base, new] = &mut inputs[..] {
        (base.side, new.side) = (Some(Side::Base), Some(Side::New));
    }
    inputs
}
