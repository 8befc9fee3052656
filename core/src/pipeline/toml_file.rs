//! Reads TOML, keeping line numbers.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::{Origin, Setting, Settings};
use crate::input::side_files::open_side_file;
use crate::{Error, Result};

const LARGEST_FILE: u64 = 16 << 20;

pub(super) type Node<'a> = Spanned<DeValue<'a>>;

pub(super) struct TomlFile {
    label: String,
    pub folder: PathBuf,
    text: String,
    line_ends: Vec<usize>,
}

impl TomlFile {
    pub(super) fn new(label: &str, text: &str) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Self { label: label.into(), folder: PathBuf::new(), text: text.into(), line_ends }
    }

    pub(super) fn read(path: &Path, label: &Path) -> Result<Self> {
        let label = label.display().to_string();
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

    pub(super) fn origin(&self, span: Range<usize>) -> Origin {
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

    /// The tables of a list such as `[[output]]`, whose key stands at `origin`.
    pub(super) fn tables<'n, 't>(
        &self,
        heading: &str,
        origin: &Origin,
        node: &'n Node<'t>,
    ) -> Result<&'n [Node<'t>]> {
        let what = if heading == "test" { "test" } else { "stage" };
        let no_list =
            || origin.mistake(format!("write each {what} as `[[{heading}]]`, in double brackets"));
        Ok(node.get_ref().as_array().ok_or_else(no_list)?)
    }
}
