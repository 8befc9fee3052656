//! `profpipe run`.

use std::path::{Path, PathBuf};

use clap::Args;
use profpipe_core::pipeline::{Pipeline, Plan, Setup, Stage};
use profpipe_core::plugin::Plugin;
use profpipe_core::wording::unknown;
use profpipe_core::{Error, Result};

use super::each;
use crate::execute::execute;
use crate::flags::SharedArgs;
use crate::status::Status;
use crate::{chain, console};

#[derive(Args)]
pub struct RunArgs {
    /// A pipeline file, or the name of a pipeline in plugins.toml
    #[arg(value_name = "FILE.toml|NAME")]
    pipeline: PathBuf,

    /// Read these in place of the pipeline's inputs
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Write the first output here
    #[arg(short, long, value_name = "OUTPUT")]
    output: Option<PathBuf>,

    /// Check the pipeline, and read and write nothing
    #[arg(long)]
    check: bool,

    /// Run once for each input, in parallel; put `{stem}` in the output paths
    #[arg(long, conflicts_with = "print_pipeline")]
    each: bool,

    #[command(flatten)]
    shared: SharedArgs,
}

pub fn run(args: &RunArgs, setup: &Setup) -> Result<Status> {
    let mut pipeline = find(&args.pipeline, setup)?;
    if !args.inputs.is_empty() {
        pipeline.replace_inputs(&args.inputs);
    }
    if let Some(path) = &args.output {
        pipeline.outputs.resize_with(pipeline.outputs.len().max(1), Stage::default);
        pipeline.outputs[0].replace_path(path.clone());
        let by_ending = setup.registry.exporter_for(path).ok().map(Plugin::name);
        if let Some((written, named)) = pipeline.outputs[0].plugin.as_deref().zip(by_ending)
            && written != named
            && !args.shared.quiet
        {
            console::say(&format!(
                "warning: the pipeline writes `{written}` to {}, whose ending says `{named}`",
                path.display()
            ));
        }
    }
    // A mistake in the pipeline is told before a missing input, and a check needs no inputs.
    let runs_each = args.each && pipeline.inputs.iter().any(|input| input.path.is_some());
    let expansion = if runs_each {
        Ok(())
    } else {
        setup.expand_inputs(&mut pipeline, args.shared.max_input_size)
    };
    let has_inputs = expansion.is_ok() && !pipeline.inputs.is_empty();
    let mut pipelines =
        if runs_each { each::split(pipeline, &args.shared, setup)? } else { vec![pipeline] };
    for pipeline in &mut pipelines {
        setup.name_exporters(pipeline)?;
        chain::apply_settings(pipeline, &args.shared, setup)?;
    }
    let plan = Plan::new(setup, &pipelines[0])?;
    if runs_each {
        each::check(&pipelines, setup)?;
    }
    if args.check {
        if has_inputs {
            plan.check_inputs()?;
        }
        if !args.shared.quiet {
            console::say(&format!("{}: the pipeline is valid", args.pipeline.display()));
        }
        return Ok(Status::Done);
    }
    if !args.shared.print_pipeline {
        expansion?;
    }
    if runs_each {
        each::run(&pipelines, plan.streamed_outputs().is_empty(), &args.shared, setup)
    } else {
        execute(&pipelines[0], &args.shared, setup)
    }
}

/// A name wins over a file, so that what is in the current folder cannot change its meaning.
fn find(name_or_file: &Path, setup: &Setup) -> Result<Pipeline> {
    let pipelines = &setup.config.pipelines;
    let name = name_or_file.to_string_lossy();
    match pipelines.get(&*name) {
        Some(pipeline) => Ok(pipeline.clone()),
        None if name_or_file.exists() || name_or_file.extension().is_some() => {
            Pipeline::read(name_or_file)
        }
        None => Err(Error::usage(unknown("pipeline", &name, pipelines.keys().map(String::as_str)))),
    }
}
