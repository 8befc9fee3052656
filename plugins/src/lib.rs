//! The built-in plugins. Each registers itself, so this crate exports nothing; a program links it
//! with `use profpipe_plugins as _;`.

mod analysis;
mod binaries;
mod formats;
mod reports;
mod shared;
mod transforms;
