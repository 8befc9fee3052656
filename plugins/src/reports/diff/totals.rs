//! Brings two profiles' busy weights to one unit, where that can be done honestly.

use profpipe_core::model::Unit;

use crate::reports::amounts::settled;
use crate::reports::subject::Subject;

pub(super) struct Totals {
    pub unit: Unit,
    pub busy: [f64; 2],
}

impl Totals {
    /// Samples are compared by number unless they are known to stand for different times.
    pub(super) fn comparable([a, b]: &[Subject; 2]) -> Option<Self> {
        let same_unit = a.activity.unit == b.activity.unit;
        match (milliseconds_per_unit(a), milliseconds_per_unit(b)) {
            (Some(of_a), Some(of_b)) if !same_unit || of_a != of_b => Some(Self {
                unit: Unit::Milliseconds,
                busy: [a.load.busy * of_a, b.load.busy * of_b].map(settled),
            }),
            _ => same_unit
                .then(|| Self { unit: a.activity.unit.clone(), busy: [a.load.busy, b.load.busy] }),
        }
    }

    /// In percent of the first; none if that is nothing.
    pub(super) fn change(&self) -> Option<f64> {
        let [a, b] = self.busy;
        (a != 0.0).then(|| settled((b - a) / a.abs() * 100.0))
    }
}

/// Whether the weights measure how long something took, even if the length of a sample is unknown.
pub(super) fn measures_time(subject: &Subject) -> bool {
    let unit = &subject.activity.unit;
    *unit == Unit::Samples || unit.in_nanoseconds().is_some()
}

fn milliseconds_per_unit(subject: &Subject) -> Option<f64> {
    match &subject.activity.unit {
        Unit::Samples => subject.activity.profile.meta.interval.filter(|&length| length > 0.0),
        unit => unit.in_nanoseconds().map(|length| length / 1e6),
    }
}
