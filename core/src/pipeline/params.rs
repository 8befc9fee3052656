//! A pipeline's parameters, and their values in one run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::Value;

use super::file::{PipelineFile, take_text};
use super::paths::refuse_shell_syntax;
use super::toml_file::{Node, TomlFile};
use super::{Origin, Setting};
use crate::Result;
use crate::wording::unknown;

pub(super) const OPENING: &str = "{params.";

#[derive(Clone, Debug)]
pub struct Param {
    /// Without one, it is required.
    pub default: Option<String>,
    pub help: Option<String>,
    origin: Origin,
}

/// A value for a parameter. A path in it is relative to the folder of its origin.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub text: String,
    pub origin: Origin,
}

/// The value of each parameter, with the folder of those that were given.
#[derive(Clone, Default)]
pub struct Params(BTreeMap<String, (String, Option<PathBuf>)>);

/// Whether it can stand before the dot in `--set`, or after it in a placeholder.
pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

impl TomlFile {
    pub(super) fn params(&self, node: &Node) -> Result<BTreeMap<String, Param>> {
        let mut params = BTreeMap::new();
        for (name, origin, node) in self.entries(node)? {
            if !is_name(name) {
                return Err(
                    origin.mistake("a parameter's name may hold only letters, digits, `_` and `-`")
                );
            }
            if !node.get_ref().is_table() {
                return Err(origin.mistake(format!("declare it as `{name} = {{ default = VALUE }}`, or as `{name} = {{}}` to require it")));
            }
            let mut keys = self.settings(node)?;
            let default = keys.remove("default").map(text_of).transpose()?;
            let help = take_text(&mut keys, "help")?;
            if let Some((key, setting)) = keys.first_key_value() {
                return Err(setting.origin.mistake(unknown("key", key, ["default", "help"])));
            }
            params.insert(name.into(), Param { default, help, origin });
        }
        Ok(params)
    }

    pub(super) fn arguments(&self, node: &Node) -> Result<Vec<Argument>> {
        let argument = |(name, setting): (String, Setting)| {
            Ok(Argument { name, origin: setting.origin.clone(), text: text_of(setting)? })
        };
        self.settings(node)?.into_iter().map(argument).collect()
    }
}

/// As it would be written on the command line.
fn text_of(setting: Setting) -> Result<String> {
    match setting.value {
        Value::String(text) => Ok(text),
        Value::Table(_) => Err(setting.origin.mistake("a parameter's value cannot be a table")),
        other => Ok(other.to_string()),
    }
}

impl PipelineFile {
    /// It is an error to give an unknown parameter, or to leave a required one out.
    pub fn params_from(&self, arguments: &[Argument]) -> Result<Params> {
        let mut given = Params::default();
        for Argument { name, text, origin } in arguments {
            if !self.params.contains_key(name) {
                let declared = self.params.keys().map(String::as_str);
                return Err(origin.mistake(unknown("parameter", name, declared)));
            }
            given.0.insert(name.clone(), (text.clone(), Some(origin.folder.clone())));
        }
        self.complete(&given)
    }

    /// Its own parameters, each with the value of its name in `given` or else with its default.
    pub(super) fn complete(&self, given: &Params) -> Result<Params> {
        let mut params = Params::default();
        for (name, Param { default, help, origin }) in &self.params {
            let by_default = || Some((default.clone()?, None));
            let Some(value) = given.0.get(name).cloned().or_else(by_default) else {
                let help = help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
                return Err(origin.mistake(format!(
                    "the parameter `{name}`{help} has no value; give it with `--param {name}=VALUE`, or in a test's `params`"
                )));
            };
            params.0.insert(name.clone(), value);
        }
        Ok(params)
    }

    /// The plugins.toml that it names.
    pub fn plugins(&self, params: &Params) -> Result<Option<PathBuf>> {
        let Some((path, origin)) = &self.plugins else { return Ok(None) };
        params.located(path, &origin.folder, origin).map(Some)
    }
}

impl Params {
    /// Replaces each `{params.NAME}`. What a value holds stays as it is.
    pub(super) fn fill(&self, text: &str, origin: &Origin) -> Result<String> {
        let mut pieces = text.split(OPENING);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let unclosed = || origin.mistake(format!("`{OPENING}` is not closed by `}}`"));
            let (name, rest) = piece.split_once('}').ok_or_else(unclosed)?;
            let Some((value, _)) = self.0.get(name) else {
                let declared = self.0.keys().map(String::as_str);
                return Err(origin.mistake(unknown("parameter", name, declared)));
            };
            filled.extend([value, rest]);
        }
        Ok(filled)
    }

    /// The folder that a path is relative to, and the path. One whose first part is a parameter
    /// that was given starts where that was: on the command line, in the current folder.
    pub(super) fn path(
        &self,
        text: &str,
        folder: &Path,
        origin: &Origin,
    ) -> Result<(PathBuf, PathBuf)> {
        let path = self.fill(text, origin)?;
        refuse_shell_syntax(&path).map_err(|cause| origin.mistake(cause))?;
        let first =
            text.split('/').next().and_then(|it| it.strip_prefix(OPENING)?.strip_suffix('}'));
        let given = first.and_then(|name| self.0.get(name));
        // An empty value would turn the rest into a path from the root.
        if let Some(name) = first.filter(|_| given.is_some_and(|(value, _)| value.is_empty())) {
            return Err(origin
                .mistake(format!("this path starts with the parameter `{name}`, which is empty")));
        }
        let folder = given.and_then(|(_, folder)| folder.as_deref()).unwrap_or(folder);
        Ok((folder.into(), path.into()))
    }

    /// The same as one path.
    pub(super) fn located(&self, text: &str, folder: &Path, origin: &Origin) -> Result<PathBuf> {
        self.path(text, folder, origin).map(|(folder, path)| folder.join(path))
    }
}
