//! A pipeline as it was written, with where each part was written.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

use crate::model::Side;
use crate::plugin::{Context, Kind, OptionSpec};
use crate::wording::{count, listed};
use crate::{Error, Result};

/// Where something was said: a file and line, or a flag.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub label: String,
    /// The folder that its paths are relative to; empty for the current one.
    pub folder: PathBuf,
}

impl Origin {
    pub fn flag(label: impl Display) -> Self {
        Self { label: label.to_string(), folder: PathBuf::new() }
    }

    /// A mistake that was made here.
    pub fn mistake(&self, cause: impl Display) -> Error {
        let error = Error::usage(cause);
        if self.label.is_empty() { error } else { error.at(&self.label) }
    }
}

/// The value of one option.
#[derive(Clone, Debug)]
pub struct Setting {
    pub value: toml::Value,
    pub origin: Origin,
}

impl Setting {
    /// Its value as the plugin called `owner` gets it.
    pub(super) fn checked(&self, owner: &str, option: &OptionSpec) -> Result<toml::Value> {
        let value = option.value_type().check(&self.value, &self.origin.folder);
        value.map_err(|cause| self.origin.mistake(format!("{owner}.{}: {cause}", option.name())))
    }

    /// A single value counts as a list of one.
    pub(super) fn items(&self) -> &[toml::Value] {
        self.value.as_array().map_or(std::slice::from_ref(&self.value), Vec::as_slice)
    }
}

pub type Settings = BTreeMap<String, Setting>;

/// An input, a transform or an output.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    /// None where it is to be detected, or taken from the path's ending.
    pub plugin: Option<String>,
    pub path: Option<PathBuf>,
    /// The folder that `path` is relative to; empty for the current one.
    pub folder: PathBuf,
    pub options: Settings,
    /// Of an input that is compared.
    pub side: Option<Side>,
    /// What `--set` and snapshots call it.
    pub id: Option<String>,
    /// Those that only this input or output has.
    pub transforms: Vec<Stage>,
    /// Of an input: whether it is a further file of the one before it, as from a glob. Their
    /// transforms see them together.
    pub continues: bool,
    /// Of a transform as it was written: the pipeline whose transforms take its place.
    pub include: Option<String>,
    pub origin: Origin,
}

impl Stage {
    /// A stage that the command line asks for.
    pub fn new(plugin: Option<&str>, path: Option<PathBuf>) -> Self {
        Self { plugin: plugin.map(String::from), path, ..Self::default() }
    }

    /// Gives it a path from the command line in place of its own.
    pub fn replace_path(&mut self, path: PathBuf) {
        (self.path, self.folder) = (Some(path), PathBuf::new());
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    pub inputs: Vec<Stage>,
    pub transforms: Vec<Stage>,
    pub outputs: Vec<Stage>,
    /// The lists that replace those of plugins.toml's `[idle]`.
    pub idle: Settings,
    /// The plugins.toml that it needs.
    pub plugins: Option<PathBuf>,
    pub skipped: Skipped,
}

/// The files of an input's folder that were not taken for profiles.
#[derive(Clone, Debug, Default)]
pub struct Skipped {
    pub(super) others: Vec<String>,
    /// For each that may well be one, why it cannot be read.
    pub(super) doubts: Vec<Error>,
}

impl Skipped {
    pub fn tell(&self, cx: &mut Context) {
        self.doubts.iter().for_each(|cause| cx.warn(format!("skipped {cause}")));
        if !self.others.is_empty() {
            let names = listed(self.others.iter().map(String::as_str));
            cx.summarize(format!("skipped {} ({names})", count(self.others.len(), "other file")));
        }
    }
}

impl Pipeline {
    /// Replaces the inputs' paths. The new inputs keep the first one's plugin and options. Given
    /// a path for each, every input keeps its side and its transforms; else all are the first's.
    pub fn replace_inputs(&mut self, paths: &[PathBuf]) {
        let first = self.inputs.first().cloned().unwrap_or_default();
        let written = Vec::from_iter(self.inputs.iter().filter(|input| !input.continues));
        let mut inputs = Vec::new();
        for (position, path) in paths.iter().enumerate() {
            let mut input = Stage { side: None, continues: position > 0, ..first.clone() };
            if written.len() == paths.len() {
                let Stage { side, id, transforms, .. } = written[position].clone();
                input = Stage { side, id, transforms, continues: false, ..input };
            }
            input.replace_path(path.clone());
            inputs.push(input);
        }
        self.inputs = inputs;
    }

    /// The shared transforms, and then those of inputs and outputs.
    pub fn all_transforms(&self) -> impl Iterator<Item = &Stage> {
        let ends = self.inputs.iter().filter(|input| !input.continues).chain(&self.outputs);
        self.transforms.iter().chain(ends.flat_map(|end| &end.transforms))
    }

    /// Visits every stage, those of branches too, until `visit` fails.
    pub(super) fn for_each_stage(
        &mut self,
        mut visit: impl FnMut(Kind, &mut Stage) -> Result<()>,
    ) -> Result<()> {
        let lists = [
            (Kind::Importer, &mut self.inputs),
            (Kind::Transform, &mut self.transforms),
            (Kind::Exporter, &mut self.outputs),
        ];
        for (kind, stages) in lists {
            for stage in stages {
                visit(kind, stage)?;
                stage.transforms.iter_mut().try_for_each(|own| visit(Kind::Transform, own))?;
            }
        }
        Ok(())
    }
}

/// The files of each input as it was written.
pub(super) fn input_groups(inputs: &[Stage]) -> impl Iterator<Item = &[Stage]> {
    inputs.chunk_by(|_, next| next.continues)
}
