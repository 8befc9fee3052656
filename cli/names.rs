//! The only place where the command line names plugins, their options and built-in pipelines.

/// A plugin's name and one of its options.
pub type OptionName = (&'static str, &'static str);

pub const DEFAULT_EXPORTER: &str = "processed";
pub const DEFAULT_PIPELINE: &str = "default";
pub const DIFF: &str = "diff";
pub const DIGEST: &str = "digest";
pub const VIEWER_FORMAT: &str = "processed";
pub const SAMPLY_FORMAT: &str = "processed";
pub const PERF_FORMAT: &str = "perf-script";
pub const MERGE: &str = "merge";
pub const DEMANGLERS: [&str; 2] = ["demangle", "lean-demangle"];

pub const RAW_NAMES: OptionName = ("lean-demangle", "raw");
pub const SERVER: OptionName = ("symbolicate", "server");
pub const SYMBOL_DIRS: OptionName = ("symbolicate", "dirs");

/// The endings of profiles, beyond those that choose an exporter.
pub const INPUT_ENDINGS: [&str; 6] = [".gz", ".cpuprofile", ".perf", ".pb", ".prof", ".collapsed"];

/// The options of [`DIGEST`] and [`DIFF`] that have flags.
pub mod report {
    pub const FAIL_ABOVE: &str = "fail_above";
    pub const LIST_THREADS: &str = "list_threads";
    pub const STYLE: &str = "style";
    pub const JSON_STYLE: &str = "json";
    pub const THREAD: &str = "thread";
    pub const WATCH: &str = "watch";
}
