//! Makes frames and stacks: quickly where they recur, and as callers or waits need them.

use rustc_hash::FxHashMap;

use crate::model::{Builder, Category, FrameId, StackId, is_address};

/// The frame to use where this one has a callee. Only what is still to be looked up changes.
///
/// A caller's address is the one to return to, which may lie in the next line or even the next
/// function. It is moved back by one byte, into the call. Its name still shows the recorded one.
pub fn as_caller(id: FrameId, builder: &mut Builder) -> FrameId {
    let mut frame = builder.profile.frames.get(id);
    match frame.lib.and(frame.address) {
        Some(address @ 1..) if is_address(builder.profile.func_name(frame.func)) => {
            frame.address = Some(address - 1);
            builder.frame(frame)
        }
        _ => id,
    }
}

/// The same calls, with the last one in the idle category: for a sample that its recorder marks as waiting.
pub fn as_idle(stack: StackId, builder: &mut Builder) -> StackId {
    let row = builder.profile.stacks.get(stack);
    let mut frame = builder.profile.frames.get(row.frame);
    frame.category = Some(builder.category(Category::idle()));
    let frame = builder.frame(frame);
    builder.stack(row.parent, frame)
}

/// The frames of a text format by their text, since most of them recur. `T` is what a reader
/// keeps of each.
pub struct KnownFrames<T = FrameId>(FxHashMap<Box<str>, T>);

impl<T> Default for KnownFrames<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Copy> KnownFrames<T> {
    /// Calls `read` only for a text that is new.
    pub fn get(&mut self, text: &str, read: impl FnOnce() -> T) -> T {
        match self.0.get(text) {
            Some(&frame) => frame,
            None => *self.0.entry(text.into()).or_insert(read()),
        }
    }
}

/// Threads beyond these share the memory of their last stack, which only costs time.
const THREADS: usize = 64;

/// Interns a sample's stack without looking up the callers that it shares with its thread's last one.
pub struct RecentStacks<Call>([Vec<(Call, StackId)>; THREADS]);

impl<Call> Default for RecentStacks<Call> {
    fn default() -> Self {
        Self([const { Vec::new() }; THREADS])
    }
}

impl<Call: Copy + PartialEq> RecentStacks<Call> {
    /// `calls` are leaf first. `frame_of` is also given the call's caller.
    pub fn intern(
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
