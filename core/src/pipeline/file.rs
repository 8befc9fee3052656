//! Reads pipeline files, and the TOML that they share with plugins.toml, keeping line numbers.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::config::IDLE;
use super::{Origin, Pipeline, Setting, Settings, Stage, migrate};
use crate::input::side_files::open_side_file;
use crate::model::Side;
use crate::wording::unknown;
use crate::{Error, Result};

const LARGEST_FILE: u64 = 16 << 20;

type Node<'a> = Spanned<DeValue<'a>>;

pub(super) struct TomlFile {
    label: String,
    folder: PathBuf,
    text: String,
    line_ends: Vec<usize>,
}

impl TomlFile {
    pub(super) fn new(label: &str, text: &str) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Self { label: label.into(), folder: PathBuf::new(), text: text.into(), line_ends }
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let label = path.display().to_string();
        let mut bytes = Vec::new();
        open_side_file(path)
            .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::usage(error).at(&label))?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed || bytes.len() as u64 > LARGEST_FILE {
            return Err(Error::usage("is not a TOML file in UTF-8 or UTF-16").at(label));
        }
        Ok(Self {
            folder: path.parent().unwrap_or(Path::new("")).into(),
            ..Self::new(&label, &text)
        })
    }

    pub(super) fn parse(&self) -> Result<Node<'_>> {
        let table = DeTable::parse(&self.text).map_err(|error| self.syntax_error(&error))?;
        Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        self.origin(error.span().unwrap_or_default()).mistake(error.message())
    }

    fn origin(&self, span: Range<usize>) -> Origin {
        let line = 1 + self.line_ends.partition_point(|&end| end < span.start);
        Origin { label: format!("{}:{line}", self.label), folder: self.folder.clone() }
    }

    /// The entries of a table, each with where its key stands.
    pub(super) fn entries<'n, 't>(
        &self,
        node: &'n Node<'t>,
    ) -> Result<Vec<(&'n str, Origin, &'n Node<'t>)>> {
        let found = node.get_ref().type_str();
        let no_table =
            || self.origin(node.span()).mistake(format!("expected a table, found {found}"));
        let table = node.get_ref().as_table().ok_or_else(no_table)?;
        Ok(table
            .iter()
            .map(|(key, value)| (&**key.get_ref(), self.origin(key.span()), value))
            .collect())
    }

    pub(super) fn settings(&self, node: &Node) -> Result<Settings> {
        let setting = |(key, origin, value): (&str, Origin, &Node)| {
            let value = toml::Value::deserialize(ValueDeserializer::from(value.clone()));
            Ok((key.into(), Setting { value: value.map_err(|e| self.syntax_error(&e))?, origin }))
        };
        self.entries(node)?.into_iter().map(setting).collect()
    }

    /// A pipeline whose inputs and outputs are relative to `folder`.
    pub(super) fn pipeline(&self, node: &Node, folder: &Path) -> Result<Pipeline> {
        let mut pipeline = Pipeline::default();
        for (section, origin, stages) in self.entries(node)? {
            let list = match section {
                "input" => &mut pipeline.inputs,
                "transform" => &mut pipeline.transforms,
                "output" => &mut pipeline.outputs,
                IDLE => {
                    pipeline.idle.extend(self.settings(stages)?);
                    continue;
                }
                _ => {
                    return Err(origin.mistake(unknown(
                        "section",
                        section,
                        ["input", "transform", "output", IDLE],
                    )));
                }
            };
            let not_a_list = || {
                origin.mistake(format!("write each stage as `[[{section}]]`, in double brackets"))
            };
            for stage in stages.get_ref().as_array().ok_or_else(not_a_list)?.iter() {
                list.push(self.stage(stage, section, folder)?);
            }
        }
        for stage in pipeline.transforms.iter_mut().chain(&mut pipeline.outputs) {
            migrate::move_idle_lists(&mut stage.options, &mut pipeline.idle);
        }
        Ok(pipeline)
    }

    fn stage(&self, node: &Node, section: &str, folder: &Path) -> Result<Stage> {
        let mut options = self.settings(node)?;
        let origin =
            options.get("use").map_or_else(|| self.origin(node.span()), |s| s.origin.clone());
        let mut text_of = |key: &str| match options.remove(key) {
            None => Ok(None),
            Some(Setting { value: toml::Value::String(text), .. }) => Ok(Some(text)),
            Some(setting) => Err(setting.origin.mistake(format!("`{key}` must be a string"))),
        };
        let plugin = text_of("use")?;
        let path = if section != "transform" { text_of("path")?.map(PathBuf::from) } else { None };
        let named = options.get("side").filter(|_| section == "input");
        let side = Side::BOTH
            .into_iter()
            .find(|it| named.is_some_and(|named| named.value.as_str() == Some(it.name())));
        match (side, named) {
            (Some(_), _) => drop(options.remove("side")),
            // An importer that is named may have an option of that name.
            (None, Some(named)) if plugin.is_none() => {
                return Err(named.origin.mistake("`side` must be \"base\" or \"new\""));
            }
            _ => {}
        }
        Ok(Stage { plugin, path, folder: folder.into(), options, side, origin })
    }
}

impl Pipeline {
    /// Reads a pipeline file.
    pub fn read(path: &Path) -> Result<Self> {
        let file = TomlFile::read(path)?;
        file.pipeline(&file.parse()?, &file.folder)
    }
}
