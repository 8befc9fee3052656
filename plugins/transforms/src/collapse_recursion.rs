//! Makes one frame of each run in which a function calls itself.

use profpipe_core::analysis::Functions;
use profpipe_core::model::{Profile, Stack};
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::{Result, register_outside_tests};
use serde::Deserialize;

use super::filtering::FrameVariants;

register_outside_tests!(
    Plugin::transform::<CollapseRecursion>(
        "collapse-recursion",
        "Show a function that calls itself directly only once"
    )
    .reads_only_stacks()
);

#[derive(Deserialize)]
struct CollapseRecursion {}

impl Transform for CollapseRecursion {
    fn apply(&self, profile: &mut Profile, _: &mut Context) -> Result<()> {
        let functions = Functions::new(profile, true);
        // Nameless code is counted by its library, but one address is not another's recursion.
        let identity = |id| {
            let function = functions.of(id);
            let name = profile.funcs.get(profile.func_of(id)).name;
            (function, functions.get(function).is_unresolved.then_some(name))
        };
        let mut identities: Vec<_> = profile.frames.ids().map(identity).collect();
        let Profile { stacks, frames, .. } = profile;
        let mut variants = FrameVariants::default();
        for id in stacks.ids() {
            let row = stacks.get(id);
            let Some(above) = row.parent.map(|parent| stacks.get(parent)) else { continue };
            let (mut frame, caller) = (frames.get(row.frame), frames.get(above.frame));
            let recurses = identities[row.frame.index()] == identities[above.frame.index()];
            if frame.inline_depth > 0 {
                frame.inline_depth = caller.inline_depth.saturating_add(u32::from(!recurses));
            }
            // The innermost frame takes its caller's place, so self time stays on its own line.
            let parent = if recurses { above.parent } else { row.parent };
            frame.category = frame.category.or(caller.category.filter(|_| recurses));
            stacks.set(id, Stack::new(parent, variants.of(frames, row.frame, frame)));
            identities.resize(frames.len(), identities[row.frame.index()]);
        }
        profile.compact();
        Ok(())
    }
}
