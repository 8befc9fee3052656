//! A browser's pages and tabs, which each browser numbers anew, and whose URLs may be private.

use profpipe_core::model::Profile;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::payloads;
use crate::firefox::fields::FirefoxExtra;

#[derive(Default)]
struct Numbering {
    taken: FxHashSet<u64>,
    last_made: u64,
    /// For the input in hand.
    new_numbers: FxHashMap<u64, u64>,
}

impl Numbering {
    fn number(&mut self, old: u64) -> u64 {
        if old == 0 {
            return 0;
        }
        *self.new_numbers.entry(old).or_insert_with(|| {
            let mut new = old;
            while !self.taken.insert(new) {
                self.last_made += 1;
                new = self.last_made;
            }
            new
        })
    }

    fn apply(&mut self, value: Option<&mut Value>) {
        if let Some(value) = value
            && let Some(old) = value.as_u64()
        {
            *value = self.number(old).into();
        }
    }
}

/// Keeps the pages that a frame or a marker is in, and those that embed them.
pub(super) fn drop_unused(profile: &mut Profile) {
    let Some(Value::Array(pages)) = profile.firefox().get("pages") else { return };
    let id_of = |page: &Value| page["innerWindowID"].as_u64();
    let embedding = |page| Some((id_of(page)?, page["embedderInnerWindowID"].as_u64()?));
    let embedders: FxHashMap<u64, u64> = pages.iter().filter_map(embedding).collect();
    let of_frames = profile.frames.iter().map(|frame| frame.page);
    let payloads = profile.payloads.iter().map(|payload| payload.to_json(|_| Value::Null));
    let mut used = FxHashSet::default();
    for page in of_frames.chain(payloads.filter_map(|payload| id_of(&payload))) {
        let mut next = Some(page);
        while let Some(page) = next.filter(|&page| used.insert(page)) {
            next = embedders.get(&page).copied();
        }
    }

    let is_used = |id: Option<u64>| id.is_some_and(|id| used.contains(&id));
    if let Some(Value::Array(pages)) = profile.firefox_mut().get_mut("pages") {
        pages.retain(|page| is_used(id_of(page)));
    }
    for thread in profile.threads.iter_mut() {
        if let Some(Value::Array(ids)) = thread.firefox_mut().get_mut("usedInnerWindowIDs") {
            ids.retain(|id| is_used(id.as_u64()));
        }
    }
}

/// Keeps apart those of different inputs.
pub(super) fn separate(profiles: &mut [Profile]) {
    if profiles
        .iter()
        .all(|profile| profile.firefox().get("pages").and_then(|p| p.get(0)).is_none())
    {
        return;
    }
    let (mut windows, mut tabs) = (Numbering::default(), Numbering::default());
    for profile in profiles {
        // Clearing would cost as much as the largest input, for every input.
        (windows.new_numbers, tabs.new_numbers) = Default::default();
        for page in items(profile.firefox_mut().get_mut("pages")) {
            windows.apply(page.get_mut("innerWindowID"));
            windows.apply(page.get_mut("embedderInnerWindowID"));
            tabs.apply(page.get_mut("tabID"));
        }
        for id in profile.frames.ids() {
            let mut frame = profile.frames.get(id);
            frame.page = windows.number(frame.page);
            profile.frames.set(id, frame);
        }
        for thread in profile.threads.iter_mut() {
            items(thread.firefox_mut().get_mut("usedInnerWindowIDs"))
                .for_each(|id| windows.apply(Some(id)));
        }
        for payload in profile.payloads.iter_mut() {
            payloads::edit(payload, |_, fields, _| windows.apply(fields.get_mut("innerWindowID")));
        }
    }
}

fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}
