//! profpipe's own folders among the user's: by the XDG variables, and under `AppData` on Windows.

use std::path::PathBuf;

use etcetera::{BaseStrategy, choose_base_strategy};

/// Where plugins.toml is.
pub fn config() -> Option<PathBuf> {
    own_folder(choose_base_strategy().ok()?.config_dir())
}

/// Where downloads are kept.
pub fn cache() -> Option<PathBuf> {
    own_folder(choose_base_strategy().ok()?.cache_dir())
}

/// Never a relative path: the current folder may be a checkout, which is not trusted.
fn own_folder(base: PathBuf) -> Option<PathBuf> {
    base.is_absolute().then(|| base.join("profpipe"))
}
