//! `profpipe record`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use profpipe_core::pipeline::{Plan, Setup, Stage};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

use crate::chain;
use crate::console::{self, Progress};
use crate::execute::{conclude, execute, run_options};
use crate::flags::ChainArgs;
use crate::interrupt::{self, OnInterrupt};
use crate::names::{DIGEST, RUN_ENDING, VIEWER_FORMAT};
use crate::recorder::{Recorder, Recording, Sampling};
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

    /// The program to record with [default: samply where it works, else perf]
    #[arg(long, value_enum)]
    recorder: Option<Recorder>,

    /// How perf finds callers, as for `perf record`: fp, lbr or dwarf,BYTES [default: dwarf,65528]
    #[arg(long, value_name = "MODE")]
    call_graph: Option<String>,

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
    let recorder = recorder(args)?;
    if let Some(runs) = args.runs {
        return record_runs(runs, recorder, args, setup);
    }
    let serves = args.outputs.is_empty();
    let mut outputs = vec![Stage::new(Some(DIGEST), None)];
    outputs.extend(args.outputs.iter().map(|path| Stage::new(None, Some(path.clone()))));
    outputs.extend(serves.then(|| Stage::new(Some(VIEWER_FORMAT), None)));
    record(outputs, recorder, args, setup)
}

fn recorder(args: &RecordArgs) -> Result<Recorder> {
    match (args.recorder, &args.call_graph) {
        (Some(Recorder::Samply), Some(_)) => {
            Err(Error::usage("--call-graph is for perf; samply always unwinds the stack"))
        }
        (Some(recorder), _) => Ok(recorder),
        (None, Some(_)) => Ok(Recorder::Perf),
        (None, None) => {
            let (recorder, reason) = Recorder::choose()?;
            if !args.chain.shared.quiet && !args.chain.shared.print_pipeline {
                console::say(&format!("recording with {}{reason}", recorder.program()));
            }
            Ok(recorder)
        }
    }
}

fn record_runs(runs: u32, recorder: Recorder, args: &RecordArgs, setup: &Setup) -> Result<Status> {
    let [folder] = &args.outputs[..] else {
        return Err(Error::usage("--runs takes one folder, named with -o"));
    };
    if args.chain.shared.print_pipeline {
        return record(
            vec![Stage::new(None, Some(run_file(folder, 1, runs)))],
            recorder,
            args,
            setup,
        );
    }
    if setup.holds_profiles(folder, args.chain.shared.max_input_size) {
        let cause = "it holds profiles already, which a diff would take for runs of this build; empty it or name another";
        return Err(Error::usage(cause).at(folder.display()));
    }
    std::fs::create_dir_all(folder).map_err(|error| Error::new(error).at(folder.display()))?;
    for run in 1..=runs {
        let output = Stage::new(None, Some(run_file(folder, run, runs)));
        record(vec![output], recorder, args, setup)
            .map_err(|error| error.at(format!("run {run} of {runs}")))?;
    }
    Ok(Status::Done)
}

fn run_file(folder: &Path, run: u32, runs: u32) -> PathBuf {
    folder.join(format!("run-{run:00$}{RUN_ENDING}", runs.to_string().len()))
}

fn record(
    outputs: Vec<Stage>,
    recorder: Recorder,
    args: &RecordArgs,
    setup: &Setup,
) -> Result<Status> {
    let (shared, serves) = (&args.chain.shared, args.outputs.is_empty());
    let mut recording = Recording::prepare(recorder)?;
    let input = Stage::new(Some(recorder.format()), Some(recording.path()));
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
    let sampling = Sampling { rate: args.rate, call_graph: args.call_graph.as_deref() };
    let run = recording.record(&args.command, &sampling)?;
    if let Some(complaint) = &run.complaint {
        // A run that ended early would pass for a fast one.
        if args.runs.is_some() {
            recording.discard();
            return Err(Error::new(complaint));
        }
        cx.warn(complaint.clone());
    }
    plan.call_input(run.program.clone());
    plan.amend_input(move |profile| run.apply_to(profile));
    interrupt::set(OnInterrupt::Abort);
    let mut options = run_options(shared, Arc::new(Progress::new(shared)));
    // Copies of the stack make perf's file large, but take no memory.
    if recorder == Recorder::Perf {
        options.max_input_bytes = options.max_input_bytes.max(recording.path().metadata()?.len());
    }
    let outcome = plan.run(&options, &mut cx);
    let kept = |error: Error| {
        let (message, details) = error.lines();
        let kept = format!("the recording is kept: {}", recording.path().display());
        Error::new(message).followed_by(details).followed_by([kept])
    };
    let (status, profile) = conclude(outcome, &cx, shared).map_err(kept)?;
    recording.discard();
    server.map_or(Ok(status), |server| server.serve(profile, shared.quiet))
}
