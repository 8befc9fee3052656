//! Convert, symbolicate, reshape and summarise CPU profiles.
//!
//! This library is for adding plugins. Register them with [`register!`] and call [`main`], and the
//! resulting program is `profpipe` with the built-in plugins and yours.

mod chain;
mod command_line;
mod commands;
mod console;
mod execute;
mod flags;
mod interrupt;
mod names;
mod recorders;
mod server;
mod setup;
mod snapshots;
mod status;

pub mod testing;

use std::process::ExitCode;

use clap::Parser;
pub use profpipe_core::{
    Error, Result, analysis, import, json, model, options, plugin, register, report, serde_json,
    user_folders, wording,
};
// A crate that nothing names is not linked, and its plugins would be missing.
use {
    profpipe_formats as _, profpipe_reports as _, profpipe_symbols as _, profpipe_transforms as _,
};

use crate::command_line::{Cli, dispatch};
use crate::interrupt::OnInterrupt;
use crate::status::Status;

/// Runs the command line of this process, with every plugin that is linked into it.
///
/// `record` starts the program a second time to time its command, so call this before anything
/// that reads the arguments.
pub fn main() -> ExitCode {
    if let Some(status) = recorders::timer::run_if_asked() {
        return status;
    }
    interrupt::set(OnInterrupt::Abort);
    let status = dispatch(Cli::parse()).unwrap_or_else(|error| {
        console::error(&error);
        Status::of_error(&error)
    });
    ExitCode::from(status as u8)
}
