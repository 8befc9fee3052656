//! For formats that know a function by less than the model does.

use std::hash::Hash;

use profpipe_core::model::{Frame, FrameId, Profile};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use rustc_hash::{FxHashMap, FxHashSet};

/// Says so if frames that are `written` alike are in different files or libraries, or at different
/// places of a script.
pub(crate) fn tell_of_joined<T: Hash + Eq + Copy>(
    profile: &Profile,
    written: impl Fn(FrameId) -> T,
    cx: &mut Context,
) {
    let place = |frame: Frame| {
        let func = profile.funcs.get(frame.func);
        (func.source, func.resource, func.is_js.then_some((func.line, func.column)))
    };
    let (mut places, mut joined) = (FxHashMap::default(), FxHashSet::default());
    for id in profile.frames.ids() {
        let own = place(profile.frames.get(id));
        if *places.entry(written(id)).or_insert(own) != own {
            joined.insert(written(id));
        }
    }
    if !joined.is_empty() {
        cx.summarize(format!("namesakes become one function ({})", count(joined.len(), "name")));
    }
}
