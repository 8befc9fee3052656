//! From a description of stages to a finished run.
//!
//! A [`Pipeline`] is what a command line says, or a [`PipelineFile`] once its parameters have values.
//! A [`Setup`] holds the plugins and their defaults. From both comes a [`Plan`], in which every
//! stage is built, and which then runs.

mod branches;
mod config;
mod detect;
mod export;
mod external;
mod file;
mod folders;
mod import;
mod intake;
mod migrate;
mod overrides;
mod overwrites;
mod params;
mod paths;
mod plan;
mod print;
mod read_ahead;
mod registry;
mod resolve;
mod run;
mod schema;
mod setup;
mod stage;
mod step;
mod toml_file;

pub use config::Config;
pub use file::{PipelineFile, Test, as_file_name};
pub use params::{Argument, Params};
pub use plan::Plan;
pub use registry::Registry;
pub use run::RunOptions;
pub use setup::Setup;
pub use stage::{Origin, Pipeline, Setting, Settings, Skipped, Stage};
pub use step::read_names;

pub use crate::input::side_files::isolate;
