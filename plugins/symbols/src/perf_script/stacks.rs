//! Turns the lines of a call graph into a stack, without doing twice what recurs.

use profpipe_core::model::{Builder, Frame, FrameId, Lib, SourceId, StackId};
use rustc_hash::FxHashMap;

use super::frame::{FrameLine, SourceLine};
use crate::binaries::KERNEL_NAME;
use crate::perf::category;

/// What the cache of lines may take before it starts afresh.
const CACHE_BYTES: usize = 32 << 20;
const BYTES_PER_ENTRY: usize = 96;

/// One frame of a call graph.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Call {
    /// The frame, unless the fields below refine it.
    frame: FrameId,
    address: u64,
    is_inlined: bool,
    place: Option<(SourceId, u32)>,
}

impl Call {
    pub(super) fn parse(line: &str, builder: &mut Builder) -> Option<Self> {
        let line = FrameLine::parse(line)?;
        let lib = line.path().map(|path| builder.lib(Lib::at(path)));
        // A named frame's address is left out: by perf's version and options it is absolute or not.
        let mut frame = match line.symbol {
            Some(name) => builder.native_frame(name, lib),
            None => builder.address_frame(line.address, lib),
        };
        // perf ends a call graph that it could not unwind with an address of all ones.
        let is_kernel = (0xffff_0000_0000_0000..u64::MAX).contains(&line.address)
            || line.module == Some(KERNEL_NAME);
        frame.category = Some(category(is_kernel, builder));
        let frame = builder.frame(frame);
        Some(Self { frame, address: line.address, is_inlined: line.is_inlined(), place: None })
    }

    pub(super) fn add_source(&mut self, source: &SourceLine, builder: &mut Builder) {
        self.is_inlined |= source.is_inlined;
        self.place = source.place.map(|(file, line)| (builder.source_file(file), line));
    }

    /// perf names the library only on the function that the others were inlined into, which has
    /// the same address. It also says `inlined` of a mere alias, which has no such caller.
    pub(super) fn frame_under(
        &self,
        caller: Option<&(Self, StackId)>,
        builder: &mut Builder,
    ) -> FrameId {
        let host = caller.filter(|(caller, _)| self.is_inlined && caller.address == self.address);
        if host.is_none() && self.place.is_none() {
            return self.frame;
        }
        let profile = &builder.profile;
        let mut frame: Frame = profile.frames.get(self.frame);
        let mut func = profile.funcs.get(frame.func);
        if let Some(&(_, stack)) = host {
            let host = profile.frames.get(profile.stacks.get(stack).frame);
            (frame.lib, frame.inline_depth) = (host.lib, host.inline_depth + 1);
            func.resource = profile.funcs.get(host.func).resource;
        }
        (func.source, frame.line) = self.place.unzip();
        frame.func = builder.func(func);
        builder.frame(frame)
    }
}

/// The lines that were parsed before.
pub(super) struct CallCache {
    calls: FxHashMap<Box<str>, Call>,
    bytes: usize,
    most_bytes: usize,
}

impl Default for CallCache {
    fn default() -> Self {
        Self { calls: FxHashMap::default(), bytes: 0, most_bytes: CACHE_BYTES }
    }
}

impl CallCache {
    #[inline]
    pub(super) fn parse(&mut self, line: &str, builder: &mut Builder) -> Option<Call> {
        self.calls.get(line).copied().or_else(|| self.add(line, builder))
    }

    fn add(&mut self, line: &str, builder: &mut Builder) -> Option<Call> {
        let call = Call::parse(line, builder)?;
        if self.bytes > self.most_bytes {
            self.calls.clear();
            self.bytes = 0;
        }
        self.bytes += line.len() + BYTES_PER_ENTRY;
        self.calls.insert(line.into(), call);
        Some(call)
    }
}

#[cfg(test)]
mod tests {
    use profpipe_core::import::RecentStacks;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn remembering_gives_the_stacks_that_parsing_afresh_gives(
            samples in vec((0..3_usize, vec(r"\t[12] (f|\[unknown\]) \((a|b|inlined)\)", 0..5)), 0..40),
            most_bytes in 0..2000_usize,
        ) {
            let builder = &mut Builder::new();
            let mut cache = CallCache { most_bytes, ..CallCache::default() };
            let mut recent = RecentStacks::default();
            for (thread, lines) in &samples {
                let cached: Vec<_> = lines.iter().map(|l| cache.parse(l, builder).unwrap()).collect();
                let fresh: Vec<_> = lines.iter().map(|l| Call::parse(l, builder).unwrap()).collect();
                prop_assert_eq!(
                    recent.intern(*thread, &cached, builder, Call::frame_under),
                    RecentStacks::default().intern(*thread, &fresh, builder, Call::frame_under)
                );
                prop_assert!(cache.calls.len() <= most_bytes / BYTES_PER_ENTRY + 1);
            }
        }
    }
}
