//! The built-in plugins. Each registers itself, so this crate exports nothing; a program links it
//! with `use profpipe_plugins as _;`.

mod call_tree;
mod file_offsets;
mod formats;
mod losses;
mod malformed;
mod options;
mod reports;
mod transforms;
