//! Puts the sources' answers into the profile.

use profpipe_core::model::{
    Builder, Frame, FrameId, Func, FuncId, LibId, NativeSymbol, Profile, ResourceId,
};

use super::pending::{Pending, PendingFrame};
use super::source::{Answer, Call};

type Resolved<'a> = (PendingFrame, &'a Answer);

/// Rewrites the frames that have an answer, and returns how many distinct addresses they hold.
pub fn apply(profile: &mut Profile, pending: &Pending, with_inlines: bool) -> usize {
    let is_news = |frame: &PendingFrame, answer: &Answer| {
        !answer.is_provisional() || profile.is_unresolved(profile.func_of(frame.id))
    };
    let resolved: Vec<Resolved> = (pending.frames.iter())
        .filter_map(|frame| {
            Some((*frame, pending.answer(frame).filter(|answer| is_news(frame, answer))?))
        })
        .collect();
    if resolved.is_empty() {
        return 0;
    }

    let mut rewriter = Rewriter {
        builder: Builder::resume(std::mem::take(profile)),
        with_inlines,
        expansions: Vec::new(),
    };
    for in_library in resolved.chunk_by(|a, b| a.0.lib == b.0.lib) {
        let lib = in_library[0].0.lib;
        let resource = rewriter.builder.lib_resource(lib);
        for in_symbol in
            in_library.chunk_by(|a, b| a.1.start == b.1.start && a.1.outer.name == b.1.outer.name)
        {
            rewriter.rewrite_symbol(lib, resource, in_symbol);
        }
    }
    *profile = rewriter.finish();
    resolved.chunk_by(|a, b| (a.0.lib, a.0.address) == (b.0.lib, b.0.address)).count()
}

struct Rewriter {
    builder: Builder,
    with_inlines: bool,
    /// Each an existing frame, followed by the new frames of the calls inlined there.
    expansions: Vec<Vec<FrameId>>,
}

impl Rewriter {
    /// Frames change in place, so that stacks need no rebuilding unless there are inlined calls.
    fn rewrite_symbol(&mut self, lib: LibId, resource: ResourceId, frames: &[Resolved]) {
        let first = frames[0].1;
        // One symbol is one function, even if its code comes from several files. The file nearest
        // its start is taken for its own, and lines of the others are left out.
        let file = frames.iter().find_map(|(_, answer)| answer.outer.file.clone());
        let outer = Call { file, ..first.outer.clone() };
        let func = self.func(&outer, resource);
        let mut symbol =
            NativeSymbol::new(lib, first.start.into(), self.builder.profile.funcs.get(func).name);
        symbol.size = first.size;
        let symbol = self.builder.symbol(symbol);

        for (pending, answer) in frames {
            let mut frame = self.builder.profile.frames.get(pending.id);
            frame.func = func;
            frame.symbol = Some(symbol);
            frame.line = answer.outer.line.filter(|_| answer.outer.file == outer.file);
            frame.column = None;
            self.builder.profile.frames.set(pending.id, frame);
            if self.with_inlines && !answer.inlines.is_empty() {
                self.expand(pending.id, frame, &answer.inlines, resource);
            }
        }
    }

    fn expand(&mut self, outer: FrameId, mut frame: Frame, inlines: &[Call], resource: ResourceId) {
        let mut expansion = vec![outer];
        for call in inlines {
            frame.func = self.func(call, resource);
            frame.line = call.line;
            frame.inline_depth += 1;
            expansion.push(self.builder.frame(frame));
        }
        self.expansions.push(expansion);
    }

    fn func(&mut self, call: &Call, resource: ResourceId) -> FuncId {
        let mut func = Func::new(self.builder.string(&call.name));
        func.resource = Some(resource);
        func.source = call.file.as_ref().map(|file| self.builder.source_file(file));
        self.builder.func(func)
    }

    fn finish(self) -> Profile {
        let mut profile = self.builder.finish();
        if !self.expansions.is_empty() {
            let unchanged: Vec<FrameId> = profile.frames.ids().collect();
            let mut replacements: Vec<&[FrameId]> = unchanged.chunks(1).collect();
            for expansion in &self.expansions {
                replacements[expansion[0].index()] = expansion;
            }
            profile.replace_frames(|frame| replacements[frame.index()]);
        }
        // The functions that were named by their addresses are unused now.
        profile.compact_code();
        profile
    }
}
