//! Where every report and picture gets its numbers: which function is which, which samples count,
//! and the tree of their calls.

pub(crate) mod functions;
pub(crate) mod idle;
pub(crate) mod load;
pub(crate) mod names;
pub(crate) mod outline;
pub(crate) mod pairing;
pub(crate) mod pattern;
pub(crate) mod places;
mod row_set;
pub(crate) mod selection;
pub(crate) mod thread_choice;
pub(crate) mod tree;
pub(crate) mod wildcards;

/// Twelve digits of a fraction, so that sums that should be equal are, in whatever order they
/// were added.
pub(crate) fn settled(weight: f64) -> f64 {
    if weight.fract() == 0.0 {
        return weight + 0.0; // Turns -0 into 0.
    }
    format!("{weight:.11e}").parse().unwrap_or(weight)
}

#[test]
fn sums_of_fractions_settle() {
    assert_eq!(settled(0.1 + 0.2), 0.3);
    assert_eq!(settled(9_007_199_254_740_991.0), 9_007_199_254_740_991.0);
}
