//! How a format has a say over the data that only it understands, when profiles are joined or cut.

use rustc_hash::FxHashMap;

use super::Context;
use crate::model::Profile;

/// The ids of one input that change in a merge, each with its new one.
#[derive(Default)]
pub struct NewIds {
    /// Those of processes.
    pub pids: FxHashMap<String, String>,
    /// Those of threads.
    pub tids: FxHashMap<String, String>,
}

/// Keeps a format's `format_extra` true. Register it as `&'static dyn FormatRules`. Without any,
/// a joined profile has what the first input had.
pub trait FormatRules: Sync {
    /// The format's name.
    fn format(&self) -> &'static str;

    /// The profile gets another start, or its times move by `ms`, or both.
    fn move_clocks(&self, profile: &mut Profile, ms: f64);

    /// Processes and threads get other ids.
    fn replace_ids(&self, profile: &mut Profile, ids: &NewIds);

    /// The inputs are about to be joined: keep apart what would collide.
    fn separate(&self, profiles: &mut [Profile], cx: &mut Context);

    /// `joined` has the metadata of the first input, and `others` that of the others.
    fn unite(&self, joined: &mut Profile, others: &mut [Profile]);

    /// A transform has removed something: drop what only that referred to.
    fn drop_unused(&self, profile: &mut Profile);
}

inventory::collect!(&'static dyn FormatRules);

/// The rules of all formats, in the order of their names, since that of linking is arbitrary.
pub fn format_rules() -> Vec<&'static dyn FormatRules> {
    let mut all: Vec<_> =
        inventory::iter::<&'static dyn FormatRules>.into_iter().copied().collect();
    all.sort_by_key(|rules| rules.format());
    all
}

impl Profile {
    /// Leaves out whatever nothing refers to any more, also among the data of formats. A filter
    /// ends with this. Ids from before the call are void.
    pub fn drop_unused(&mut self) {
        self.compact();
        format_rules().iter().for_each(|rules| rules.drop_unused(self));
    }
}
