//! A thread's functions in the order in which a call tree lists them: callers first, and the
//! heaviest callee before its siblings.

use super::functions::Function;
use super::tree::CallTree;
use super::weighted::WeightedProfile;
use crate::model::ThreadId;

/// Hands `read` the functions, which are sorted only as far as they are read.
pub fn in_call_order<'s, 'a, T>(
    weighted: &'s WeightedProfile<'a>,
    thread: ThreadId,
    read: impl FnOnce(&mut dyn Iterator<Item = &'s Function<'a>>) -> T,
) -> T {
    let WeightedProfile { profile, functions, .. } = weighted;
    let samples = weighted.samples(thread).map(|sample| (sample.stack, sample.weight.abs()));
    let tree = CallTree::new(&profile.stacks, samples);
    let mut pending = vec![tree.root()];
    let keys = std::iter::from_fn(|| {
        let node = pending.pop()?;
        let mut callees = tree.callees(&node, &functions.by_frame);
        callees.sort_by(|a, b| {
            a.total
                .total_cmp(&b.total)
                .then_with(|| functions.name(b.key).cmp(functions.name(a.key)))
        });
        pending.extend(callees);
        Some(node.key)
    });
    read(&mut keys.skip(1).map(|key| functions.get(key)))
}
