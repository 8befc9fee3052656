//! Interns a sample's stack without looking up the callers that it shares with the one before.

use profpipe_core::model::{Builder, FrameId, StackId};

/// Threads beyond these share the memory of their last stack, which only costs time.
const THREADS: usize = 64;

/// Each thread's last stack, root first.
pub(crate) struct RecentStacks<Call>([Vec<(Call, StackId)>; THREADS]);

impl<Call> Default for RecentStacks<Call> {
    fn default() -> Self {
        Self([const { Vec::new() }; THREADS])
    }
}

impl<Call: Copy + PartialEq> RecentStacks<Call> {
    /// `calls` are leaf first. `frame_of` is also given the call's caller.
    pub(crate) fn intern(
        &mut self,
        thread: usize,
        calls: &[Call],
        builder: &mut Builder,
        mut frame_of: impl FnMut(&Call, Option<&(Call, StackId)>, &mut Builder) -> FrameId,
    ) -> Option<StackId> {
        let recent = &mut self.0[thread % THREADS];
        let pairs = recent.iter().zip(calls.iter().rev());
        let shared = pairs.take_while(|((known, _), call)| known == *call).count();
        recent.truncate(shared);
        for call in calls.iter().rev().skip(shared) {
            let frame = frame_of(call, recent.last(), builder);
            let stack = builder.stack(recent.last().map(|&(_, stack)| stack), frame);
            recent.push((*call, stack));
        }
        recent.last().map(|&(_, stack)| stack)
    }
}
