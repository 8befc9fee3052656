//! Builds a pipeline from flags.

use std::path::PathBuf;

use profpipe_core::pipeline::{Origin, Pipeline, Setup, Stage};
use profpipe_core::plugin::ProfileCount;
use profpipe_core::{Error, Result};

use crate::flags::{ChainArgs, SharedArgs};
use crate::names::{
    DEBUGINFOD, DEFAULT_PIPELINE, KEEP_THREADS, MERGE, SERVER, SHRINK, SUM, SUM_UNTIMED,
    SYMBOL_DIRS, SYMBOL_STORES, WEIGHT,
};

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
    let mut pipeline = Pipeline { inputs, outputs, ..Pipeline::default() };
    setup.expand_inputs(&mut pipeline, args.shared.max_input_size)?;
    setup.name_exporters(&mut pipeline)?;
    if let Some(chain) =
        setup.config.pipelines.get(DEFAULT_PIPELINE).filter(|_| !args.no_default_transforms)
    {
        let chain = setup.resolve(chain, &chain.params_from(&[])?)?;
        (pipeline.transforms, pipeline.idle) = (chain.transforms, chain.idle);
    }
    let defaults = pipeline.transforms.len();
    add_transforms(&mut pipeline, &args.transforms);
    let configured = |mut pipeline: Pipeline| {
        apply_settings(&mut pipeline, &args.transforms, &args.shared, setup).map(|()| pipeline)
    };
    if pipeline.inputs.len() < 2 || args.transforms.iter().any(|it| name_and_value(it).0 == MERGE) {
        return configured(pipeline);
    }
    // What a stage takes depends on its options, and some of those may be meant for the merge.
    pipeline.transforms.insert(defaults, Stage::new(Some(MERGE), None));
    let mut pipeline = configured(pipeline)?;
    let merge = pipeline.transforms.remove(defaults);
    if needs_merge(&pipeline, setup)? {
        pipeline.transforms.insert(defaults, merge);
    } else if !merge.options.is_empty() {
        // This refuses the settings that no stage takes now.
        return configured(pipeline);
    }
    Ok(pipeline)
}

fn needs_merge(pipeline: &Pipeline, setup: &Setup) -> Result<bool> {
    if setup.profiles_left(pipeline)? < 2 {
        return Ok(false);
    }
    let takes = pipeline
        .outputs
        .iter()
        .map(|output| setup.profile_count(output))
        .collect::<Result<Vec<ProfileCount>>>()?;
    match (
        takes.contains(&ProfileCount::One),
        takes.iter().all(|&takes| takes == ProfileCount::One),
    ) {
        (true, false) => Err(Error::usage(
            "with several inputs, one output needs them merged and another needs them apart; \
             add `-t merge` to merge them for all, or run two commands",
        )),
        (takes_one, _) => Ok(takes_one),
    }
}

/// A merge holds every input. Where the user has not asked for it and no later stage could tell,
/// a sum takes its place. Call this once the outputs have all their options.
pub fn sum_if_enough(pipeline: &mut Pipeline, setup: &Setup) -> Result<()> {
    /// An overview of more has no use for a thread for each, unless they lie on a timeline.
    const MOST_INPUTS_APART: usize = 20;
    let is_implied =
        |stage: &Stage| stage.plugin.as_deref() == Some(MERGE) && stage.origin.label.is_empty();
    let Some(position) = pipeline.transforms.iter().position(is_implied) else { return Ok(()) };
    if !pipeline.transforms[position].options.is_empty() {
        return Ok(());
    }
    let (later, outputs) = (&pipeline.transforms[position + 1..], &pipeline.outputs);
    let is_fleet = pipeline.inputs.len() > MOST_INPUTS_APART;
    if setup.can_take_sum(later, outputs, |it| it.reads_only_stacks())? {
        pipeline.transforms[position] = Stage::new(Some(SUM), None);
        setup.set(pipeline, KEEP_THREADS.0, KEEP_THREADS.1, "false", &Origin::default())?;
    } else if is_fleet && setup.can_take_sum(later, outputs, |it| it.is_overview())? {
        setup.set(pipeline, SUM_UNTIMED.0, SUM_UNTIMED.1, "true", &Origin::default())?;
    }
    Ok(())
}

fn name_and_value(flag: &str) -> (&str, Option<&str>) {
    flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))
}

/// Adds a stage for each `-t`, which gets its value from [`apply_settings`].
pub fn add_transforms(pipeline: &mut Pipeline, flags: &[String]) {
    for (name, _) in flags.iter().map(|flag| name_and_value(flag)) {
        pipeline.transforms.push(stage(&format!("-t {name}"), Some(name), None));
    }
}

/// Applies `--set`, the flags that are short for it, and the values of the `-t` flags.
pub fn apply_settings(
    pipeline: &mut Pipeline,
    transforms: &[String],
    args: &SharedArgs,
    setup: &Setup,
) -> Result<()> {
    if let Some(name) = &args.weight {
        setup.set_everywhere(pipeline, WEIGHT, name, &Origin::flag("--weight"))?;
    }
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
    for (flag, (plugin, key), items) in [
        ("--symbol-dir", SYMBOL_DIRS, &args.symbol_dirs),
        ("--debuginfod", DEBUGINFOD, &args.debuginfod),
        ("--symbol-store", SYMBOL_STORES, &args.symbol_stores),
    ] {
        if !items.is_empty() {
            setup.extend(pipeline, plugin, key, items, &Origin::flag(flag))?;
        }
    }
    // Last, because a `-t` value beats `--set`.
    for (stage, flag) in pipeline.transforms.iter_mut().rev().zip(transforms.iter().rev()) {
        name_and_value(flag).1.map_or(Ok(()), |value| setup.set_main(stage, value))?;
    }
    if let Some(size) = &args.max_size {
        let mut shrink = stage("--max-size", Some(SHRINK), None);
        setup.set_main(&mut shrink, size)?;
        pipeline.transforms.push(shrink);
    }
    Ok(())
}
