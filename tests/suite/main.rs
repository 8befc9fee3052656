//! End-to-end tests of the `profpipe` command, in one binary so that they link once.
//!
//! Tests in a module `corpus` need real profiles in the folder `PROFPIPE_CORPUS`, and other ignored
//! tests need real tools. `.ci/run` provides both.

mod support;

mod archives;
mod branches;
mod call_graphs;
mod command_line;
mod cpuprofile;
mod diff;
mod digest;
#[cfg(unix)]
mod docs;
mod dumps;
mod each;
mod every_format;
#[cfg(unix)]
mod external;
mod fixtures;
mod flamegraph;
mod fleets;
mod folded;
mod gecko;
mod generated_docs;
mod heaps;
mod hostile_files;
mod html;
mod jfr;
mod jslb;
mod jsonl;
mod macos_sample;
mod meaning;
#[cfg(target_os = "linux")]
mod memory;
mod merge;
mod messages;
mod newer_versions;
mod ordinary_files;
mod other_ecosystems;
mod otlp;
mod outputs;
mod overwrites;
mod params;
mod perf_data;
mod perf_script;
mod pipeline_files;
mod pprof;
mod privacy;
mod processed;
mod promises;
mod queries;
mod reading;
#[cfg(unix)]
mod record;
#[cfg(target_os = "linux")]
mod record_runtimes;
mod recorders;
mod round_trips;
mod schema;
mod serve;
#[cfg(unix)]
mod signals;
mod snapshot_tests;
mod speedscope;
mod spindump;
mod symbolicate;
mod trace_events;
mod transforms;
mod unread_formats;
mod weights;
mod xctrace;
