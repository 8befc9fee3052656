//! Where every report and picture gets its numbers: which function is which, which samples count,
//! and the tree of their calls.
//!
//! A [`WeightedProfile`] is a profile in one weight, with its [`Functions`]. A [`Selection`] is the
//! part of it that a report is about, and has the [`CallTree`] of those samples and their
//! [`CallGraph`].

mod ancestry;
mod call_graph;
mod call_order;
mod external;
mod functions;
pub(crate) mod idle;
mod markers;
pub(crate) mod names;
mod pattern;
mod places;
mod recorded_graph;
mod row_set;
mod selection;
mod thread_choice;
mod tree;
mod weight_choice;
mod weighted;

pub use call_graph::{CallGraph, Counts};
pub use call_order::in_call_order;
pub use external::ExternalCode;
pub use functions::{Function, FunctionId, Functions, NO_STACK, library_of};
pub use idle::{is_blocking, shows_kernel};
pub use markers::{Events, MarkerMatch, Occurrence, partners};
pub use names::profilers::{is_script, split_place};
pub use pattern::{Arguments, Matches, NamePattern};
pub use places::{normalized, path_in, shown_names, tail};
pub use recorded_graph::{GraphCall, GraphFunction, RecordedGraph};
pub use selection::{Criteria, Selection};
pub use thread_choice::{ALL_THREADS, ThreadChoice, name_and_id};
pub use tree::{CallTree, Node};
pub(crate) use weight_choice::SampleCount;
pub use weight_choice::{SamplesByName, WeightChoice, WeightOption};
pub use weighted::{Sample, Totals, WeightedProfile};

/// Twelve digits of a fraction, so that sums that should be equal are, in whatever order they
/// were added.
pub fn round_sum(weight: f64) -> f64 {
    if weight.fract() == 0.0 {
        return weight + 0.0; // Turns -0 into 0.
    }
    format!("{weight:.11e}").parse().unwrap_or(weight)
}

#[test]
fn sums_of_fractions_settle() {
    assert_eq!(round_sum(0.1 + 0.2), 0.3);
    assert_eq!(round_sum(9_007_199_254_740_991.0), 9_007_199_254_740_991.0);
}
