//! Exporters that write for a person, each of which registers itself.

mod counters;
mod diff;
mod digest;
mod flamegraph;
mod html;
mod info;
mod labels;
mod markers;
mod peek;
mod top;
mod tree;

mod chains;
mod highlights;
mod script;
mod thread_list;
