//! Further columns: other weights of the same rows, and ratios of two.

use std::borrow::Cow;

use indexmap::IndexMap;
use profpipe_core::Result;
use profpipe_core::analysis::{Selection, round_sum};
use profpipe_core::report::{Amount, Cell, Scale};
use serde::Serialize;

use super::Ranked;
use super::groups::{Group, Grouping};

pub(super) struct Further<'a> {
    /// As the user wrote it.
    pub name: &'a str,
    weight: Selection<'a>,
    divisor: Option<Selection<'a>>,
}

/// None for a ratio whose divisor is 0.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Value {
    #[serde(rename = "self")]
    pub own: Option<Amount>,
    pub total: Option<Amount>,
}

impl<'a> Further<'a> {
    pub(super) fn new(name: &'a str, selection: &Selection<'a>) -> Result<Self> {
        let profile = selection.weighted.profile;
        let find = |name: &str| profile.find_weight(Some(name.trim()));
        // A weight's own name may hold slashes, as in `cpu/cycles/`.
        let halves = || name.match_indices('/').map(|(at, _)| (&name[..at], &name[at + 1..]));
        let ratio = halves().find_map(|(a, b)| find(a).ok().zip(find(b).ok()));
        let (weight, divisor) = match (find(name), ratio) {
            (Ok(weight), _) => (weight, None),
            (_, Some((weight, divisor))) => (weight, Some(divisor)),
            (Err(error), None) => {
                let of_half = halves().next().and_then(|(a, b)| find(a).and(find(b)).err());
                return Err(of_half.unwrap_or(error).at(profile.input_name()));
            }
        };
        let divisor = divisor.map(|divisor| selection.in_weight(divisor)).transpose()?;
        Ok(Self { name, weight: selection.in_weight(weight)?, divisor })
    }

    pub(super) fn cell(&self, value: Option<Amount>) -> Cell {
        match (value, &self.divisor) {
            (None, _) => Cell::Blank,
            (Some(Amount(weight)), None) => {
                Scale::new(&self.weight.weighted.weight.kind).cell(weight)
            }
            (Some(Amount(ratio)), Some(_)) => Scale::Samples.cell(ratio),
        }
    }

    /// Two times are put into one unit first.
    fn ratio(&self, weight: f64, divisor: f64) -> Option<Amount> {
        let units = [&self.weight, self.divisor.as_ref()?].map(|it| &it.weighted.weight.kind.unit);
        let factor = units[0].factor_to(units[1]).unwrap_or(1.0);
        (divisor != 0.0).then(|| Amount(round_sum(weight * factor / divisor)))
    }
}

/// The groups with their further values. One that has only a further weight gets a row too.
pub(super) fn joined<'a>(
    groups: Vec<Group<'a>>,
    further: &'a [Further],
    by: &Grouping,
) -> Result<Vec<Ranked<'a>>> {
    let mut all: IndexMap<Cow<str>, Group> =
        groups.into_iter().map(|it| (it.name.clone(), it)).collect();
    let mut weights_in = |selection: &'a Selection| -> Result<IndexMap<Cow<str>, [f64; 2]>> {
        let mut weights = IndexMap::new();
        for group in by.groups(selection)? {
            weights.insert(group.name.clone(), [group.own.0, group.total.0]);
            all.entry(group.name.clone()).or_insert(Group {
                own: Amount(0.0),
                total: Amount(0.0),
                ..group
            });
        }
        Ok(weights)
    };
    let mut columns = Vec::new();
    for it in further {
        columns.push((
            it,
            weights_in(&it.weight)?,
            it.divisor.as_ref().map(&mut weights_in).transpose()?,
        ));
    }
    let ranked = |group: Group<'a>| {
        let mut also = IndexMap::new();
        for (it, weights, divisors) in &columns {
            let of_group =
                |all: &IndexMap<_, [f64; 2]>| all.get(&group.name).copied().unwrap_or_default();
            let (weights, divisors) = (of_group(weights), divisors.as_ref().map(of_group));
            let [own, total] = [0, 1].map(|way| match divisors {
                Some(divisors) => it.ratio(weights[way], divisors[way]),
                None => Some(Amount(weights[way])),
            });
            also.insert(it.name, Value { own, total });
        }
        Ranked { group, also }
    };
    Ok(all.into_values().map(ranked).collect())
}
