//! `profpipe record`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use profpipe_core::pipeline::{Pipeline, Plan, Setup, Stage};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

use crate::chain;
use crate::console;
use crate::execute::{conclude, execute, run_options};
use crate::flags::ChainArgs;
use crate::interrupt::{self, OnInterrupt};
use crate::names::{DIGEST, MERGE, RUN_ENDING, VIEWER_FORMAT};
use crate::recorders::{Invocation, Recorder, Recording, Sampling};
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

    /// The program to record with [default: the runtime's own for Node, Java and Python; else samply where it works, else perf]
    #[arg(long, value_enum)]
    recorder: Option<Recorder>,

    /// How perf finds callers, as for `perf record`: fp, lbr or dwarf,BYTES [default: dwarf,65528]
    #[arg(long, value_name = "MODE")]
    call_graph: Option<String>,

    /// Samples a second [default: 1000; 100 with JFR and py-spy]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(1..))]
    rate: Option<u32>,

    /// Also record where threads wait; for native code, with perf
    #[arg(long)]
    off_cpu: bool,

    /// Pass this word on to the recorder; may be repeated
    #[arg(long = "recorder-flag", value_name = "WORD", allow_hyphen_values = true)]
    recorder_flags: Vec<OsString>,

    /// Keep the recorder's own file here; several go into a folder of this name
    #[arg(long, value_name = "PATH", conflicts_with = "runs")]
    keep_raw: Option<PathBuf>,

    #[command(flatten)]
    server: ServerArgs,

    #[command(flatten)]
    chain: ChainArgs,
}

impl RecordArgs {
    fn sampling(&self) -> Sampling<'_> {
        let call_graph = self.call_graph.as_deref();
        Sampling { rate: self.rate, call_graph, off_cpu: self.off_cpu, flags: &self.recorder_flags }
    }
}

pub fn run(args: &RecordArgs, setup: &Setup) -> Result<Status> {
    if args.outputs.iter().any(|path| path == Path::new("-")) {
        return Err(Error::usage(
            "standard output is for the command and the digest; name a file with -o",
        ));
    }
    if let Some(place) = &args.keep_raw {
        check_place_of_raw(place, &args.outputs).map_err(|error| error.at(place.display()))?;
    }
    let recorder = recorder(args)?;
    if let Some(runs) = args.runs {
        return record_runs(runs, recorder, args, setup);
    }
    let serves = args.outputs.is_empty();
    let mut outputs = vec![Stage::new(Some(DIGEST), None)];
    outputs.extend(args.outputs.iter().map(|path| Stage::new(None, Some(path.clone()))));
    outputs.extend(serves.then(|| Stage::new(Some(VIEWER_FORMAT), None)));
    record(&outputs, recorder, args, setup)
}

fn check_place_of_raw(place: &Path, outputs: &[PathBuf]) -> Result<()> {
    let whole = std::path::absolute(place)?;
    if outputs.iter().any(|output| std::path::absolute(output).is_ok_and(|it| it == whole)) {
        return Err(Error::usage("--keep-raw and -o name the same file"));
    }
    if !whole.parent().is_some_and(Path::is_dir) {
        return Err(Error::new("the folder for --keep-raw does not exist"));
    }
    Ok(())
}

fn recorder(args: &RecordArgs) -> Result<Recorder> {
    match (args.recorder, &args.call_graph) {
        (Some(Recorder::Samply), None) if args.off_cpu => {
            Err(Error::usage("--off-cpu needs perf for native code"))
        }
        (Some(Recorder::Perf) | None, Some(_)) => Ok(Recorder::Perf),
        (Some(other), Some(_)) => Err(Error::usage(format!(
            "--call-graph is for perf; {} always unwinds the stack",
            other.name()
        ))),
        (Some(recorder), None) => Ok(recorder),
        (None, None) => {
            let (recorder, reason) =
                Recorder::choose(&Invocation::new(&args.command), args.sampling())?;
            if !args.chain.shared.quiet && !args.chain.shared.print_pipeline {
                console::say(&format!("recording with {}{reason}", recorder.name()));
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
        return record(&[Stage::new(None, Some(run_file(folder, 1, runs)))], recorder, args, setup);
    }
    if setup.holds_profiles(folder, args.chain.shared.max_input_size) {
        let cause = "it holds profiles already, which a diff would take for runs of this build; empty it or name another";
        return Err(Error::usage(cause).at(folder.display()));
    }
    std::fs::create_dir_all(folder).map_err(|error| Error::new(error).at(folder.display()))?;
    for run in 1..=runs {
        let output = Stage::new(None, Some(run_file(folder, run, runs)));
        record(&[output], recorder, args, setup)
            .map_err(|error| error.at(format!("run {run} of {runs}")))?;
    }
    Ok(Status::Done)
}

fn run_file(folder: &Path, run: u32, runs: u32) -> PathBuf {
    folder.join(format!("run-{run:00$}{RUN_ENDING}", runs.to_string().len()))
}

fn record(
    outputs: &[Stage],
    recorder: Recorder,
    args: &RecordArgs,
    setup: &Setup,
) -> Result<Status> {
    let (shared, serves) = (&args.chain.shared, args.outputs.is_empty());
    let mut recording = Recording::prepare(recorder)?;
    let build = |path: PathBuf, merges: bool| -> Result<Pipeline> {
        let mut input = Stage::new(Some(recorder.format()), Some(path));
        input.transforms.extend(merges.then(|| Stage::new(Some(MERGE), None)));
        chain::build(vec![input], outputs.to_vec(), &args.chain, setup)
    };
    let planned = build(recording.path().join(recorder.format()), false)?;
    if shared.print_pipeline {
        return execute(&planned, shared, setup);
    }

    // Whatever can be found wrong now is not found after a long recording.
    Plan::new(setup, &planned)?.output_files()?;
    let server = serves.then(|| Server::bind(&args.server)).transpose()?;
    let (invocation, mut cx) = (Invocation::new(&args.command), Context::default());
    if let Some(limit) = recorder.check(&invocation, args.sampling())? {
        if shared.strict {
            return Err(Error::new(limit));
        }
        if !shared.quiet {
            console::say(&format!("warning: {limit}"));
        }
    }

    interrupt::set(OnInterrupt::CarryOn);
    let run = recording.record(&invocation, args.sampling(), shared.quiet)?;
    if let Some(complaint) = &run.complaint {
        // A run that ended early would pass for a fast one.
        if args.runs.is_some() {
            recording.discard();
            return Err(Error::new(complaint));
        }
        cx.warn(complaint.clone());
    }
    interrupt::set(OnInterrupt::Abort);
    let kept = |error: Error| {
        let (message, details) = error.lines();
        let kept = format!("the recording is kept: {}", recording.path().display());
        Error::new(message).followed_by(details).followed_by([kept])
    };
    if let Some(place) = &args.keep_raw {
        recording.keep(place).map_err(|error| kept(Error::new(error).at(place.display())))?;
    }
    let pipeline = build(recording.path(), recording.files().len() > 1).map_err(kept)?;
    let mut plan = Plan::new(setup, &pipeline).map_err(kept)?;
    if serves {
        plan.capture_last_output();
    }
    plan.call_input(run.program.clone());
    plan.amend_input(move |profile| run.apply_to(profile));
    let mut options = run_options(shared);
    // Copies of the stack make perf's file large, but take no memory.
    if recorder == Recorder::Perf {
        options.max_input_bytes = options.max_input_bytes.max(recording.path().metadata()?.len());
    }
    let outcome = plan.run(&options, &mut cx);
    let (status, profile) = conclude(outcome, &cx, shared).map_err(kept)?;
    recording.discard();
    server.map_or(Ok(status), |server| server.serve(profile, shared.quiet))
}
