//! Apple's tools give a file for each frame, where the model has one for each function.

use profpipe_core::model::{Frame, FuncId, Profile, SourceId};
use rustc_hash::FxHashMap;

/// The first file that each function was seen in. Others hold code that was inlined into it.
#[derive(Default)]
pub(crate) struct Sources(FxHashMap<FuncId, SourceId>);

impl Sources {
    /// Gives the frame its line, if that is in its function's file. Line 0 is none.
    pub(crate) fn place(&mut self, frame: &mut Frame, source: SourceId, line: u32) {
        if line > 0 && *self.0.entry(frame.func).or_insert(source) == source {
            frame.line = Some(line);
        }
    }

    pub(crate) fn finish(self, profile: &mut Profile) {
        for (func, source) in self.0 {
            let mut row = profile.funcs.get(func);
            row.source = Some(source);
            profile.funcs.set(func, row);
        }
    }
}
