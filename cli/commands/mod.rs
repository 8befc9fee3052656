//! One module for each subcommand, with its arguments.

pub mod convert;
pub mod demangle;
pub mod digest;
mod each;
pub mod manual;
pub mod plugins;
pub mod record;
pub mod run;
pub mod serve;
