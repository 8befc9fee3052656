//! Transforms: one module, and one line here, for each.

mod demangle;
mod lean_demangle;
mod merge;
mod symbolicate;
