//! How every report names its weight.

use serde::Serialize;

use super::amounts::Scale;
use super::document::Line;
use crate::model::{Profile, Quantity, Unit, WeightType};

const OTHERS_NAMED: usize = 8;

/// A weight, as a report names it, and the profile's others.
#[derive(Serialize)]
pub struct NamedWeight<'a> {
    weight: &'a str,
    measures: String,
    unit: &'a str,
    other_weights: Vec<&'a str>,
    /// Its type.
    #[serde(skip)]
    pub kind: &'a WeightType,
}

impl<'a> NamedWeight<'a> {
    /// That of one of a profile's weights.
    pub fn new(profile: &'a Profile, kind: &'a WeightType) -> Self {
        let others = profile.weight_types().into_iter().filter(|&other| other != kind);
        Self {
            weight: &kind.name,
            measures: kind.quantity.to_string(),
            unit: kind.unit.name(),
            other_weights: others.map(|other| &*other.name).collect(),
            kind,
        }
    }

    /// ` (CPU time, every 1 ms)`, where there is something to add to the name.
    pub fn details(&self) -> String {
        let kind = self.kind;
        let says_more = kind.quantity != Quantity::Unknown && self.measures != kind.name;
        let period = kind.period.as_ref().filter(|_| kind.unit == Unit::Samples);
        let period = period.map(|period| match period.in_milliseconds() {
            Some(ms) => format!("every {}", Scale::MILLISECONDS.show(ms)),
            None if period.unit == Unit::count() => format!("1 in {}", period.amount),
            None => format!("every {} {}", period.amount, period.unit),
        });
        let details: Vec<String> =
            says_more.then(|| self.measures.clone()).into_iter().chain(period).collect();
        if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) }
    }

    /// Adds `weight samples (CPU time, every 1 ms)   others: cpu-clock`.
    pub fn after(&self, start: Line) -> Line {
        let mut line = start.text("weight ").name(self.weight).text(self.details());
        if !self.other_weights.is_empty() {
            line = line
                .text("   others: ")
                .names(self.other_weights.iter().copied().take(OTHERS_NAMED));
        }
        line.text(if self.other_weights.len() > OTHERS_NAMED { ", ..." } else { "" })
    }
}
