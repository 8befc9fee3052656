//! How a format has a say when profiles are joined, over the data that only it understands.

use profpipe_core::inventory;
use profpipe_core::model::Profile;
use profpipe_core::plugin::Context;
use rustc_hash::FxHashMap;

/// The ids of one input that change, each with its new one.
#[derive(Default)]
pub(crate) struct NewIds {
    pub pids: FxHashMap<String, String>,
    pub tids: FxHashMap<String, String>,
}

/// Register it as `&'static dyn JoinRules`. Without any, the result has what the first input had.
pub(crate) trait JoinRules: Sync {
    fn format(&self) -> &'static str;

    /// The profile gets another start, or its times move by `ms`, or both.
    fn move_clocks(&self, profile: &mut Profile, ms: f64);

    fn replace_ids(&self, profile: &mut Profile, ids: &NewIds);

    /// The inputs are about to be joined: keep apart what would collide.
    fn separate(&self, profiles: &mut [Profile], cx: &mut Context);

    /// `joined` has the metadata of the first input, and `others` that of the others.
    fn unite(&self, joined: &mut Profile, others: &mut [Profile]);

    /// A transform has removed something: drop what only that referred to.
    fn drop_unused(&self, profile: &mut Profile);
}

/// Leaves out whatever nothing refers to any more, also among the data of formats.
pub(crate) fn compact(profile: &mut Profile) {
    profile.compact();
    of_all_formats().iter().for_each(|rules| rules.drop_unused(profile));
}

inventory::collect!(&'static dyn JoinRules);

/// In the order of their names, since that of linking is arbitrary.
pub(crate) fn of_all_formats() -> Vec<&'static dyn JoinRules> {
    let mut all: Vec<_> = inventory::iter::<&'static dyn JoinRules>.into_iter().copied().collect();
    all.sort_by_key(|rules| rules.format());
    all
}
