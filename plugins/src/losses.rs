//! Tells the user what a format that holds only weighted stacks leaves out of a profile.

use profpipe_core::model::{Profile, Thread};
use profpipe_core::plugin::Context;

/// What a format keeps beyond stacks and one weight.
#[derive(Clone, Copy)]
pub(crate) enum Keeps {
    OneWeight,
    AllWeights,
}

/// Names, in one note, those parts of the profile that `format` has no place for.
pub(crate) fn note_losses(format: &str, keeps: Keeps, profile: &Profile, cx: &mut Context) {
    let any_thread = |has: fn(&Thread) -> bool| profile.threads.iter().any(has);
    let loses_weights = matches!(keeps, Keeps::OneWeight) && profile.weight_types().len() > 1;
    let parts = [
        ("times", any_thread(|thread| thread.samples.times.is_some())),
        ("CPU use", any_thread(|thread| thread.samples.cpu.is_some())),
        ("markers", any_thread(|thread| !thread.markers.is_empty())),
        ("counters", !profile.counters.is_empty()),
        ("categories", profile.frames.iter().any(|frame| frame.category.is_some())),
        ("other weights", loses_weights),
    ];
    let lost: Vec<&str> = parts.iter().filter(|(_, has)| *has).map(|(name, _)| *name).collect();
    if !lost.is_empty() {
        cx.note(format!("{format} cannot hold this profile's {}", lost.join(", ")));
    }
}
