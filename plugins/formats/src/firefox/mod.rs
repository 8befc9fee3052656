//! What the Firefox Profiler's formats have in common: metadata, libraries, categories, marker
//! schemas and payloads, and counters. This is no format of its own.

pub(super) mod categories;
pub(super) mod counters;
pub(super) mod fields;
pub(super) mod libs;
mod merge;
pub(super) mod meta;
pub(super) mod payload;
pub(super) mod schema;
pub(super) mod thread;
pub(super) mod versions;
pub(super) mod weights;
