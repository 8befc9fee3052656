//! plugins.toml: lists of functions, option defaults, named pipelines and external plugins.

use std::collections::BTreeMap;
use std::path::Path;

use super::external::Declaration;
use super::toml_file::TomlFile;
use super::{Origin, PipelineFile, Settings, migrate};
use crate::Result;
use crate::wording::unknown;

pub(super) const IDLE: &str = "idle";
pub(super) const FUNCTIONS: &str = "functions";

/// One or more plugins.toml files, each laid over those before it.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// By plugin name, with where the name was first written.
    pub(super) defaults: BTreeMap<String, (Origin, Settings)>,
    pub(super) externals: BTreeMap<String, Declaration>,
    pub(super) idle: Settings,
    /// The lists that several reports share.
    pub(super) functions: Settings,
    pub pipelines: BTreeMap<String, PipelineFile>,
}

impl Config {
    pub fn overlay_text(&mut self, label: &str, text: &str) -> Result<()> {
        self.overlay(&TomlFile::new(label, text))
    }

    pub fn overlay_file(&mut self, path: &Path) -> Result<()> {
        self.overlay(&TomlFile::read(path, path)?)
    }

    /// Defaults and lists are replaced key by key, all else whole.
    fn overlay(&mut self, file: &TomlFile) -> Result<()> {
        let mut idle = Settings::new();
        for (section, origin, node) in file.entries(&file.parse()?)? {
            match section {
                IDLE => idle.extend(file.settings(node)?),
                FUNCTIONS => self.functions.extend(file.settings(node)?),
                "defaults" | "external" => {
                    for (name, origin, node) in file.entries(node)? {
                        let mut settings = file.settings(node)?;
                        migrate::move_idle_lists(&mut settings, &mut idle);
                        if section == "external" {
                            let declaration = Declaration::read(file, node, origin, settings)?;
                            self.externals.insert(name.into(), declaration);
                            continue;
                        }
                        if name == "digest" {
                            migrate::move_function_lists(&mut settings, &mut self.functions);
                        }
                        let known = self.defaults.entry(name.into());
                        known.or_insert((origin, Settings::new())).1.extend(settings);
                    }
                }
                "pipeline" => {
                    for (name, _, node) in file.entries(node)? {
                        self.pipelines.insert(name.into(), file.named_pipeline(node)?);
                    }
                }
                _ => {
                    let sections = ["defaults", "external", "pipeline", IDLE, FUNCTIONS];
                    return Err(origin.mistake(unknown("section", section, sections)));
                }
            }
        }
        self.idle.extend(idle);
        Ok(())
    }
}
