//! The flags that several commands share.

use clap::Args;
use profpipe_core::plugin::ByteSize;

use crate::names::DEBUGINFOD_URLS;

/// For the commands that build their pipeline from flags.
#[derive(Args)]
#[command(next_help_heading = "Transforms")]
pub struct ChainArgs {
    /// Add a transform; VALUE sets its main option
    #[arg(short = 't', long = "transform", value_name = "NAME[=VALUE]")]
    pub transforms: Vec<String>,

    /// Skip the default chain: symbolicate, demangle, lean-demangle
    #[arg(long)]
    pub no_default_transforms: bool,

    #[command(flatten)]
    pub shared: SharedArgs,
}

/// For every command that runs a pipeline.
#[derive(Args)]
pub struct SharedArgs {
    /// Set an option on every stage of that name, or on the stage with that id
    #[arg(long = "set", value_name = "PLUGIN.KEY=VALUE", help_heading = "Plugins")]
    pub settings: Vec<String>,

    /// Use this weight, such as `alloc_space` or `cache-misses`, in every stage that takes one
    #[arg(long, value_name = "NAME", help_heading = "Plugins")]
    pub weight: Option<String>,

    /// Ask this /symbolicate/v5 server for names
    #[arg(long, value_name = "URL", help_heading = "Symbols")]
    pub server: Option<String>,

    /// Also look for binaries and debug files in this folder
    #[arg(long = "symbol-dir", value_name = "DIR", help_heading = "Symbols")]
    pub symbol_dirs: Vec<String>,

    /// Download debug files from this debuginfod server, or from those in DEBUGINFOD_URLS
    #[arg(long, value_name = "URL", help_heading = "Symbols")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = DEBUGINFOD_URLS)]
    pub debuginfod: Vec<String>,

    /// Download symbols from this Breakpad or Microsoft symbol store
    #[arg(long = "symbol-store", value_name = "URL", help_heading = "Symbols")]
    pub symbol_stores: Vec<String>,

    /// Fail on any warning, and write nothing
    #[arg(long, help_heading = "Running")]
    pub strict: bool,

    /// Refuse an input or a download that is larger than this, uncompressed
    #[arg(long, value_name = "SIZE", default_value = "8GiB", value_parser = size, help_heading = "Running")]
    pub max_input_size: u64,

    /// Make each output fit this size, such as 1MiB or 25MB, by giving up detail
    #[arg(long, value_name = "SIZE", help_heading = "Running")]
    pub max_size: Option<String>,

    /// Print the equivalent pipeline file and stop
    #[arg(long, help_heading = "Running")]
    pub print_pipeline: bool,

    /// Print errors only
    #[arg(short, long, conflicts_with = "verbose", help_heading = "Running")]
    pub quiet: bool,

    /// Also print the time of each stage, and what a format cannot hold
    #[arg(short, long, help_heading = "Running")]
    pub verbose: bool,
}

/// The default of `--max-input-size`.
pub const MAX_INPUT_BYTES: u64 = 8 << 30;

fn size(text: &str) -> Result<u64, String> {
    text.parse().map(|ByteSize(bytes)| bytes)
}
