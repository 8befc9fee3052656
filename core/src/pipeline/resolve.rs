//! Makes a pipeline of a file: fills in its parameters, and the pipelines that it includes.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use toml::Value;

use super::config::IDLE;
use super::file::take_text;
use super::params::{OPENING, Params, is_name};
use super::{Origin, Pipeline, PipelineFile, Settings, Setup, Stage, Test};
use crate::plugin::{Kind, OptionSpec, OptionType, Plugin};
use crate::wording::unknown;
use crate::{Error, Result};

const DEEPEST_INCLUDE: usize = 32;
/// Pipelines that each include the next twice would double the stages each time.
const MOST_INCLUDED_STAGES: usize = 10_000;

impl Setup {
    /// The pipeline of this name in plugins.toml, or else the file at this path from `folder`. A
    /// name wins, so that what is in the current folder cannot change its meaning.
    pub fn find_pipeline(&self, name_or_path: &Path, folder: &Path) -> Result<PipelineFile> {
        let (pipelines, name) = (&self.config.pipelines, name_or_path.to_string_lossy());
        let path = folder.join(name_or_path);
        match pipelines.get(&*name) {
            Some(pipeline) => Ok(pipeline.clone()),
            None if path.exists() || path.extension().is_some() => PipelineFile::read(&path),
            None => {
                Err(Error::usage(unknown("pipeline", &name, pipelines.keys().map(String::as_str))))
            }
        }
    }

    pub fn resolve(&self, file: &PipelineFile, params: &Params) -> Result<Pipeline> {
        let mut pipeline = self.filled(file, params)?;
        pipeline.plugins = file.plugins(params)?;
        let Pipeline { inputs, transforms, outputs, idle, .. } = &mut pipeline;
        let mut includes = Includes { setup: self, idle, open: Vec::new(), stages: 0 };
        let branches = inputs.iter_mut().chain(outputs).map(|end| &mut end.transforms);
        for stages in std::iter::once(transforms).chain(branches) {
            *stages = includes.expand(std::mem::take(stages), params)?;
        }
        for files in pipeline.inputs.chunk_by_mut(|_, next| next.continues) {
            let transforms = files[0].transforms.clone();
            files[1..].iter_mut().for_each(|file| file.transforms.clone_from(&transforms));
        }
        Ok(pipeline)
    }

    /// The same with a test's inputs.
    pub fn resolve_test(
        &self,
        file: &PipelineFile,
        test: &Test,
        params: &Params,
    ) -> Result<Pipeline> {
        let mut pipeline = self.resolve(file, params)?;
        let located = |path: &String| params.located(path, &test.origin.folder, &test.origin);
        let paths: Vec<PathBuf> = test.inputs.iter().map(located).collect::<Result<_>>()?;
        if !paths.is_empty() {
            pipeline.replace_inputs(&paths);
        }
        if pipeline.inputs.is_empty() || pipeline.inputs.iter().any(|it| it.input_path().is_none())
        {
            return Err(test
                .origin
                .mistake("this test needs an `input`, since the pipeline names no file"));
        }
        Ok(pipeline)
    }

    /// With its parameters filled in, its ids taken, and its options' paths as seen from the current folder.
    fn filled(&self, file: &PipelineFile, params: &Params) -> Result<Pipeline> {
        let (mut pipeline, mut ids) = (file.pipeline.clone(), FxHashMap::default());
        pipeline.for_each_stage(|kind, stage| {
            for text in stage.plugin.iter_mut().chain(&mut stage.include) {
                *text = params.fill(text, &stage.origin)?;
            }
            if let Some(text) = stage.path.as_ref().and_then(|path| path.to_str()) {
                let (folder, path) = params.path(text, &stage.folder, &stage.origin)?;
                (stage.folder, stage.path) = (folder, Some(path));
            }
            let plugins = self.candidates(kind, stage);
            let option = |key: &str| plugins.iter().find_map(|plugin| plugin.option(key));
            fill_settings(&mut stage.options, params, |key| {
                option(key).map(OptionSpec::value_type)
            })?;
            // A plugin that is named may have an option of that name.
            if stage.plugin.is_none() || option("id").is_none() {
                take_id(stage, &mut ids)?;
            }
            Ok(())
        })?;
        fill_settings(&mut pipeline.idle, params, |_| Some(OptionType::List(&OptionType::Text)))?;
        Ok(pipeline)
    }

    /// The plugins that a stage may turn out to be, the likeliest first.
    pub(super) fn candidates(&self, kind: Kind, stage: &Stage) -> Vec<&Plugin> {
        if stage.plugin.is_some() {
            return Vec::from_iter(self.plugin_of(kind, stage).ok());
        }
        let path = stage.path.as_deref().filter(|_| kind == Kind::Exporter);
        let by_ending = path.and_then(|path| self.registry.exporter_for(path).ok());
        by_ending.into_iter().chain(self.registry.of_kind(kind)).collect()
    }
}

fn take_id(stage: &mut Stage, ids: &mut FxHashMap<String, String>) -> Result<()> {
    let Some(origin) = stage.options.get("id").map(|it| it.origin.clone()) else { return Ok(()) };
    let id = take_text(&mut stage.options, "id")?.unwrap_or_default();
    if !is_name(&id) || id == IDLE {
        return Err(origin
            .mistake("an id may hold only letters, digits, `_` and `-`, and cannot be `idle`"));
    }
    if let Some(other) = ids.insert(id.clone(), origin.label.clone()).filter(|_| !stage.continues) {
        return Err(origin.mistake(format!("the stage at {other} has the id `{id}` too")));
    }
    stage.id = Some(id);
    Ok(())
}

fn fill_settings(
    settings: &mut Settings,
    params: &Params,
    type_of: impl Fn(&str) -> Option<OptionType>,
) -> Result<()> {
    for (key, setting) in settings {
        let value_type = type_of(key).unwrap_or(OptionType::Text);
        setting.value = filled(&setting.value, value_type, params, &setting.origin)?;
        setting.origin.folder = PathBuf::new();
    }
    Ok(())
}

/// A text with a parameter is read by its option's type, as on the command line.
fn filled(
    value: &Value,
    value_type: OptionType,
    params: &Params,
    origin: &Origin,
) -> Result<Value> {
    let item_type = if let OptionType::List(item) = value_type { *item } else { value_type };
    match value {
        Value::Array(items) => items
            .iter()
            .map(|item| filled(item, item_type, params, origin))
            .collect::<Result<_>>()
            .map(Value::Array),
        Value::String(text) if item_type == OptionType::Path => {
            Ok(params.located(text, &origin.folder, origin)?.to_string_lossy().as_ref().into())
        }
        Value::String(text) if text.contains(OPENING) => {
            Ok(value_type.read(&params.fill(text, origin)?))
        }
        other => Ok(other.clone()),
    }
}

struct Includes<'a> {
    setup: &'a Setup,
    /// Those of the outermost pipeline, which gains the lists that it lacks.
    idle: &'a mut Settings,
    /// The pipelines that are being included: each as it was named, and its file if it has one.
    open: Vec<(String, Option<PathBuf>)>,
    stages: usize,
}

impl Includes<'_> {
    fn expand(&mut self, stages: Vec<Stage>, params: &Params) -> Result<Vec<Stage>> {
        let mut expanded = Vec::new();
        for stage in stages {
            match &stage.include {
                Some(name) => expanded.extend(self.transforms_of(name, &stage.origin, params)?),
                None => expanded.push(stage),
            }
        }
        Ok(expanded)
    }

    fn transforms_of(&mut self, name: &str, origin: &Origin, outer: &Params) -> Result<Vec<Stage>> {
        let found = self.setup.find_pipeline(Path::new(name), &origin.folder);
        let file = found.map_err(|error| origin.mistake(error))?;
        self.enter(name, origin)?;
        let params = file.complete(outer)?;
        let pipeline = self.setup.filled(&file, &params)?;
        self.stages += pipeline.transforms.len();
        if self.stages > MOST_INCLUDED_STAGES || self.open.len() > DEEPEST_INCLUDE {
            return Err(origin.mistake(format!(
                "pipelines may include at most {MOST_INCLUDED_STAGES} stages, {DEEPEST_INCLUDE} levels deep"
            )));
        }
        for (key, list) in pipeline.idle {
            self.idle.entry(key).or_insert(list);
        }
        let transforms = self.expand(pipeline.transforms, &params)?;
        self.open.pop();
        Ok(transforms)
    }

    fn enter(&mut self, name: &str, origin: &Origin) -> Result<()> {
        let is_named = self.setup.config.pipelines.contains_key(name);
        let file = origin.folder.join(name).canonicalize().ok().filter(|_| !is_named);
        let is_same = |(other, other_file): &(String, Option<PathBuf>)| {
            *other_file == file && (file.is_some() || other == name)
        };
        if let Some(start) = self.open.iter().position(is_same) {
            let names = self.open[start..].iter().map(|(name, _)| &**name).chain([name]);
            let cycle = Vec::from_iter(names).join(" > ");
            return Err(
                origin.mistake(format!("the pipelines include each other in a cycle: {cycle}"))
            );
        }
        self.open.push((name.into(), file));
        Ok(())
    }
}
