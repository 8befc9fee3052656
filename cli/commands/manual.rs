//! `profpipe completions` and `profpipe man`, both made from the definition of the command line.

use std::io;
use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;
use profpipe_core::{Error, Result};

use crate::console;
use crate::status::Status;

#[derive(Args)]
pub struct CompletionsArgs {
    /// The shell to complete for
    shell: Shell,
}

#[derive(Args)]
pub struct ManArgs {
    /// Write profpipe.1 and a page for each command into this folder
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn completions(args: &CompletionsArgs, mut command_line: Command) -> Result<Status> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command_line, "profpipe", &mut script);
    console::print(&String::from_utf8_lossy(&script))
}

pub fn man(args: &ManArgs, command_line: Command) -> Result<Status> {
    let Some(folder) = &args.folder else {
        return console::finish_printing(
            clap_mangen::Man::new(command_line).render(&mut io::stdout()),
        );
    };
    let written = std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command_line, folder));
    written.map(|()| Status::Done).map_err(|error| Error::new(error).at(folder.display()))
}
