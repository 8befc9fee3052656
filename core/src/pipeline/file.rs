//! A pipeline as a file or plugins.toml declares it: with its parameters open, and its tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use toml::Value;

use super::config::IDLE;
use super::params::{Argument, Param};
use super::toml_file::{Node, TomlFile};
use super::{Origin, Pipeline, Setting, Settings, Stage, migrate};
use crate::Result;
use crate::model::Side;
use crate::wording::unknown;

const SECTIONS: [&str; 7] = ["input", "transform", "output", IDLE, "params", "plugins", "test"];

#[derive(Clone, Debug, Default)]
pub struct PipelineFile {
    pub(super) pipeline: Pipeline,
    pub params: BTreeMap<String, Param>,
    pub(super) plugins: Option<(String, Origin)>,
    pub tests: Vec<Test>,
}

/// A run whose outputs are compared with snapshots.
#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    /// In place of the pipeline's, if there are any.
    pub inputs: Vec<String>,
    pub arguments: Vec<Argument>,
    pub origin: Origin,
}

impl PipelineFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_as(path, path)
    }

    /// Messages call it `label`.
    pub fn read_as(path: &Path, label: &Path) -> Result<Self> {
        let file = TomlFile::read(path, label)?;
        file.pipeline(&file.parse()?, &file.folder)
    }
}

impl TomlFile {
    /// One that is run by its name, from anywhere, so its files are in the current folder.
    pub(super) fn named_pipeline(&self, node: &Node) -> Result<PipelineFile> {
        let mut sections = self.entries(node)?.into_iter();
        match sections.find(|(section, ..)| ["plugins", "test"].contains(section)) {
            Some((section, origin, _)) => {
                Err(origin
                    .mistake(format!("only a pipeline in a file of its own takes `{section}`")))
            }
            None => self.pipeline(node, Path::new("")),
        }
    }

    /// Its inputs and outputs are relative to `folder`.
    fn pipeline(&self, node: &Node, folder: &Path) -> Result<PipelineFile> {
        let mut file = PipelineFile::default();
        let pipeline = &mut file.pipeline;
        for (section, origin, node) in self.entries(node)? {
            let tables = || self.tables(section, &origin, node);
            match section {
                "input" => pipeline.inputs = self.ends(section, tables()?, folder)?,
                "transform" => pipeline.transforms = self.transforms(tables()?)?,
                "output" => pipeline.outputs = self.ends(section, tables()?, folder)?,
                IDLE => pipeline.idle = self.settings(node)?,
                "params" => file.params = self.params(node)?,
                "plugins" => file.plugins = Some((self.plugins_path(node, &origin)?, origin)),
                "test" => file.tests = self.tests(tables()?)?,
                _ => return Err(origin.mistake(unknown("section", section, SECTIONS))),
            }
        }
        for stage in pipeline.transforms.iter_mut().chain(&mut pipeline.outputs) {
            migrate::move_idle_lists(&mut stage.options, &mut pipeline.idle);
        }
        Ok(file)
    }

    fn plugins_path(&self, node: &Node, origin: &Origin) -> Result<String> {
        let path = node.get_ref().as_str().map(String::from);
        path.ok_or_else(|| origin.mistake("`plugins` must be the path of a plugins.toml"))
    }

    fn stage(&self, node: &Node) -> Result<Stage> {
        let mut options = self.settings(node)?;
        // TOML gives a key to the heading above it.
        if let Some(setting) = options
            .get("plugins")
            .filter(|it| it.value.as_str().is_some_and(|it| it.ends_with(".toml")))
        {
            return Err(setting
                .origin
                .mistake("`plugins` must stand at the top of the file, before any heading"));
        }
        let named = options.get("use").or(options.get("pipeline"));
        let origin = named.map_or_else(|| self.origin(node.span()), |it| it.origin.clone());
        let plugin = take_text(&mut options, "use")?;
        Ok(Stage { plugin, options, origin, ..Stage::default() })
    }

    fn transforms(&self, nodes: &[Node]) -> Result<Vec<Stage>> {
        let mut stages = Vec::new();
        for node in nodes {
            if let Some(name) = node.get_ref().as_str() {
                let cause = format!("write a transform as a table: `{{ use = {name:?} }}`");
                return Err(self.origin(node.span()).mistake(cause));
            }
            let mut stage = self.stage(node)?;
            if stage.plugin.is_none() {
                stage.include = take_text(&mut stage.options, "pipeline")?;
            }
            if let Some((key, setting)) =
                stage.include.as_ref().and(stage.options.first_key_value())
            {
                let cause =
                    format!("a stage that includes a pipeline takes no other key, but has `{key}`");
                return Err(setting.origin.mistake(cause));
            }
            stages.push(stage);
        }
        Ok(stages)
    }

    /// Inputs or outputs. An input with several paths becomes a stage for each.
    fn ends(&self, section: &str, nodes: &[Node], folder: &Path) -> Result<Vec<Stage>> {
        let mut stages = Vec::new();
        for node in nodes {
            let mut stage = Stage { folder: folder.into(), ..self.stage(node)? };
            self.take_branch(section, node, &mut stage)?;
            let paths = if section == "input" {
                stage.side = take_side(&mut stage)?;
                take_texts(&mut stage.options, "path")?
            } else {
                Vec::from_iter(take_text(&mut stage.options, "path")?)
            };
            let mut paths = paths.into_iter().map(PathBuf::from);
            stages.push(Stage { path: paths.next(), ..stage.clone() });
            // They get the first one's transforms once those are resolved.
            (stage.continues, stage.transforms) = (true, Vec::new());
            stages.extend(paths.map(|path| Stage { path: Some(path), ..stage.clone() }));
        }
        Ok(stages)
    }

    fn take_branch(&self, section: &str, node: &Node, stage: &mut Stage) -> Result<()> {
        let mut entries = self.entries(node)?.into_iter();
        let Some((key, origin, branch)) = entries.find(|(key, ..)| *key == "transform") else {
            return Ok(());
        };
        // A plugin may have an option of that name, but no option holds tables.
        let holds_tables = stage.options[key].items().iter().all(Value::is_table);
        if holds_tables || stage.plugin.is_none() {
            let tables = self.tables(&format!("{section}.transform"), &origin, branch)?;
            stage.transforms = self.transforms(tables)?;
            stage.options.remove(key);
        }
        Ok(())
    }

    fn tests(&self, nodes: &[Node]) -> Result<Vec<Test>> {
        // Some file systems would take two names that differ in case for one.
        let mut tests: IndexMap<String, Test> = IndexMap::new();
        for node in nodes {
            let test = self.test(node)?;
            if let Some(other) = tests.get(&test.file_name().to_lowercase()) {
                let cause = format!(
                    "`{}` and the test at {} would share their snapshots; rename one",
                    test.name, other.origin.label
                );
                return Err(test.origin.mistake(cause));
            }
            tests.insert(test.file_name().to_lowercase(), test);
        }
        Ok(tests.into_values().collect())
    }

    fn test(&self, node: &Node) -> Result<Test> {
        let (mut keys, origin) = (self.settings(node)?, self.origin(node.span()));
        let name = take_text(&mut keys, "name")?.filter(|name| !name.is_empty());
        let inputs = take_texts(&mut keys, "input")?;
        let mut arguments = Vec::new();
        for (key, origin, value) in self.entries(node)? {
            match key {
                "name" | "input" => {}
                "params" => arguments = self.arguments(value)?,
                _ => return Err(origin.mistake(unknown("key", key, ["name", "input", "params"]))),
            }
        }
        let name = name.ok_or_else(|| origin.mistake("a test needs a `name`"))?;
        Ok(Test { name, inputs, arguments, origin })
    }
}

impl Test {
    /// Its name as part of a file's.
    pub fn file_name(&self) -> String {
        as_file_name(&self.name)
    }
}

/// With a dash for each character that some system does not allow, or that needs quoting.
pub fn as_file_name(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric() && !"._".contains(c), "-")
}

pub(super) fn take_text(settings: &mut Settings, key: &str) -> Result<Option<String>> {
    match settings.remove(key) {
        None => Ok(None),
        Some(Setting { value: Value::String(text), .. }) => Ok(Some(text)),
        Some(setting) => Err(setting.origin.mistake(format!("`{key}` must be a string"))),
    }
}

fn take_texts(settings: &mut Settings, key: &str) -> Result<Vec<String>> {
    let Some(setting) = settings.remove(key) else { return Ok(Vec::new()) };
    let items = setting.items().iter();
    let texts: Option<Vec<String>> = items.map(|it| it.as_str().map(String::from)).collect();
    let mistake =
        || setting.origin.mistake(format!("`{key}` must be a string, or a list of one or more"));
    texts.filter(|texts| !texts.is_empty()).ok_or_else(mistake)
}

fn take_side(input: &mut Stage) -> Result<Option<Side>> {
    let Some(named) = input.options.get("side") else { return Ok(None) };
    let side = Side::BOTH.into_iter().find(|side| named.value.as_str() == Some(side.name()));
    // An importer that is named may have an option of that name.
    if side.is_none() && input.plugin.is_none() {
        return Err(named.origin.mistake("`side` must be \"base\" or \"new\""));
    }
    if side.is_some() {
        input.options.remove("side");
    }
    Ok(side)
}
