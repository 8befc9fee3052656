//! Options that several plugins share.

use profpipe_core::plugin::{OptionSpec, OptionType};

/// Hand its value to `Profile::choose_weight`. `--weight` sets it on every stage.
pub(crate) const WEIGHT: OptionSpec = OptionSpec::new(
    "weight",
    OptionType::Text,
    "The type of weight to use, such as `alloc_space`; by default the profile's own choice",
);

/// `--symbol-dir` adds to it.
pub(crate) const SYMBOL_DIRS: OptionSpec = OptionSpec::new(
    "dirs",
    OptionType::List(&OptionType::Path),
    "Further folders with binaries and debug files",
)
.with_default("[]");

/// The plugin whose folders also serve an importer that needs binaries.
pub(crate) const SYMBOL_DIRS_OF: &str = "symbolicate";

/// The plugin under whose name plugins.toml has the lists of functions, for all that use them.
pub(crate) const LISTS_OF: &str = "digest";

/// A list of functions, whose built-in value is in plugins.toml.
pub(crate) const fn names(name: &'static str, doc: &'static str) -> OptionSpec {
    OptionSpec::new(name, OptionType::List(&OptionType::Text), doc).with_default("[]")
}
