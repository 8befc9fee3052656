//! Transforms: one module, and one line here, for each. `join` and `filtering` are what
//! several share.

mod collapse_recursion;
mod estimate_stacks;
mod filter;
mod filtering;
mod hide;
mod join;
mod labels;
mod merge;
mod merge_threads;
mod rename;
mod source_map;
mod sum;
mod threads;
mod time_range;
