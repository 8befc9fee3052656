//! The one search for a weight that several profiles or threads have in common.

use std::cmp::Reverse;

use super::{CommonScale, Unit, WeightType};

/// How many of the first party's weights are tried as the one to share.
const MOST_TRIED: usize = 64;

/// A weight in which several parties can be summed or compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CommonWeight {
    /// By party: the position of that weight among its own; none if it has no such weight.
    pub positions: Vec<Option<usize>>,
    /// How to convert the weights of those that have one, in their order.
    pub scale: CommonScale,
    /// The parties whose samples it counts as equal, although their periods differ.
    pub unweighted: Vec<usize>,
}

impl CommonWeight {
    /// Each party offers its weights, the default first. The result is one of the first party's:
    /// that which most others share, then the most exact, then the earliest.
    pub fn find(parties: &[Vec<&WeightType>]) -> Option<Self> {
        let leads = parties.first()?.iter().take(MOST_TRIED);
        let tries = leads.flat_map(|lead| [false, true].map(|by_name| (lead, by_name)));
        let mut best: Option<Self> = None;
        for found in tries.filter_map(|(lead, by_name)| Self::around(lead, by_name, parties)) {
            if found.rank() == (Reverse(parties.len()), false, false) {
                return Some(found);
            }
            best = best.filter(|best| best.rank() <= found.rank()).or(Some(found));
        }
        best
    }

    /// The least is the best.
    fn rank(&self) -> (Reverse<usize>, bool, bool) {
        let members = Reverse(self.scale.factors.len());
        (members, !self.unweighted.is_empty(), !self.scale.compares_totals())
    }

    fn around(lead: &WeightType, by_name: bool, parties: &[Vec<&WeightType>]) -> Option<Self> {
        // For a count of samples, another party's default says the same, and more exactly.
        let prefers_namesake = by_name || lead.unit != Unit::Samples;
        let counterpart = |offered: &Vec<&WeightType>| {
            let alike = (0..offered.len()).filter(|&at| lead.is_like(offered[at]));
            alike.min_by_key(|&at| {
                let is_namesake = offered[at].name == lead.name;
                (!(is_namesake && prefers_namesake), at > 0, !is_namesake)
            })
        };
        let positions: Vec<Option<usize>> = parties.iter().map(counterpart).collect();
        let chosen = |party: usize| Some(parties[party][positions[party]?]);
        let scale = CommonScale::of(&Vec::from_iter((0..parties.len()).filter_map(chosen)))?;
        let is_unweighted = |&party: &usize| {
            scale.kind.unit == Unit::Samples
                && chosen(party).is_some_and(|kind| kind.ignores_periods_of(parties[party][0]))
        };
        let unweighted = (0..parties.len()).filter(is_unweighted).collect();
        Some(Self { positions, scale, unweighted })
    }
}
