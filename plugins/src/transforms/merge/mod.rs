//! Puts any number of profiles on one timeline.
//!
//! Each module makes the inputs agree in one respect, after which joining them is appending.

mod clocks;
mod ids;
mod meta;
mod names;
mod pages;
mod payloads;
mod schemas;
mod weights;

#[cfg(test)]
mod tests;

use profpipe_core::model::{Builder, Profile};
use profpipe_core::plugin::{Context, OptionSpec, OptionType, Plugin, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, register};
use serde::Deserialize;

use self::clocks::Align;

const OPTIONS: &[OptionSpec] = &[
    OptionSpec::new(
        "align",
        OptionType::Choice(&["start-time", "zero"]),
        "Place each input by the date of its start, or let all start together",
    )
    .with_default("start-time")
    .main(),
    OptionSpec::new(
        "offsets_ms",
        OptionType::List(&OptionType::Number),
        "Milliseconds to add to the times of each input, in order, to correct its clock",
    )
    .with_default("[]"),
    OptionSpec::new(
        "rename",
        OptionType::Bool,
        "Add its process's name and id to each thread's name",
    )
    .with_default("true"),
];

register!(
    Plugin::transform::<Merge>("merge", "Put several profiles on one timeline")
        .with_options(OPTIONS)
);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Merge {
    align: Align,
    offsets_ms: Vec<f64>,
    rename: bool,
}

impl Transform for Merge {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        *profile = self.merge(vec![std::mem::take(profile)], cx)?;
        Ok(())
    }

    fn apply_all(&self, profiles: Vec<Profile>, cx: &mut Context) -> Result<Vec<Profile>> {
        Ok(vec![self.merge(profiles, cx)?])
    }

    fn profiles_from(&self, _count: usize) -> usize {
        1
    }
}

impl Merge {
    fn merge(&self, mut profiles: Vec<Profile>, cx: &mut Context) -> Result<Profile> {
        clocks::align(&mut profiles, self.align, &self.offsets_ms, cx)?;
        let new_ids = ids::separate(&profiles);
        if self.rename {
            names::add_processes(&mut profiles, &new_ids);
        }
        if profiles.len() < 2 {
            return Ok(profiles.pop().unwrap_or_default());
        }
        weights::reconcile(&mut profiles, cx)?;
        profiles.iter_mut().zip(&new_ids).for_each(|(profile, ids)| ids.apply(profile));
        pages::separate(&mut profiles);
        let schemas = schemas::unite(&mut profiles, cx);
        meta::prepare(&mut profiles);
        cx.summarize(format!("merged {}", count(profiles.len(), "profile")));

        let mut profiles = profiles.into_iter();
        let mut builder = Builder::resume(profiles.next().unwrap_or_default());
        let rests = profiles.map(|profile| builder.absorb(profile)).collect();
        let mut merged = builder.finish();
        meta::unite(&mut merged, rests);
        merged.marker_schemas = schemas;
        Ok(merged)
    }
}

/// How a message names the input at this position.
fn label(profiles: &[Profile], position: usize) -> String {
    let path = profiles[position].meta.path.as_ref();
    path.map_or_else(|| format!("input {}", position + 1), |path| path.display().to_string())
}

/// How a message names the inputs at these positions, however many they are.
fn labels(profiles: &[Profile], positions: &[usize]) -> String {
    const NAMED: usize = 3;
    let named: Vec<String> = positions.iter().take(NAMED).map(|&at| label(profiles, at)).collect();
    match positions.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {}", named.join(", "), count(others, "other input")),
    }
}
