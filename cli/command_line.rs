//! The commands, and which module runs each.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use profpipe_core::Result;

use crate::commands::{
    convert, demangle, diff, digest, manual, plugins, query, record, run, serve, test,
};
use crate::setup::UserFiles;
use crate::status::Status;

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
    /// List the heaviest functions, lines, files, libraries, threads or labels
    Top(query::TopArgs),
    /// Show the call tree, from the callers down or from the callees up
    Tree(query::TreeArgs),
    /// Show a function's callers, callees and hot lines
    Peek(query::PeekArgs),
    /// Show a profile's weights, labels, threads, libraries and activity over time
    Info(query::InfoArgs),
    /// List the markers by name with their durations, or the longest that match
    Markers(query::MarkersArgs),
    /// Show each counter's range, and its course over time
    Counters(query::CountersArgs),
    /// Say whether a build got slower than noise explains, and why
    Diff(diff::DiffArgs),
    /// Run a pipeline file, or a pipeline from plugins.toml by its name
    Run(run::RunArgs),
    /// Run a pipeline file's tests, and compare their outputs with snapshots
    Test(test::TestArgs),
    /// Serve a profile to the Firefox Profiler, and open it in the browser
    Serve(serve::ServeArgs),
    /// Record a command, print its digest, and serve or write its profile
    Record(record::RecordArgs),
    /// Demangle Lean, Rust and C++ symbols, like c++filt
    Demangle(demangle::DemangleArgs),
    /// List the plugins, or one plugin's options
    Plugins(plugins::PluginsArgs),
    /// Print a JSON Schema of pipeline files, for editors
    Schema,
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for each command
    Man(manual::ManArgs),
}

pub fn dispatch(cli: Cli) -> Result<Status> {
    let files = match cli.command {
        Command::Test(_) => UserFiles::only_named(cli.plugins)?,
        _ => UserFiles::new(cli.plugins),
    };
    let setup = files.load(None)?;
    match cli.command {
        Command::Convert(args) => convert::run(&args, &setup),
        Command::Digest(args) => digest::run(args, &setup),
        Command::Top(args) => query::top(args, &setup),
        Command::Tree(args) => query::tree(args, &setup),
        Command::Peek(args) => query::peek(args, &setup),
        Command::Info(args) => query::info(&args, &setup),
        Command::Markers(args) => query::markers(args, &setup),
        Command::Counters(args) => query::counters(&args, &setup),
        Command::Diff(args) => diff::run(args, &setup),
        Command::Run(args) => run::run(&args, setup, &files),
        Command::Test(args) => test::run(&args, &files),
        Command::Serve(args) => serve::run(&args, &setup),
        Command::Record(args) => record::run(&args, &setup),
        Command::Demangle(args) => demangle::run(&args, &setup),
        Command::Plugins(args) => plugins::run(&args, &setup),
        Command::Schema => plugins::schema(&setup),
        Command::Completions(args) => manual::completions(&args, Cli::command()),
        Command::Man(args) => manual::man(&args, Cli::command()),
    }
}
