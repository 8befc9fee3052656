//! Gathers the plugins, and the built-in and the user's plugins.toml.

use std::env;
use std::path::{Path, PathBuf};

use profpipe_core::pipeline::{Config, Registry, Setup};
use profpipe_core::{Result, user_folders};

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
    let named = env::var_os("PROFPIPE_PLUGINS").filter(|value| !value.is_empty());
    let usual = || Some(user_folders::config()?.join("plugins.toml")).filter(|file| file.exists());
    named.map(PathBuf::from).or_else(usual)
}
