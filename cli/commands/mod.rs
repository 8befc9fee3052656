//! One module for each subcommand, with its arguments.

pub mod convert;
pub mod demangle;
pub mod digest;
pub mod plugins;
pub mod run;
