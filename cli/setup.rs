//! Gathers the plugins, and the built-in and the user's plugins.toml.

use std::env;
use std::path::{Path, PathBuf};

use profpipe_core::Result;
use profpipe_core::pipeline::{Config, Registry, Setup};

use crate::names::DEFAULT_EXPORTER;

const BUILT_IN: &str = include_str!("../plugins.toml");

pub fn load(user_file: Option<&Path>) -> Result<Setup> {
    let mut config = Config::default();
    config.overlay_text("built-in plugins.toml", BUILT_IN)?;
    if let Some(path) = user_file.map(Path::to_owned).or_else(usual_user_file) {
        config.overlay_file(&path)?;
    }
    Setup::new(Registry::linked()?, config, DEFAULT_EXPORTER)
}

/// Never one in the current folder: the file can name commands, and a checkout is not trusted.
fn usual_user_file() -> Option<PathBuf> {
    let variable =
        |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("PROFPIPE_PLUGINS").or_else(|| {
        let system_folder = || {
            if cfg!(windows) { variable("APPDATA") } else { Some(env::home_dir()?.join(".config")) }
        };
        let folder = variable("XDG_CONFIG_HOME")
            .or_else(system_folder)
            .filter(|folder| folder.is_absolute())?;
        Some(folder.join("profpipe").join("plugins.toml")).filter(|file| file.exists())
    })
}
