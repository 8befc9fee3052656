//! Reads the pipeline files and plugins.toml of earlier releases as today's.

use super::Settings;

/// Until 0.2 these were options of each plugin that needed them.
pub(super) const IDLE_KEYS: [(&str, &str); 5] = [
    ("idle_macos", "macos"),
    ("idle_linux", "linux"),
    ("idle_windows", "windows"),
    ("idle_runtimes", "runtimes"),
    ("kernel_entries", "kernel_entries"),
];

/// Until 0.2 every report took these from `[defaults.digest]`.
const FUNCTION_KEYS: [&str; 3] = ["boilerplate", "boilerplate_files", "entry_points"];

/// Moves a plugin's idle lists to its file's `[idle]`. A run has one list of each kind, so those of
/// several plugins are joined.
pub(super) fn move_idle_lists(options: &mut Settings, idle: &mut Settings) {
    for (old, new) in IDLE_KEYS {
        let Some(mut setting) = options.remove(old) else { continue };
        if let Some(earlier) = idle.get(new) {
            setting.value = [earlier.items(), setting.items()].concat().into();
        }
        idle.insert(new.into(), setting);
    }
}

pub(super) fn move_function_lists(digest: &mut Settings, functions: &mut Settings) {
    functions.extend(FUNCTION_KEYS.into_iter().filter_map(|key| digest.remove_entry(key)));
}
