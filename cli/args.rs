//! The commands, and the flags that several of them share.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::commands::{convert, demangle, digest, manual, plugins, record, run, serve};

/// Convert, symbolicate, reshape and summarise CPU profiles
#[derive(Parser)]
#[command(
    name = "profpipe",
    version,
    after_help = "Exit status: 0 done, 1 failed, 2 wrong usage or pipeline, 3 a diff gate tripped."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Lay this plugins.toml over the built-in one [env: PROFPIPE_PLUGINS]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Plugins")]
    pub plugins: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Read profiles, make their names readable, and write them in any format
    Convert(convert::ConvertArgs),
    /// Say where the time went, on one screen, or compare two profiles
    Digest(digest::DigestArgs),
    /// Run a pipeline file, or a pipeline from plugins.toml by its name
    Run(run::RunArgs),
    /// Serve a profile to the Firefox Profiler, and open it in the browser
    Serve(serve::ServeArgs),
    /// Record a command, print its digest, and serve or write its profile
    Record(record::RecordArgs),
    /// Demangle Lean, Rust and C++ symbols, like c++filt
    Demangle(demangle::DemangleArgs),
    /// List the plugins, or one plugin's options
    Plugins(plugins::PluginsArgs),
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for each command
    Man(manual::ManArgs),
}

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
    /// Set an option on every stage of that name
    #[arg(long = "set", value_name = "PLUGIN.KEY=VALUE", help_heading = "Plugins")]
    pub settings: Vec<String>,

    /// Ask this /symbolicate/v5 server for names
    #[arg(long, value_name = "URL", help_heading = "Symbols")]
    pub server: Option<String>,

    /// Also look for binaries and debug files in this folder
    #[arg(long = "symbol-dir", value_name = "DIR", help_heading = "Symbols")]
    pub symbol_dirs: Vec<String>,

    /// Fail on any warning, and write nothing
    #[arg(long, help_heading = "Running")]
    pub strict: bool,

    /// Refuse an input that is larger than this, uncompressed
    #[arg(long, value_name = "SIZE", default_value = "8GiB", value_parser = size, help_heading = "Running")]
    pub max_input_size: u64,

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

fn size(text: &str) -> Result<u64, String> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["b", "kib", "mib", "gib", "tib"].iter().position(|name| {
        let unit = unit.trim();
        unit.eq_ignore_ascii_case(name) || unit.eq_ignore_ascii_case(&name[..name.len() / 2])
    });
    let bytes = power
        .zip(digits.parse::<u64>().ok())
        .and_then(|(power, n)| n.checked_mul(1 << (10 * power)));
    bytes.ok_or_else(|| {
        "expected a whole number, with KiB, MiB, GiB or TiB unless it counts bytes".into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_binary_units() {
        assert_eq!(
            ["12", "2k", "8GiB", "3 mib"].map(size),
            [Ok(12), Ok(2048), Ok(8 << 30), Ok(3 << 20)]
        );
        assert!(["", "GiB", "1.5G", "5GB", "99999999999T"].map(size).iter().all(Result::is_err));
    }
}
