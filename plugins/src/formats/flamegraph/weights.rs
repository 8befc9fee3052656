//! Chooses the weight to draw, and for two profiles one that means the same in both.

use profpipe_core::model::{Profile, Unit, WeightChoice};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

pub(super) struct Weighted<'a> {
    pub profile: &'a Profile,
    pub choice: WeightChoice,
    /// From the chosen weight to `unit`.
    pub factor: f64,
    pub unit: Unit,
}

pub(super) fn choose<'a>(
    profile: &'a Profile,
    name: Option<&str>,
    cx: &mut Context,
) -> Result<Weighted<'a>> {
    let choice = profile.choose_weight(name, cx)?;
    Ok(Weighted { profile, unit: choice.kind.unit.clone(), choice, factor: 1.0 })
}

pub(super) fn choose_alike<'a>(
    before: &'a Profile,
    after: &'a Profile,
    name: Option<&str>,
    cx: &mut Context,
) -> Result<(Weighted<'a>, Weighted<'a>)> {
    let offered = before.weight_types();
    let shared = after.weight_types().into_iter().find(|kind| offered.contains(kind));
    let name = name.or(shared.map(|kind| &*kind.name));
    let (mut before, mut after) = (choose(before, name, cx)?, choose(after, name, cx)?);
    match (before.milliseconds_each(), after.milliseconds_each()) {
        (Some(first), Some(second)) if first != second || before.unit != after.unit => {
            (before.factor, after.factor) = (first, second);
            (before.unit, after.unit) = (Unit::Milliseconds, Unit::Milliseconds);
        }
        _ if before.unit == after.unit => {}
        _ if offered.is_empty() => {}
        _ if after.profile.weight_types().is_empty() => after.unit = before.unit.clone(),
        _ => {
            return Err(Error::new(format!(
                "cannot compare a profile in {} with one in {}",
                before.unit, after.unit
            )));
        }
    }
    Ok((before, after))
}

impl Weighted<'_> {
    fn milliseconds_each(&self) -> Option<f64> {
        match &self.unit {
            Unit::Samples => self.profile.meta.interval,
            unit => unit.in_nanoseconds().map(|ns| ns / 1e6),
        }
    }
}
