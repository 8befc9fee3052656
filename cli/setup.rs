//! Gathers the plugins, and the built-in and the user's plugins.toml.

use std::env;
use std::path::{Path, PathBuf};

use profpipe_core::pipeline::{Config, Registry, Setup};
use profpipe_core::{Result, user_folders};

use crate::names::DEFAULT_EXPORTER;

const BUILT_IN: &str = include_str!("../plugins.toml");

/// Which plugins.toml of the user's is laid over the built-in one.
#[derive(Clone, Default)]
pub struct UserFiles {
    /// That of the environment or the configuration folder.
    usual: Option<PathBuf>,
    /// That of `--plugins`.
    named: Option<PathBuf>,
}

impl UserFiles {
    pub fn new(named: Option<PathBuf>) -> Self {
        Self { usual: named.is_none().then(usual_user_file).flatten(), named }
    }

    /// For tests, which must give the same result for every user and from any folder.
    pub fn only_named(named: Option<PathBuf>) -> Result<Self> {
        Ok(Self { usual: None, named: named.map(std::path::absolute).transpose()? })
    }

    /// A pipeline's own file beats the usual one, and `--plugins` beats that.
    pub fn load(&self, of_pipeline: Option<&Path>) -> Result<Setup> {
        let mut config = Config::default();
        config.overlay_text("built-in plugins.toml", BUILT_IN)?;
        for path in
            [self.usual.as_deref(), of_pipeline, self.named.as_deref()].into_iter().flatten()
        {
            config.overlay_file(path)?;
        }
        Setup::new(Registry::linked()?, config, DEFAULT_EXPORTER)
    }
}

/// Never one in the current folder: the file can name commands, and a checkout is not trusted.
fn usual_user_file() -> Option<PathBuf> {
    let named = env::var_os("PROFPIPE_PLUGINS").filter(|value| !value.is_empty());
    let usual = || Some(user_folders::config()?.join("plugins.toml")).filter(|file| file.exists());
    named.map(PathBuf::from).or_else(usual)
}
