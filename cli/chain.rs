//! Builds a pipeline from flags.

use std::path::PathBuf;

use profpipe_core::pipeline::{Origin, Pipeline, Setup, Stage};
use profpipe_core::plugin::Takes;
use profpipe_core::{Error, Result};

use crate::args::{ChainArgs, SharedArgs};
use crate::names::{DEFAULT_PIPELINE, MERGE, SERVER, SYMBOL_DIRS};

/// A stage whose plugin, if any, was named by `flag`.
pub fn stage(flag: &str, plugin: Option<&str>, path: Option<PathBuf>) -> Stage {
    let origin = plugin.map_or_else(Origin::default, |_| Origin::flag(flag));
    Stage { origin, ..Stage::new(plugin, path) }
}

pub fn inputs(paths: &[PathBuf], from: Option<&str>) -> Vec<Stage> {
    paths.iter().map(|path| stage("--from", from, Some(path.clone()))).collect()
}

/// Puts the default chain, a merge where one is needed, and the `-t` stages between the ends.
pub fn build(
    inputs: Vec<Stage>,
    outputs: Vec<Stage>,
    args: &ChainArgs,
    setup: &Setup,
) -> Result<Pipeline> {
    let mut pipeline = Pipeline { inputs, transforms: Vec::new(), outputs };
    pipeline.expand_inputs()?;
    setup.name_exporters(&mut pipeline)?;
    if let Some(chain) =
        setup.config.pipelines.get(DEFAULT_PIPELINE).filter(|_| !args.no_default_transforms)
    {
        pipeline.transforms.clone_from(&chain.transforms);
    }
    let defaults = pipeline.transforms.len();
    let requested: Vec<(&str, Option<&str>)> = args
        .transforms
        .iter()
        .map(|flag| {
            flag.split_once('=').map_or((&**flag, None), |(name, value)| (name, Some(value)))
        })
        .collect();
    pipeline
        .transforms
        .extend(requested.iter().map(|(name, _)| stage(&format!("-t {name}"), Some(name), None)));

    if needs_merge(&pipeline, &args.shared, setup)? {
        pipeline.transforms.insert(defaults, Stage::new(Some(MERGE), None));
    }
    apply_settings(&mut pipeline, &args.shared, setup)?;
    // Last, because a `-t` value beats `--set`.
    for (stage, (_, value)) in pipeline.transforms.iter_mut().rev().zip(requested.iter().rev()) {
        value.map_or(Ok(()), |value| setup.set_main(stage, value))?;
    }
    Ok(pipeline)
}

fn needs_merge(pipeline: &Pipeline, args: &SharedArgs, setup: &Setup) -> Result<bool> {
    if pipeline.inputs.len() < 2
        || pipeline.transforms.iter().any(|stage| stage.plugin.as_deref() == Some(MERGE))
    {
        return Ok(false);
    }
    // What an exporter takes depends on its options, and those may also be meant for the merge.
    let mut trial = pipeline.clone();
    trial.transforms.push(Stage::new(Some(MERGE), None));
    apply_settings(&mut trial, args, setup)?;
    let takes =
        trial.outputs.iter().map(|output| setup.takes(output)).collect::<Result<Vec<Takes>>>()?;
    match (takes.contains(&Takes::One), takes.iter().all(|&takes| takes == Takes::One)) {
        (true, false) => Err(Error::usage(
            "with several inputs, one output needs them merged and another needs them apart; \
             add `-t merge` to merge them for all, or run two commands",
        )),
        (takes_one, _) => Ok(takes_one),
    }
}

/// Applies `--set` and the flags that are short for it.
pub fn apply_settings(pipeline: &mut Pipeline, args: &SharedArgs, setup: &Setup) -> Result<()> {
    for setting in &args.settings {
        let parts = setting
            .split_once('=')
            .and_then(|(option, value)| Some((option.split_once('.')?, value)));
        let ((plugin, key), value) = parts
            .ok_or_else(|| Error::usage(format!("--set {setting}: expected PLUGIN.KEY=VALUE")))?;
        setup.set(pipeline, plugin, key, value, &Origin::flag("--set"))?;
    }
    if let Some(url) = &args.server {
        setup.set(pipeline, SERVER.0, SERVER.1, url, &Origin::flag("--server"))?;
    }
    if !args.symbol_dirs.is_empty() {
        setup.extend(
            pipeline,
            SYMBOL_DIRS.0,
            SYMBOL_DIRS.1,
            &args.symbol_dirs,
            &Origin::flag("--symbol-dir"),
        )?;
    }
    Ok(())
}
