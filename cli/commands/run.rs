//! `profpipe run`.

use std::path::{Path, PathBuf};

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::{Argument, Origin, PipelineFile, Plan, Setup, Stage};
use profpipe_core::plugin::Plugin;

use super::{each, test};
use crate::execute::execute;
use crate::flags::SharedArgs;
use crate::setup::UserFiles;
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

    /// Give one of the pipeline's parameters a value
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = argument)]
    arguments: Vec<Argument>,

    /// Add a transform after the pipeline's shared ones; VALUE sets its main option
    #[arg(short = 't', long = "transform", value_name = "NAME[=VALUE]")]
    transforms: Vec<String>,

    /// Check the pipeline and its tests, list its parameters, and read and write nothing
    #[arg(long)]
    check: bool,

    /// Run once for each input, in parallel; put `{stem}` in the output paths
    #[arg(long, conflicts_with = "print_pipeline")]
    each: bool,

    #[command(flatten)]
    shared: SharedArgs,
}

fn argument(flag: &str) -> Result<Argument, &'static str> {
    let (name, text) = flag.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok(Argument { name: name.into(), text: text.into(), origin: Origin::flag("--param") })
}

pub fn run(args: &RunArgs, mut setup: Setup, files: &UserFiles) -> Result<Status> {
    let file = setup.find_pipeline(&args.pipeline, Path::new(""))?;
    let params = file.params_from(&args.arguments)?;
    if let Some(plugins) = file.plugins(&params)? {
        setup = files.load(Some(&plugins))?;
    }
    let setup = &setup;
    let mut pipeline = setup.resolve(&file, &params)?;
    chain::add_transforms(&mut pipeline, &args.transforms);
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
        chain::apply_settings(pipeline, &args.transforms, &args.shared, setup)?;
    }
    let plan = Plan::new(setup, &pipelines[0])?;
    if runs_each {
        each::check(&pipelines, setup)?;
    }
    if args.check {
        if has_inputs {
            plan.check_inputs()?;
        }
        for test in &file.tests {
            test::prepare(&file, test, files)?;
        }
        if !args.shared.quiet {
            console::say(&format!("{}: the pipeline is valid", args.pipeline.display()));
            list_params(&file);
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

fn list_params(file: &PipelineFile) {
    for (name, param) in &file.params {
        let default =
            param.default.as_ref().map_or("required".into(), |it| format!("default: {it}"));
        let help = param.help.as_deref().unwrap_or_default();
        console::say(&format!("  --param {name}=VALUE  {help} [{default}]"));
    }
}
