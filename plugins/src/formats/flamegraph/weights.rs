//! Chooses the weight to draw, and for two profiles one that means the same in both.

use std::collections::BTreeMap;

use profpipe_core::model::{Profile, StackId, Unit, WeightChoice, WeightType};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

use crate::analysis::idle::IdleRules;
use crate::analysis::load::Activity;
use crate::analysis::selection::samples_by_thread_name;

type ByThreadName<'a> = BTreeMap<&'a str, Vec<(Option<StackId>, f64)>>;

pub(super) struct Weighted<'a> {
    pub profile: &'a Profile,
    pub choice: WeightChoice,
    /// From the chosen weight to `shown_as`.
    pub factor: f64,
    pub shown_as: WeightType,
}

impl<'a> Weighted<'a> {
    /// The samples to draw, and the weight of those that are left out as idle, both in `shown_as`.
    pub(super) fn samples(
        &self,
        threads: bool,
        without_idle: Option<&IdleRules>,
    ) -> (ByThreadName<'a>, f64) {
        let (mut groups, idle) = match without_idle {
            Some(rules) => self.busy_samples(threads, rules),
            None => (samples_by_thread_name(self.profile, &self.choice, threads), 0.0),
        };
        groups.values_mut().flatten().for_each(|(_, weight)| *weight *= self.factor);
        (groups, idle * self.factor)
    }

    fn busy_samples(&self, threads: bool, rules: &IdleRules) -> (ByThreadName<'a>, f64) {
        let activity = Activity::by_rules(self.profile, self.choice.clone(), false, rules);
        let (mut groups, mut idle) = (ByThreadName::new(), 0.0);
        for id in self.profile.threads.ids() {
            let Some(table) = activity.table(id) else { continue };
            let name: &str = if threads { &self.profile.threads[id].name } else { "" };
            let group = groups.entry(name).or_default();
            // The table's stacks, because the activity's lack pyinstrument's `[self]`.
            for (&stack, sample) in table.stacks.iter().zip(activity.samples(id)) {
                if sample.is_idle {
                    idle += sample.weight;
                } else {
                    group.push((stack, sample.weight));
                }
            }
        }
        (groups, idle)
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
