//! One module for each subcommand, with its arguments.

pub mod convert;
pub mod demangle;
pub mod diff;
pub mod digest;
mod each;
pub mod manual;
pub mod plugins;
pub mod query;
pub mod record;
mod report;
pub mod run;
pub mod serve;
pub mod test;
