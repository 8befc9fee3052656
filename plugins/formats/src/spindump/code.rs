//! Interns libraries, frames and stacks.

use profpipe_core::import::as_caller;
use profpipe_core::model::{Builder, Category, FrameId, LibId, Profile, StackId};
use rustc_hash::FxHashMap;

use super::frame::FrameText;
use crate::apple::UNRESOLVED;
use crate::apple::images::{Image, mach_o};
use crate::apple::sources::Sources;

/// The images of one process.
pub(super) struct Images<'a> {
    by_address: FxHashMap<u64, &'a Image>,
    by_name: FxHashMap<&'a str, &'a Image>,
    /// By name and load address: the library, and whether offsets count from its start.
    libs: FxHashMap<(&'a str, Option<u64>), (LibId, bool)>,
}

impl<'a> Images<'a> {
    pub(super) fn new(images: &'a [Image]) -> Self {
        Self {
            by_address: images.iter().map(|it| (it.load_address, it)).collect(),
            by_name: images.iter().rev().map(|it| (&*it.lib.name, it)).collect(),
            libs: FxHashMap::default(),
        }
    }

    fn lib(&mut self, name: &'a str, start: Option<u64>, builder: &mut Builder) -> (LibId, bool) {
        *self.libs.entry((name, start)).or_insert_with(|| {
            let image = start.map_or(self.by_name.get(name), |start| self.by_address.get(&start));
            let mut lib = match image.filter(|image| !image.lib.path.is_empty()) {
                Some(image) => image.lib.clone(),
                None => mach_o(name, name.trim_matches(['<', '>'])),
            };
            lib.name = name.into();
            (builder.lib(lib), !image.is_some_and(|image| image.is_later_segment))
        })
    }
}

#[derive(Default)]
pub(super) struct Code {
    pub builder: Builder,
    sources: Sources,
    has_names: bool,
}

impl Code {
    pub(super) fn frame<'a>(&mut self, text: &FrameText<'a>, images: &mut Images<'a>) -> FrameId {
        let builder = &mut self.builder;
        let (lib, offset) = text.image.map_or((None, None), |(name, offset)| {
            let start = text.address.map(|address| address.wrapping_sub(offset));
            let (lib, is_from_start) = images.lib(name, start, builder);
            (Some(lib), is_from_start.then_some(offset))
        });
        let mut frame = match (text.name, offset, text.address) {
            (UNRESOLVED, Some(offset), _) => builder.address_frame(offset, lib),
            (UNRESOLVED, _, Some(address)) if lib.is_none() => builder.address_frame(address, None),
            // The address is not relative to the library, so it must not be looked up there.
            (UNRESOLVED, _, Some(address)) => builder.native_frame(&format!("{address:#x}"), lib),
            (name, ..) => {
                self.has_names |= lib.is_some();
                builder.native_frame(name, lib)
            }
        };
        frame.address = frame.address.or(offset);
        if let Some((file, line @ 1..)) = text.place {
            self.sources.place(&mut frame, builder.source_file(file), line);
        }
        builder.frame(frame)
    }

    /// A thread that `waits` in the kernel is idle. Without such frames, its leaf's name decides.
    pub(super) fn stack(
        &mut self,
        path: &[(usize, FrameId, bool)],
        waits: bool,
    ) -> Option<StackId> {
        let builder = &mut self.builder;
        let kernel = path.last().is_some_and(|&(.., is_kernel)| is_kernel).then(|| {
            builder.category(if waits { Category::blocked_in_kernel() } else { Category::kernel() })
        });
        path.iter().enumerate().fold(None, |parent, (depth, &(_, mut id, is_kernel))| {
            // Code that the kernel has interrupted has made no call.
            if path.get(depth + 1).is_some_and(|callee| callee.2 == is_kernel) {
                id = as_caller(id, builder);
            }
            if is_kernel {
                let mut frame = builder.profile.frames.get(id);
                frame.category = kernel;
                id = builder.frame(frame);
            }
            Some(builder.stack(parent, id))
        })
    }

    pub(super) fn finish(self) -> Profile {
        let mut profile = self.builder.finish();
        self.sources.finish(&mut profile);
        profile.meta.symbolicated = Some(self.has_names);
        profile
    }
}
