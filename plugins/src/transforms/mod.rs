//! Transforms: one module, and one line here, for each. `reshaping` is what several share.

mod collapse_recursion;
mod demangle;
mod filter;
mod hide;
mod lean_demangle;
mod merge;
mod merge_threads;
mod rename;
mod reshaping;
mod symbolicate;
mod threads;
mod time_range;
