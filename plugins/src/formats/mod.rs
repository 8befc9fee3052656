//! Importers and exporters: one module, and one line here, for each format.

mod apple;
mod austin;
mod bpftrace;
mod dtrace;
mod firefox;
mod flamegraph;
mod folded;
mod gecko;
mod jfr;
mod macos_sample;
mod otlp;
mod perf;
mod perf_data;
mod perf_script;
mod pprof;
mod processed;
mod servo;
mod simpleperf;
mod speedscope;
mod spindump;
mod stackprof;
mod trace_events;
mod unread;
mod v8;
mod xctrace;
