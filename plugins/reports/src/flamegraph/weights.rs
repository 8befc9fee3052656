//! Chooses the weight to draw, and for two profiles one that means the same in both.

use profpipe_core::analysis::{Sample, SamplesByName, WeightChoice};
use profpipe_core::model::{Profile, Unit, WeightType};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

pub(super) struct Weighted<'a> {
    pub profile: &'a Profile,
    pub choice: WeightChoice,
    /// From the chosen weight to `shown_as`.
    pub factor: f64,
    pub shown_as: WeightType,
}

impl<'a> Weighted<'a> {
    /// The samples to draw, and the weight of those that are left out as idle, both in `shown_as`.
    pub(super) fn samples(&self, threads: bool, without_idle: bool) -> (SamplesByName<'a>, f64) {
        let mut idle = 0.0;
        let is_drawn = |sample: &Sample| {
            let is_left_out = without_idle && sample.is_idle;
            idle += if is_left_out { sample.weight } else { 0.0 };
            !is_left_out
        };
        let mut groups = self.choice.by_thread_name(self.profile, threads, is_drawn);
        groups.values_mut().flatten().for_each(|(_, weight)| *weight *= self.factor);
        (groups, idle * self.factor)
    }
}

pub(super) fn choose<'a>(
    profile: &'a Profile,
    name: Option<&str>,
    cx: &mut Context,
) -> Result<Weighted<'a>> {
    let choice = profile.choose_weight(name, cx)?;
    Ok(Weighted { profile, shown_as: choice.kind.clone(), choice, factor: 1.0 })
}

/// The graph shows changes in absolute terms, so shares alone will not do.
pub(super) fn choose_alike<'a>(
    profiles: [&'a Profile; 2],
    name: Option<&str>,
    cx: &mut Context,
) -> Result<[Weighted<'a>; 2]> {
    let (choices, scale) = WeightChoice::of_both(profiles, name, cx)?;
    let Some(scale) = scale.filter(|scale| scale.compares_totals()) else {
        let [a, b] = choices.map(|choice| choice.kind);
        return Err(Error::new(format!(
            "cannot compare a profile in {} with one in {}, of {a} and {b}; `digest --diff` compares their shares",
            a.unit, b.unit
        )));
    };
    // Times that need converting are compared in milliseconds.
    let (mut shown_as, is_converted) = (scale.kind, scale.factors != [1.0; 2]);
    let to_ms = shown_as.unit.factor_to(&Unit::Milliseconds).filter(|_| is_converted);
    shown_as.unit = to_ms.map_or(shown_as.unit, |_| Unit::Milliseconds);
    Ok([0, 1].map(|side| Weighted {
        profile: profiles[side],
        choice: choices[side].clone(),
        factor: scale.factors[side] * to_ms.unwrap_or(1.0),
        shown_as: shown_as.clone(),
    }))
}
