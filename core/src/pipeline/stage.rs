//! A pipeline as it was written, with where each part was written.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::PathBuf;

use crate::model::Side;
use crate::plugin::{Context, OptionSpec};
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
    /// Replaces the inputs' paths. The new inputs keep the first one's plugin and options, and
    /// the sides if there is a path for each.
    pub fn replace_inputs(&mut self, paths: &[PathBuf]) {
        let first = self.inputs.first().cloned().unwrap_or_default();
        let has_all = self.inputs.len() == paths.len();
        let side = |at: usize| self.inputs.get(at).filter(|_| has_all)?.side;
        self.inputs =
            (0..paths.len()).map(|at| Stage { side: side(at), ..first.clone() }).collect();
        for (input, path) in self.inputs.iter_mut().zip(paths) {
            input.replace_path(path.clone());
        }
    }

    /// The pipeline file that says the same, for use from the current folder.
    pub fn to_toml(&self) -> String {
        let mut text = String::new();
        let sections =
            [("input", &self.inputs), ("transform", &self.transforms), ("output", &self.outputs)];
        for (section, stages) in sections {
            for stage in stages {
                let path = stage.located_path().map(|path| path.to_string_lossy().as_ref().into());
                let plugin = stage.plugin.as_deref().map(toml::Value::from);
                let head = [
                    ("path", path),
                    ("use", plugin),
                    ("side", stage.side.map(|side| side.name().into())),
                ]
                .into_iter();
                let options =
                    stage.options.iter().map(|(key, set)| (&**key, Some(set.value.clone())));
                let _ = writeln!(text, "{}[[{section}]]", if text.is_empty() { "" } else { "\n" });
                for (key, value) in head.chain(options) {
                    text.extend(value.map(|value| format!("{key} = {value}\n")));
                }
            }
        }
        if !self.idle.is_empty() {
            text += "\n[idle]\n";
            text.extend(self.idle.iter().map(|(key, list)| format!("{key} = {}\n", list.value)));
        }
        text
    }
}
