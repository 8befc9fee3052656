//! Takes matching functions out of every stack, which gives their weight to their callers.

use profpipe_core::model::{CategoryId, FrameId, Profile, Stack, StackId};
use profpipe_core::plugin::{Context, Pattern, Plugin, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, register};
use serde::Deserialize;

use super::reshaping::{
    FrameVariants, count_true, forget_source_texts, matching_funcs, pattern_option, tables,
};

register! {
    Plugin::transform::<Hide>("hide", "Remove matching functions from stacks; their callers get their weight")
        .with_options(&[pattern_option("Matches anywhere in a function's name")])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Hide {
    pattern: Pattern,
}

impl Transform for Hide {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let hidden = matching_funcs(profile, &self.pattern);
        cx.summarize(format!("hid {}", count(count_true(&hidden), "function")));
        if !hidden.contains(&true) {
            return Ok(());
        }
        forget_source_texts(profile, &hidden);
        adapt_remaining_frames(profile, &hidden);
        let shown = |&frame: &FrameId| !hidden[profile.func_of(frame).index()];
        let remaining: Vec<_> = profile.frames.ids().map(|id| Some(id).filter(shown)).collect();
        profile.replace_frames(|frame| remaining[frame.index()].as_slice());
        profile.compact();
        if tables(profile).all(|samples| samples.stacks.iter().all(Option::is_none)) {
            cx.warn(format!("`hide={}` leaves no samples with a stack", self.pattern.as_str()));
        }
        Ok(())
    }
}

/// What a stack hands down to the frames that it calls.
#[derive(Clone, Copy, Default)]
struct Callers {
    /// The innermost row that stays.
    shown: Option<StackId>,
    /// The category that hidden frames below that row would have handed down.
    hidden_category: Option<CategoryId>,
    /// Whether that row is part of the last real call, so that code can be inlined into it.
    can_host: bool,
    /// Whether the function of the last real call is hidden.
    lost_host: bool,
}

/// Makes the frames that stay independent of the hidden ones above them.
fn adapt_remaining_frames(profile: &mut Profile, hidden: &[bool]) {
    let Profile { stacks, frames, categories, .. } = profile;
    let mut variants = FrameVariants::default();
    let mut all_callers: Vec<Callers> = Vec::with_capacity(stacks.len());
    for id in stacks.ids() {
        let row = stacks.get(id);
        let mut frame = frames.get(row.frame);
        let is_hidden = hidden[frame.func.index()];
        let mut callers = row.parent.map(|parent| all_callers[parent.index()]).unwrap_or_default();
        if frame.inline_depth == 0 {
            (callers.can_host, callers.lost_host) = (false, is_hidden);
        }
        frame.category = frame.category.or(callers.hidden_category);
        let caller = callers.shown.map(|caller| stacks.get(caller));

        if !is_hidden {
            if frame.inline_depth > 0 {
                let host = caller.filter(|_| callers.can_host);
                frame.inline_depth = host.map_or(0, |host| frames.get(host.frame).inline_depth + 1);
            }
            if callers.lost_host {
                // The symbol has the hidden name, and the address would lead back to it.
                (frame.symbol, frame.address) = (None, None);
            }
            stacks.set(id, Stack::new(row.parent, variants.of(frames, row.frame, frame)));
            callers = Callers { shown: Some(id), hidden_category: None, can_host: true, ..callers };
        } else {
            callers.hidden_category = frame.category;
            if let Some(caller) = caller
                && frame.category.is_some_and(|category| categories[category].is_idle())
            {
                // The caller gets the weight, but it must not turn from idle to busy.
                let mut idle = frames.get(caller.frame);
                idle.category = frame.category;
                stacks.set(id, Stack::new(caller.parent, variants.of(frames, caller.frame, idle)));
                callers.shown = Some(id);
            }
        }
        all_callers.push(callers);
    }
}
