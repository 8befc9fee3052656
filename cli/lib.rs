//! Convert, symbolicate, reshape and summarise CPU profiles.
//!
//! This library is for adding plugins. Register them with [`register!`] and call [`main`], and the
//! resulting program is `profpipe` with the built-in plugins and yours.

mod args;
mod chain;
mod commands;
mod console;
mod execute;
mod interrupt;
mod names;
mod recorder;
mod server;
mod setup;

use std::process::ExitCode;

use clap::Parser;
pub use profpipe_core::{Error, Result, model, plugin, register, serde_json};
// A crate that nothing names is not linked, and its plugins would be missing.
use profpipe_plugins as _;

use crate::args::{Cli, Command};
use crate::execute::Status;

/// Runs the command line of this process, with every plugin that is linked into it.
pub fn main() -> ExitCode {
    let status = dispatch(Cli::parse()).unwrap_or_else(|error| {
        console::error(&error);
        Status::of_error(&error)
    });
    ExitCode::from(status as u8)
}

fn dispatch(cli: Cli) -> Result<Status> {
    let setup = setup::load(cli.plugins.as_deref())?;
    match cli.command {
        Command::Convert(args) => commands::convert::run(&args, &setup),
        Command::Digest(args) => commands::digest::run(args, &setup),
        Command::Run(args) => commands::run::run(&args, &setup),
        Command::Serve(args) => commands::serve::run(&args, &setup),
        Command::Record(args) => commands::record::run(&args, &setup),
        Command::Demangle(args) => commands::demangle::run(&args, &setup),
        Command::Plugins(args) => commands::plugins::run(&args, &setup),
        Command::Completions(args) => commands::manual::completions(&args),
        Command::Man(args) => commands::manual::man(&args),
    }
}
