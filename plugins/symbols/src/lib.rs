//! The plugins that read binaries, and so have the heavy dependencies: `symbolicate`, the
//! demanglers, and perf.data with the formats that share its events. Each registers itself.

mod demangle;
mod jemalloc;
mod lean_demangle;
mod perf_data;
mod perf_script;
mod simpleperf;
mod symbolicate;

mod binaries;
mod perf;
