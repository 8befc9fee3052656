//! Makes one frame of each run in which a function calls itself.

use profpipe_core::model::{Profile, Stack};
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::{Result, register};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::reshaping::FrameVariants;

register!(Plugin::transform::<CollapseRecursion>(
    "collapse-recursion",
    "Show a function that calls itself directly only once"
));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CollapseRecursion {}

impl Transform for CollapseRecursion {
    fn apply(&self, profile: &mut Profile, _: &mut Context) -> Result<()> {
        let identities = identities(profile);
        let Profile { stacks, frames, .. } = profile;
        let mut variants = FrameVariants::default();
        for id in stacks.ids() {
            let row = stacks.get(id);
            let Some(above) = row.parent.map(|parent| stacks.get(parent)) else { continue };
            let (mut frame, caller) = (frames.get(row.frame), frames.get(above.frame));
            let recurses = identities[frame.func.index()] == identities[caller.func.index()];
            if frame.inline_depth > 0 {
                frame.inline_depth = caller.inline_depth.saturating_add(u32::from(!recurses));
            }
            // The innermost frame takes its caller's place, so self time stays on its own line.
            let parent = if recurses { above.parent } else { row.parent };
            frame.category = frame.category.or(caller.category.filter(|_| recurses));
            stacks.set(id, Stack::new(parent, variants.of(frames, row.frame, frame)));
        }
        profile.compact();
        Ok(())
    }
}

/// By function: a number that is equal for those that a reader would take to be the same.
fn identities(profile: &Profile) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    let identities = profile.funcs.iter().enumerate().map(|(row, func)| {
        // Only their place tells a script's anonymous functions apart.
        let place = func.is_js.then_some((func.source, func.line, func.column));
        *numbers.entry((func.name, func.resource, place)).or_insert(row)
    });
    identities.collect()
}
