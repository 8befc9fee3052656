//! Transforms: one module, and one line here, for each. `aggregate`, `filtering` and `join`
//! are what several share.

mod aggregate;
mod collapse_recursion;
mod estimate_stacks;
mod filter;
mod filtering;
mod hide;
mod join;
mod labels;
mod merge;
mod merge_threads;
mod redact;
mod rename;
mod shrink;
mod source_map;
mod sum;
mod threads;
mod time_range;
