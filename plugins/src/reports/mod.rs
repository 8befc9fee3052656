//! Exporters that write for a person, and the layout that they share.

mod diff;
mod digest;
mod html;
mod info;
mod peek;
mod top;
mod tree;

mod amounts;
mod chains;
mod page;
mod settings;
mod summary;
mod thread_list;
mod weight;
