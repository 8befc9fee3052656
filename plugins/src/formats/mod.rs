//! Importers and exporters: one folder, and one line here, for each format.

mod firefox;
mod folded;
mod perf_script;
mod processed;
