//! Takes frames out of every stack, so that what is left still holds together.

use profpipe_core::model::{CategoryId, FrameId, Profile, Stack, StackId, WeightType};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;

use crate::filtering::{FrameVariants, count_true, forget_source_texts, funcs_of};

/// `hidden` is by frame. `filter` is written as on the command line.
pub(super) fn hide(profile: &mut Profile, hidden: &[bool], filter: &str, cx: &mut Context) {
    let funcs = funcs_of(profile, hidden);
    cx.summarize(format!("hid {}", count(count_true(&funcs), "function")));
    if !hidden.contains(&true) {
        return;
    }
    forget_calls(profile, hidden);
    forget_source_texts(profile, &funcs);
    adapt_remaining_frames(profile, hidden);
    let shown = |frame: &FrameId| hidden.get(frame.index()) != Some(&true);
    let remaining: Vec<_> = profile.frames.ids().map(|id| Some(id).filter(shown)).collect();
    profile.replace_frames(|frame| remaining[frame.index()].as_slice());
    profile.drop_unused();
    if profile.sample_tables().all(|samples| samples.stacks.iter().all(Option::is_none)) {
        cx.warn(format!("`{filter}` leaves no samples with a stack"));
    }
}

/// A caller gets a hidden function's weight, but was not called any more often for that.
fn forget_calls(profile: &mut Profile, hidden: &[bool]) {
    let Profile { threads, stacks, .. } = profile;
    for table in threads.iter_mut().flat_map(|thread| &mut thread.tables) {
        let counts = table.weights.iter_mut().filter(|weights| weights.kind == WeightType::calls());
        for (count, stack) in counts.flat_map(|counts| &mut counts.values).zip(&table.stacks) {
            if stack.is_some_and(|stack| hidden[stacks.get(stack).frame.index()]) {
                *count = 0.0;
            }
        }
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
        let is_hidden = hidden[row.frame.index()];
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
                && frame.category.is_some_and(|category| categories[category].idle)
            {
                // The caller gets the weight, and a viewer must still show it as idle.
                let mut idle = frames.get(caller.frame);
                idle.category = frame.category;
                stacks.set(id, Stack::new(caller.parent, variants.of(frames, caller.frame, idle)));
                callers.shown = Some(id);
            }
        }
        all_callers.push(callers);
    }
}
