//! Puts any number of profiles on one timeline.

mod clocks;
mod ids;
mod names;

#[cfg(test)]
mod tests;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Plugin, ProfileStream, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, register_outside_tests};

use self::clocks::Align;
use super::aggregate::has_timeline;
use super::join;
use super::join::twins::Twins;
use super::sum::Summing;

register_outside_tests!(
    Plugin::transform::<Merge>("merge", "Put several profiles on one timeline")
        .with_options(Merge::OPTIONS)
        .takes_call_graphs()
);

profpipe_core::options! {
    struct Merge {
        /// Place each input by the date of its start, or let all start together
        #[main]
        align: Align = "start-time",
        /// Milliseconds to add to the times of each input, in order, to correct its clock
        offsets_ms: Vec<f64> = "[]",
        /// Add its process's name and id to each thread's name
        rename: bool = "true",
        /// Add up the inputs that have no times, markers or counters as they arrive, unless there are offsets
        sum_untimed: bool = "false",
    }
}

impl Transform for Merge {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        *profile = self.merge(vec![std::mem::take(profile)], cx)?;
        Ok(())
    }

    fn takes_all(&self) -> bool {
        true
    }

    fn apply_all(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
        // Each offset is of one input.
        let profiles = match self.sum_untimed && self.offsets_ms.is_empty() {
            true => with_untimed_summed(profiles, cx)?,
            false => profiles.collect::<Result<_>>()?,
        };
        Ok(vec![self.merge(profiles, cx)?])
    }

    fn profiles_from(&self, _count: usize) -> usize {
        1
    }
}

impl Merge {
    fn merge(&self, mut profiles: Vec<Profile>, cx: &mut Context) -> Result<Profile> {
        clocks::align(&mut profiles, self.align, &self.offsets_ms, cx)?;
        let mut twins = Twins::default();
        profiles.retain(|profile| !twins.leaves_out(profile, cx));
        let new_ids = ids::separate(&profiles);
        if self.rename {
            names::add_processes(&mut profiles, &new_ids);
        }
        if profiles.len() < 2 {
            return Ok(profiles.pop().unwrap_or_default());
        }
        profiles.iter_mut().zip(&new_ids).for_each(|(profile, new)| ids::replace(profile, new));
        let (inputs, duration) = (profiles.len(), clocks::duration(&profiles));
        let mut merged = join::profiles(profiles, cx);
        merged.meta.duration = duration.filter(|_| merged.meta.recording_end.is_none());
        cx.summarize(format!("merged {}", count(inputs, "profile")));
        Ok(merged)
    }
}

/// The sums take the place of their first input, since the first input gives the default weight.
fn with_untimed_summed(profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
    let (mut parts, mut summing, mut place) = (Vec::new(), Summing::default(), None);
    for profile in profiles {
        let profile = profile?;
        if has_timeline(&profile) {
            parts.push(profile);
        } else if let Some(profile) = summing.admit(profile, cx) {
            place.get_or_insert(parts.len());
            summing.add(profile, cx)?;
        }
    }
    let place = place.unwrap_or(0);
    parts.splice(place..place, summing.finish_apart(cx)?);
    Ok(parts)
}
