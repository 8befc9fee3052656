//! What plugins of more than one folder need.

pub(crate) mod callers;
pub(crate) mod enter_leave;
pub(crate) mod event_tables;
pub(crate) mod extent;
pub(crate) mod idle_stack;
pub(crate) mod join_rules;
pub(crate) mod kernel_wait;
pub(crate) mod known_frames;
pub(crate) mod malformed;
pub(crate) mod options;
pub(crate) mod perf_event;
pub(crate) mod protobuf;
pub(crate) mod recent_stacks;
pub(crate) mod recorded;

/// The warning for an input that is valid, but empty.
pub(crate) const NO_SAMPLES: &str = "the file holds no samples";
