//! Turns the frames that samples use into locations, functions and mappings.

use indexmap::{IndexMap, IndexSet};
use profpipe_core::model::{Frame, FrameId, FuncId, LibId, Profile, StackId, StrId};
use rustc_hash::FxBuildHasher;

use super::{Strings, wire};
use crate::pprof::notes::marked_system_name;

/// pprof looks up every address of a mapping without functions, and replaces what it had. So a
/// library's unresolved code is a mapping apart from the code that has our names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mapping {
    lib: LibId,
    has_functions: bool,
}

pub(super) struct Code<'a> {
    profile: &'a Profile,
    /// The frames of each location, innermost first. An id is a position here, from 1.
    locations: IndexSet<Box<[FrameId]>, FxBuildHasher>,
}

impl<'a> Code<'a> {
    pub(super) fn new(profile: &'a Profile) -> Self {
        Self { profile, locations: IndexSet::default() }
    }

    /// The ids of a stack's locations, leaf first.
    pub(super) fn locations(&mut self, stack: Option<StackId>) -> Vec<u64> {
        let Self { profile, locations } = self;
        let frames: Vec<FrameId> =
            stack.into_iter().flat_map(|s| profile.stacks.frames(s)).collect();
        let is_inlined = |&inner: &FrameId, &outer: &FrameId| {
            let (inner, outer) = (profile.frames.get(inner), profile.frames.get(outer));
            inner.inline_depth > outer.inline_depth && inner.address == outer.address
        };
        let id = |frames: &[FrameId]| {
            let known = locations.get_index_of(frames);
            known.unwrap_or_else(|| locations.insert_full(frames.into()).0) as u64 + 1
        };
        frames.chunk_by(is_inlined).map(id).collect()
    }

    pub(super) fn tables(&self, repeats_names: bool, strings: &mut Strings) -> wire::Profile {
        let mappings = self.mappings();
        let mut funcs: IndexSet<FuncId, FxBuildHasher> = IndexSet::default();
        let mut tables = wire::Profile::default();
        for (id, frames) in (1..).zip(&self.locations) {
            let line = |&frame: &FrameId| {
                let frame = self.profile.frames.get(frame);
                wire::Line {
                    function_id: funcs.insert_full(frame.func).0 as u64 + 1,
                    line: frame.line.map_or(0, i64::from),
                    column: frame.column.map_or(0, i64::from),
                }
            };
            let (mapping, address) = self.place(frames);
            let mapping = mapping.and_then(|mapping| mappings.get_index_of(&mapping));
            tables.location.push(wire::Location {
                id,
                mapping_id: mapping.map_or(0, |index| index as u64 + 1),
                address,
                line: frames
                    .iter()
                    .filter(|&&frame| self.bare_address(frame).is_none())
                    .map(line)
                    .collect(),
            });
        }
        tables.function =
            (1..).zip(funcs).map(|(id, f)| self.function(id, f, repeats_names, strings)).collect();
        let mapping = |(id, (Mapping { lib, has_functions }, highest)): (u64, (Mapping, u64))| {
            let (memory_start, lib) = (self.start_of(lib), &self.profile.libs[lib]);
            wire::Mapping {
                id,
                memory_start,
                // All of memory tells pprof that the addresses are the binary's own.
                memory_limit: if memory_start == 0 {
                    u64::MAX
                } else {
                    highest.max(memory_start).saturating_add(1)
                },
                filename: strings.index(if lib.path.is_empty() { &lib.name } else { &lib.path }),
                build_id: strings.index(lib.code_id.as_deref().unwrap_or_default()),
                has_functions,
                ..wire::Mapping::default()
            }
        };
        tables.mapping = (1..).zip(mappings).map(mapping).collect();
        tables
    }

    /// The recorded address of a frame whose name says no more than that, so that it needs no
    /// function. A caller's own address may have been moved back by one.
    fn bare_address(&self, id: FrameId) -> Option<u64> {
        let address =
            self.profile.frames.get(id).address.filter(|_| self.profile.lacks_name(id))?;
        let mut candidates = [address, address.saturating_add(1)].into_iter();
        candidates.find(|&at| at != 0 && self.profile.frame_name(id) == format!("{at:#x}"))
    }

    /// The mapping and address of a location.
    fn place(&self, frames: &[FrameId]) -> (Option<Mapping>, u64) {
        let profile = self.profile;
        let Frame { func, lib, address, .. } = profile.frames.get(frames[frames.len() - 1]);
        let address = self.bare_address(frames[frames.len() - 1]).or(address);
        let resource = profile.funcs.get(func).resource.filter(|_| address.is_none());
        let start = lib.map_or(0, |lib| self.start_of(lib));
        let address = address.map_or(0, |address| address.saturating_add(start));
        let has_functions = !profile.funcs.get(func).is_unresolved;
        (
            lib.or_else(|| profile.resources[resource?].lib)
                .map(|lib| Mapping { lib, has_functions }),
            address,
        )
    }

    /// Where a library was loaded is unknown. A start of 0 tells that addresses are relative to it.
    fn start_of(&self, lib: LibId) -> u64 {
        if self.profile.libs[lib].has_file_offsets { 0x40_0000 } else { 0 }
    }

    /// Each with its highest address. The program comes first, where pprof expects it.
    fn mappings(&self) -> IndexMap<Mapping, u64> {
        let mut libs = IndexMap::new();
        for (lib, address) in self.locations.iter().map(|frames| self.place(frames)) {
            if let Some(lib) = lib {
                let highest = libs.entry(lib).or_insert(address);
                *highest = address.max(*highest);
            }
        }
        let program = self.profile.meta.main_executable.as_ref();
        libs.sort_by_key(|mapping, _| Some(&self.profile.libs[mapping.lib].name) != program);
        libs
    }

    fn function(
        &self,
        id: u64,
        func: FuncId,
        repeats_names: bool,
        strings: &mut Strings,
    ) -> wire::Function {
        let (profile, func) = (self.profile, self.profile.funcs.get(func));
        let marked = marked_system_name(profile, &func).map(|name| strings.index(&name));
        let mut text =
            |text: Option<StrId>| text.map_or(0, |id| strings.index(&profile.strings[id]));
        wire::Function {
            id,
            name: text(Some(func.name)),
            // Where both names are the same, pprof cuts out all that stands in brackets.
            system_name: marked.unwrap_or_else(|| {
                text(
                    Some(func.system_name.unwrap_or(func.name))
                        .filter(|&name| repeats_names || name != func.name),
                )
            }),
            filename: text(func.source.map(|source| profile.sources[source].file)),
            start_line: func.line.map_or(0, i64::from),
        }
    }
}
