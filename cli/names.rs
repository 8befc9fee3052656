//! The only place where the command line names plugins, their options and built-in pipelines.

/// A plugin's name and one of its options.
pub type OptionName = (&'static str, &'static str);

pub const COUNTERS: &str = "counters";
pub const DEFAULT_EXPORTER: &str = "processed";
pub const DEFAULT_PIPELINE: &str = "default";
pub const DIFF: &str = "diff";
pub const DIGEST: &str = "digest";
pub const INFO: &str = "info";
pub const MARKERS: &str = "markers";
pub const PEEK: &str = "peek";
pub const SNAPSHOT: &str = "snapshot";
pub const TOP: &str = "top";
pub const TREE: &str = "tree";
/// The file of each of several runs, in a format that loses nothing.
pub const RUN_ENDING: &str = ".json.gz";
pub const VIEWER_FORMAT: &str = "processed";
/// The formats that hold the whole model.
pub const LOSSLESS_FORMATS: [&str; 2] = ["processed", "jslb"];
/// The one that holds a call graph.
pub const GRAPH_FORMAT: &str = "jsonl";
pub const ESTIMATE_STACKS: &str = "estimate-stacks";
pub const SAMPLY_FORMAT: &str = "processed";
pub const PERF_FORMAT: &str = "perf-data";
pub const NODE_FORMAT: &str = "cpuprofile";
pub const JFR_FORMAT: &str = "jfr";
pub const PYTHON_FORMAT: &str = "processed";
pub const PY_SPY_FORMAT: &str = "speedscope";
pub const SYMBOLICATE: &str = "symbolicate";
pub const MERGE: &str = "merge";
pub const SUM: &str = "sum";
pub const SHRINK: &str = "shrink";
pub const DEMANGLERS: [&str; 2] = ["demangle", "lean-demangle"];

pub const KEEP_THREADS: OptionName = (SUM, "keep_threads");
pub const SUM_UNTIMED: OptionName = (MERGE, "sum_untimed");
pub const RAW_NAMES: OptionName = ("lean-demangle", "raw");
pub const DEBUGINFOD: OptionName = ("symbolicate", "debuginfod");
pub const SERVER: OptionName = ("symbolicate", "server");
pub const SYMBOL_DIRS: OptionName = ("symbolicate", "dirs");
pub const SYMBOL_STORES: OptionName = ("symbolicate", "stores");

/// The item of [`DEBUGINFOD`] that stands for the servers in the environment.
pub const DEBUGINFOD_URLS: &str = "$DEBUGINFOD_URLS";

/// The option that `--weight` sets, on whichever plugins have it.
pub const WEIGHT: &str = "weight";

/// The options of reports that have flags.
pub mod report {
    pub const FAIL_ABOVE: &str = "fail_above";
    pub const FAIL_SLOWER: &str = "fail_slower";
    pub const MAX_CHANGES: &str = "max_changes";
    pub const PER_SECOND: &str = "per_second";
    pub const FULL_NAMES: &str = "full_names";
    pub const ROWS: &str = "rows";
    pub const IDLE: &str = "idle";
    pub const ALSO: &str = "also";
    pub const ASM: &str = "asm";
    pub const BINARY_DIRS: &str = "binary_dirs";
    pub const BY: &str = "by";
    pub const SORT: &str = "sort";
    pub const INVERTED: &str = "inverted";
    pub const ROOT: &str = "root";
    pub const MIN: &str = "min";
    pub const DEPTH: &str = "depth";
    pub const PATTERN: &str = "pattern";
    pub const SOURCE_DIRS: &str = "source_dirs";
    pub const LIST_THREADS: &str = "list_threads";
    pub const STYLE: &str = "style";
    pub const CSV_STYLE: &str = "csv";
    pub const JSON_STYLE: &str = "json";
    pub const MARKDOWN_STYLE: &str = "markdown";
    pub const THREAD: &str = "thread";
    pub const WATCH: &str = "watch";
}
