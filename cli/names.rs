//! The only place where the command line names plugins, their options and built-in pipelines.

/// A plugin's name and one of its options.
pub type OptionName = (&'static str, &'static str);

pub const DEFAULT_EXPORTER: &str = "processed";
pub const DEFAULT_PIPELINE: &str = "default";
pub const MERGE: &str = "merge";
pub const DEMANGLERS: [&str; 2] = ["demangle", "lean-demangle"];

pub const RAW_NAMES: OptionName = ("lean-demangle", "raw");
pub const SERVER: OptionName = ("symbolicate", "server");
pub const SYMBOL_DIRS: OptionName = ("symbolicate", "dirs");
