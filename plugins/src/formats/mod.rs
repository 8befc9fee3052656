//! Importers and exporters: one folder, and one line here, for each format.

pub(crate) mod firefox;
mod folded;
mod macos_sample;
mod perf_script;
mod processed;
