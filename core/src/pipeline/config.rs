//! plugins.toml: option defaults, named pipelines and external plugins.

use std::collections::BTreeMap;
use std::path::Path;

use super::file::TomlFile;
use super::{Origin, Pipeline, Settings};
use crate::Result;
use crate::wording::unknown;

/// One or more plugins.toml files, each laid over those before it.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// By plugin name, with where the name was first written.
    pub(super) defaults: BTreeMap<String, (Origin, Settings)>,
    pub(super) externals: BTreeMap<String, (Origin, Settings)>,
    pub pipelines: BTreeMap<String, Pipeline>,
}

impl Config {
    pub fn overlay_text(&mut self, label: &str, text: &str) -> Result<()> {
        self.overlay(&TomlFile::new(label, text))
    }

    pub fn overlay_file(&mut self, path: &Path) -> Result<()> {
        self.overlay(&TomlFile::read(path)?)
    }

    /// Defaults are replaced option by option, all else whole.
    fn overlay(&mut self, file: &TomlFile) -> Result<()> {
        const SECTIONS: [&str; 3] = ["defaults", "external", "pipeline"];
        for (section, origin, node) in file.entries(&file.parse()?)? {
            if !SECTIONS.contains(&section) {
                return Err(origin.mistake(unknown("section", section, SECTIONS)));
            }
            for (name, origin, node) in file.entries(node)? {
                if section == "defaults" {
                    let (_, settings) =
                        self.defaults.entry(name.into()).or_insert((origin, Settings::new()));
                    settings.extend(file.settings(node)?);
                } else if section == "external" {
                    self.externals.insert(name.into(), (origin, file.settings(node)?));
                } else {
                    // A named pipeline is run from anywhere, so its files are in the current folder.
                    self.pipelines.insert(name.into(), file.pipeline(node, Path::new(""))?);
                }
            }
        }
        Ok(())
    }
}
