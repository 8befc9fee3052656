//! Keeps of the inputs' metadata what is true of the whole.

use profpipe_core::model::{Caveat, Meta, Profile};
use rustc_hash::FxHashMap;

/// What must be settled while the inputs are still apart.
pub(super) fn prepare(profiles: &mut [Profile]) {
    let lists_threads = profiles.iter().any(|profile| !profile.meta.visible_threads.is_empty());
    let mut colors: FxHashMap<String, String> = FxHashMap::default();
    for profile in profiles {
        // Another input's list would hide all of this one.
        if lists_threads && profile.meta.visible_threads.is_empty() {
            profile.meta.visible_threads = profile.threads.ids().collect();
        }
        for category in profile.categories.iter_mut() {
            if let Some(color) = colors.get(&category.name) {
                category.color.clone_from(color);
            }
        }
        for category in &profile.categories {
            colors.entry(category.name.clone()).or_insert_with(|| category.color.clone());
        }
    }
}

/// `merged` has the metadata of the first input, and `others` that of the others.
pub(super) fn unite(merged: &mut Profile, others: Vec<Profile>) {
    let inputs = std::iter::once(&*merged).chain(&others);
    merged.meta.caveats = Caveat::of_all(&Vec::from_iter(inputs.map(|it| &it.meta.caveats[..])));
    // A report on one input's thread would pass for one on the whole.
    merged.meta.default_thread = None;
    for other in others {
        add(&mut merged.meta, other.meta);
    }
}

fn add(meta: &mut Meta, other: Meta) {
    meta.provenance.join(other.provenance);
    // A viewer shows nothing outside this span, so it must be known of every input.
    meta.recording_start = meta.recording_start.zip(other.recording_start).map(|(a, b)| a.min(b));
    meta.recording_end = meta.recording_end.zip(other.recording_end).map(|(a, b)| a.max(b));
    // Runs on one timeline may overlap, so the whole has no elapsed time.
    meta.outcome.elapsed_ms = None;
    meta.outcome.failure = meta.outcome.failure.max(other.outcome.failure);
    // True wins, since on false a viewer would wipe the names that some input has.
    meta.symbolicated = meta.symbolicated.max(other.symbolicated);
    meta.visible_threads.extend(other.visible_threads);
    if meta.selected_threads.is_empty() {
        meta.selected_threads = other.selected_threads;
    }
    if meta.product.is_empty() {
        meta.product = other.product;
    }
    for (format, extra) in other.format_extra {
        meta.format_extra.entry(format).or_insert(extra);
    }
}
