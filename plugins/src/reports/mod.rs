//! Exporters that write for a person, and the analysis and layout that they share.

mod diff;
mod digest;

mod amounts;
mod idle;
mod labels;
mod load;
mod names;
mod outline;
mod page;
mod settings;
mod stack_totals;
mod subject;
mod thread_choice;
mod wildcards;
