//! `profpipe record`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use profpipe_core::pipeline::{Plan, Setup, Stage};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

use crate::chain;
use crate::console::Progress;
use crate::execute::{conclude, execute, run_options};
use crate::flags::ChainArgs;
use crate::interrupt::{self, OnInterrupt};
use crate::names::{DIGEST, RUN_ENDING, VIEWER_FORMAT};
use crate::recorder::{Recorder, Recording};
use crate::server::{Server, ServerArgs};
use crate::status::Status;

#[derive(Args)]
pub struct RecordArgs {
    /// The program and its arguments, which pass through no shell
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,

    /// Write the profile here, in the format that the ending names, instead of serving it
    #[arg(short, long = "output", value_name = "OUTPUT")]
    outputs: Vec<PathBuf>,

    /// Record it so many times, into the folder that -o names: one side of a diff
    #[arg(long, value_name = "N", requires = "outputs", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,

    /// The program to record with
    #[arg(long, value_enum, default_value_t = Recorder::Samply)]
    recorder: Recorder,

    /// Samples a second
    #[arg(long, value_name = "HZ", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,

    #[command(flatten)]
    server: ServerArgs,

    #[command(flatten)]
    chain: ChainArgs,
}

pub fn run(args: &RecordArgs, setup: &Setup) -> Result<Status> {
    if args.outputs.iter().any(|path| path == Path::new("-")) {
        return Err(Error::usage(
            "standard output is for the command and the digest; name a file with -o",
        ));
    }
    if let Some(runs) = args.runs {
        return record_runs(runs, args, setup);
    }
    let serves = args.outputs.is_empty();
    let mut outputs = vec![Stage::new(Some(DIGEST), None)];
    outputs.extend(args.outputs.iter().map(|path| Stage::new(None, Some(path.clone()))));
    outputs.extend(serves.then(|| Stage::new(Some(VIEWER_FORMAT), None)));
    record(outputs, args, setup)
}

fn record_runs(runs: u32, args: &RecordArgs, setup: &Setup) -> Result<Status> {
    let [folder] = &args.outputs[..] else {
        return Err(Error::usage("--runs takes one folder, named with -o"));
    };
    if args.chain.shared.print_pipeline {
        return record(vec![Stage::new(None, Some(run_file(folder, 1, runs)))], args, setup);
    }
    if setup.holds_profiles(folder, args.chain.shared.max_input_size) {
        let cause = "it holds profiles already, which a diff would take for runs of this build; empty it or name another";
        return Err(Error::usage(cause).at(folder.display()));
    }
    std::fs::create_dir_all(folder).map_err(|error| Error::new(error).at(folder.display()))?;
    for run in 1..=runs {
        let output = Stage::new(None, Some(run_file(folder, run, runs)));
        record(vec![output], args, setup)
            .map_err(|error| error.at(format!("run {run} of {runs}")))?;
    }
    Ok(Status::Done)
}

fn run_file(folder: &Path, run: u32, runs: u32) -> PathBuf {
    folder.join(format!("run-{run:00$}{RUN_ENDING}", runs.to_string().len()))
}

fn record(outputs: Vec<Stage>, args: &RecordArgs, setup: &Setup) -> Result<Status> {
    let (shared, serves) = (&args.chain.shared, args.outputs.is_empty());
    let mut recording = Recording::prepare(args.recorder, Path::new(&args.command[0]))?;
    let input = Stage::new(Some(args.recorder.format()), Some(recording.path()));
    let pipeline = chain::build(vec![input], outputs, &args.chain, setup)?;
    if shared.print_pipeline {
        return execute(&pipeline, shared, setup);
    }

    // Whatever can be found wrong now is not found after a long recording.
    let mut plan = Plan::new(setup, &pipeline)?;
    plan.output_files()?;
    let server = serves.then(|| Server::bind(&args.server)).transpose()?;
    if serves {
        plan.capture_last_output();
    }

    let mut cx = Context::default();
    interrupt::set(OnInterrupt::CarryOn);
    if let Some(failure) = recording.record(&args.command, args.rate)? {
        // A run that ended early would pass for a fast one.
        if args.runs.is_some() {
            recording.discard();
            return Err(Error::new(failure));
        }
        cx.warn(failure);
    }
    let readable = recording.make_readable();
    interrupt::set(OnInterrupt::Abort);
    let options = run_options(shared, Arc::new(Progress::new(shared)));
    let outcome = readable.and_then(|()| plan.run(&options, &mut cx));
    let kept = |error| {
        Error::new(format!("{error}\nthe recording is kept: {}", recording.original().display()))
    };
    let (status, profile) = conclude(outcome, &cx, shared).map_err(kept)?;
    recording.discard();
    server.map_or(Ok(status), |server| server.serve(profile, shared.quiet))
}
