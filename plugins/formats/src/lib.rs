//! Importers and exporters: one module, and one line here, for each format.

mod apple;
mod austin;
mod bcc;
mod bpftrace;
mod dtrace;
mod firefox;
mod folded;
mod gecko;
mod jfr;
mod jsonl;
mod macos_sample;
mod namesakes;
mod notes;
mod otlp;
mod pprof;
mod processed;
mod pyinstrument;
mod servo;
mod snapshot;
mod speedscope;
mod spindump;
mod stackprof;
mod trace_events;
mod unread;
mod v8;
mod xctrace;
