//! Transforms: one module, and one line here, for each.
