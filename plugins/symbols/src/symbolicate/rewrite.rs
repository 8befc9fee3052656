//! Puts the sources' answers into the profile.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;
use profpipe_core::model::{
    Builder, Frame, FrameId, Func, FuncId, LibId, NativeSymbol, Profile, ResourceId,
};
use rustc_hash::FxHashMap;

use super::pending::{Pending, PendingFrame};
use super::source::{Answer, Call};

type Resolved<'a> = (PendingFrame, &'a Answer);

/// Rewrites the frames that have an answer, and returns how many distinct addresses they hold.
pub fn apply(profile: &mut Profile, pending: &Pending, with_inlines: bool) -> usize {
    let is_news = |frame: &PendingFrame, answer: &Answer| {
        !answer.is_provisional() || profile.lacks_name(frame.id)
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
        files_of_inlines: FxHashMap::default(),
        expansions: Vec::new(),
    };
    for in_library in resolved.chunk_by(|a, b| a.0.lib == b.0.lib) {
        let lib = in_library[0].0.lib;
        let resource = rewriter.builder.lib_resource(lib);
        rewriter.files_of_inlines = files_of_inlines(in_library);
        for in_symbol in
            in_library.chunk_by(|a, b| a.1.start == b.1.start && a.1.outer.name == b.1.outer.name)
        {
            rewriter.rewrite_symbol(lib, resource, in_symbol);
        }
    }
    *profile = rewriter.finish();
    resolved.chunk_by(|a, b| (a.0.lib, a.0.address) == (b.0.lib, b.0.address)).count()
}

/// Calls that have a line count first, since the file of the others is a matter of chance.
fn most_common_file<'a>(calls: impl Iterator<Item = &'a Call>) -> Option<Arc<str>> {
    let mut lines: IndexMap<&Arc<str>, usize> = IndexMap::new();
    for call in calls {
        call.file
            .iter()
            .for_each(|file| *lines.entry(file).or_default() += usize::from(call.line.is_some()));
    }
    lines.into_iter().min_by_key(|&(_, lines)| Reverse(lines)).map(|(file, _)| file.clone())
}

/// By name: the one file in which an inlined function has lines; none if there are several.
fn files_of_inlines(frames: &[Resolved]) -> FxHashMap<Arc<str>, Option<Arc<str>>> {
    let mut files: FxHashMap<Arc<str>, Option<Arc<str>>> = FxHashMap::default();
    for call in
        frames.iter().flat_map(|(_, answer)| &answer.inlines).filter(|call| call.line.is_some())
    {
        files
            .entry(call.name.clone())
            .or_insert_with(|| call.file.clone())
            .take_if(|file| Some(&*file) != call.file.as_ref());
    }
    files
}

struct Rewriter {
    builder: Builder,
    with_inlines: bool,
    files_of_inlines: FxHashMap<Arc<str>, Option<Arc<str>>>,
    /// Each an existing frame, followed by the new frames of the calls inlined there.
    expansions: Vec<Vec<FrameId>>,
}

impl Rewriter {
    /// Frames change in place, so that stacks need no rebuilding unless there are inlined calls.
    fn rewrite_symbol(&mut self, lib: LibId, resource: ResourceId, frames: &[Resolved]) {
        let first = frames[0].1;
        // One symbol is one function, even if its code comes from several files. The file with most
        // of its addresses is taken for its own, and lines of the others are left out.
        let file = most_common_file(frames.iter().map(|(_, answer)| &answer.outer));
        let outer = Call { file, ..first.outer.clone() };
        let func = self.func(&outer, resource);
        let mut symbol =
            NativeSymbol::new(lib, first.start, self.builder.profile.funcs.get(func).name);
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
            // Code without a line has whichever file came before it, which would split its function.
            let usual_file = self
                .files_of_inlines
                .get(&call.name)
                .filter(|_| call.line.is_none())
                .cloned()
                .flatten();
            let file = usual_file.or_else(|| call.file.clone());
            frame.func = self.func(&Call { file, ..call.clone() }, resource);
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
