//! What `merge`, `sum` and `merge-threads` share: making one of several profiles or threads.

mod meta;
mod tables;
pub(super) mod threads;
pub(super) mod twins;
mod weights;

use profpipe_core::model::{Builder, Profile};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;

/// One profile with the threads of all. Their clocks and ids stay as they are.
pub(super) fn profiles(mut profiles: Vec<Profile>, cx: &mut Context) -> Profile {
    if profiles.len() < 2 {
        return profiles.pop().unwrap_or_default();
    }
    let formats = profpipe_core::plugin::format_rules();
    weights::reconcile(&mut profiles, cx);
    formats.iter().for_each(|rules| rules.separate(&mut profiles, cx));
    meta::prepare(&mut profiles);

    let mut profiles = profiles.into_iter();
    let mut builder = Builder::resume(profiles.next().unwrap_or_default());
    let mut others = builder.absorb_all(profiles.collect());
    let mut joined = builder.finish();
    formats.iter().for_each(|rules| rules.unite(&mut joined, &mut others));
    meta::unite(&mut joined, others);
    joined
}

/// How a message names the input at this position.
pub(super) fn label(profiles: &[Profile], position: usize) -> String {
    let provenance = &profiles[position].meta.provenance;
    match provenance.files.is_empty() {
        true => format!("input {}", position + 1),
        false => provenance.name(),
    }
}

/// How a message names the inputs at these positions, however many they are.
pub(super) fn labels(profiles: &[Profile], positions: &[usize]) -> String {
    const NAMED: usize = 3;
    let named: Vec<String> = positions.iter().take(NAMED).map(|&at| label(profiles, at)).collect();
    match positions.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {}", named.join(", "), count(others, "other input")),
    }
}
