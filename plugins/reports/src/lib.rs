//! Exporters that write for a person, each of which registers itself.

mod diff;
mod digest;
mod flamegraph;
mod html;
mod info;
mod peek;
mod top;
mod tree;

mod chains;
mod highlights;
mod thread_list;
