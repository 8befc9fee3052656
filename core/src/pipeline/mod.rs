//! From a description of stages to a finished run.
//!
//! A [`Pipeline`] is what a file or a command line says. A [`Setup`] holds the plugins and their
//! defaults. From both comes a [`Plan`], in which every stage is built, and which then runs.

mod config;
mod detect;
mod external;
mod file;
mod folders;
mod import;
mod migrate;
mod overrides;
mod overwrites;
mod paths;
mod plan;
mod registry;
mod run;
mod setup;
mod stage;

pub use config::Config;
pub use plan::Plan;
pub use registry::Registry;
pub use run::{RunOptions, read_names};
pub use setup::Setup;
pub use stage::{Origin, Pipeline, Setting, Settings, Skipped, Stage};
