//! `profpipe run --each`: one run for each input.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use profpipe_core::pipeline::{Pipeline, Plan, Setup};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};

use crate::console::{self, Progress};
use crate::execute::{conclude, hint_at_symbolication, run_options};
use crate::flags::SharedArgs;
use crate::status::Status;

pub fn split(mut pipeline: Pipeline, args: &SharedArgs, setup: &Setup) -> Result<Vec<Pipeline>> {
    let mut runs = Vec::new();
    for input in std::mem::take(&mut pipeline.inputs) {
        let mut alone = Pipeline { inputs: vec![input], ..pipeline.clone() };
        // A glob that matches nothing stays, and fails in its own run as a missing file does.
        (setup.expand_inputs(&mut alone, args.max_input_size))
            .or_else(|error| if error.is_usage() { Err(error) } else { Ok(()) })?;
        for file in alone.inputs {
            // The first run tells what was skipped in the folder.
            let skipped = std::mem::take(&mut alone.skipped);
            runs.push(Pipeline { inputs: vec![file], skipped, ..pipeline.clone() });
        }
    }
    Ok(runs)
}

fn input_of(pipeline: &Pipeline) -> PathBuf {
    pipeline.inputs[0].input_path().unwrap_or("-".into())
}

/// Refuses runs that would overwrite each other's outputs or inputs.
pub fn check(pipelines: &[Pipeline], setup: &Setup) -> Result<()> {
    let inputs = pipelines.iter().map(input_of).enumerate();
    let readers: HashMap<PathBuf, usize> =
        inputs.filter_map(|(run, path)| Some((path.canonicalize().ok()?, run))).collect();
    let mut writers = HashMap::new();
    for (run, pipeline) in pipelines.iter().enumerate() {
        let plan = Plan::new(setup, pipeline)?;
        plan.check_inputs()?;
        let collision = |other: usize, what: String| {
            let (first, second) = (input_of(&pipelines[other]), input_of(pipeline));
            Error::usage(format!(
                "the runs for {} and {} collide: {what}",
                first.display(),
                second.display()
            ))
        };
        if let Some((format, _)) =
            plan.streamed_outputs().into_iter().find(|(_, is_text)| run > 0 && !is_text)
        {
            return Err(collision(
                0,
                format!("both write `{format}` to one stream; give it a path with {{stem}}"),
            ));
        }
        let files = match plan.output_files() {
            Err(error) if error.is_usage() => return Err(error),
            // A folder that cannot be used is the failure of this run alone.
            files => files.unwrap_or_default(),
        };
        for file in files {
            if let Some(&other) = readers.get(&file).filter(|&&other| other != run) {
                return Err(collision(
                    other,
                    format!("one writes {}, which the other reads", file.display()),
                ));
            }
            if let Some(other) = writers.insert(file.clone(), run) {
                return Err(collision(
                    other,
                    format!("both write {}; put {{dir}} or {{stem}} in its path", file.display()),
                ));
            }
        }
    }
    Ok(())
}

/// Runs that write to one stream must take turns, so that their texts come in order.
pub fn run(
    pipelines: &[Pipeline],
    in_parallel: bool,
    args: &SharedArgs,
    setup: &Setup,
) -> Result<Status> {
    let mut options = run_options(args);
    options.observer = Arc::new(Progress::new(args).without_bars());
    let waiting = Mutex::new(pipelines.iter());
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    let statuses = Mutex::new(Vec::new());
    let work = || {
        while let Some(pipeline) = next() {
            let mut cx = Context::default();
            let outcome = Plan::new(setup, pipeline).and_then(|plan| plan.run(&options, &mut cx));
            // Held while printing, so that one run's messages stay together.
            let mut statuses = statuses.lock().unwrap_or_else(PoisonError::into_inner);
            let status = conclude(outcome, &cx, args).inspect_err(console::error);
            hint_at_symbolication(pipeline, &cx, args);
            statuses.push(status.map_or(Status::Failed, |(status, _)| status));
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 0..if in_parallel { cores.min(pipelines.len()) } else { 1 } {
            scope.spawn(work);
        }
    });

    let statuses = statuses.into_inner().unwrap_or_else(PoisonError::into_inner);
    match statuses.iter().filter(|&&status| status == Status::Failed).count() {
        0 if statuses.contains(&Status::GateTripped) => Ok(Status::GateTripped),
        0 => Ok(Status::Done),
        failed => {
            Err(Error::new(format!("{failed} of {} failed", count(pipelines.len(), "input"))))
        }
    }
}
