//! Transforms: one module, and one line here, for each. `join` and `reshaping` are what
//! several share.

mod collapse_recursion;
mod demangle;
mod filter;
mod hide;
mod join;
mod labels;
mod lean_demangle;
mod merge;
mod merge_threads;
mod rename;
mod reshaping;
mod source_map;
mod sum;
mod symbolicate;
mod threads;
mod time_range;
