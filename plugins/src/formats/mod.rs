//! Importers and exporters: one folder, and one line here, for each format.

mod austin;
mod cpuprofile;
mod firefox;
#[cfg(feature = "flamegraph")]
mod flamegraph;
mod folded;
mod gecko;
mod macos_sample;
mod perf;
mod perf_data;
mod perf_script;
mod pprof;
mod processed;
mod servo;
mod speedscope;
mod unread;
