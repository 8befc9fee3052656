//! The frames of a text format by their text, since most of them recur.

use profpipe_core::model::FrameId;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct KnownFrames(FxHashMap<Box<str>, FrameId>);

impl KnownFrames {
    /// Calls `read` only for a text that is new.
    pub(crate) fn get(&mut self, text: &str, read: impl FnOnce() -> FrameId) -> FrameId {
        match self.0.get(text) {
            Some(&frame) => frame,
            None => *self.0.entry(text.into()).or_insert(read()),
        }
    }
}
