//! profpipe's own folders among the user's.

use std::env;
use std::path::PathBuf;

/// Where plugins.toml is.
pub fn config() -> Option<PathBuf> {
    find("XDG_CONFIG_HOME", "APPDATA", ".config")
}

/// Where downloads are kept.
pub fn cache() -> Option<PathBuf> {
    find("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache")
}

/// Never a relative path: the current folder may be a checkout, which is not trusted.
fn find(xdg_variable: &str, windows_variable: &str, in_home: &str) -> Option<PathBuf> {
    let variable =
        |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = || {
        if cfg!(windows) {
            variable(windows_variable)
        } else {
            Some(env::home_dir()?.join(in_home))
        }
    };
    let folder = variable(xdg_variable).or_else(usual).filter(|folder| folder.is_absolute())?;
    Some(folder.join("profpipe"))
}
