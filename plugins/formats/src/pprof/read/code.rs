//! Turns mappings, functions and locations into libraries, frames and stacks.

use std::ops::Range;

use profpipe_core::Result;
use profpipe_core::import::as_caller;
use profpipe_core::model::{
    Builder, Frame, FrameId, Func, FuncId, Lib, LibId, NativeSymbol, ResourceId, Source, StackId,
    SymbolId, is_address,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::by_id::ById;
use super::texts::Texts;
use super::wire;
use crate::pprof::notes::read_system_name;

/// Roughly what a stack row takes while it is interned.
const STACK_ROW_BYTES: usize = 32;
/// So few are found again faster than in `Code::inlined`, and cannot take much memory.
const FRAMES_WORTH_WALKING: usize = 2;
/// The lines of a file may all be one frame.
const MOST_FRAMES_RESERVED: usize = 1 << 16;

pub(crate) struct Code {
    /// The frames of one location after another, each outermost first.
    frames: Vec<FrameId>,
    /// Where each location's are.
    locations: ById<Range<usize>>,
    /// For the locations without a name: the frame that they have as callers.
    nameless_callers: FxHashMap<u64, FrameId>,
    /// Saves walking a location's inlined calls again under the same callers.
    inlined: FxHashMap<(Option<StackId>, u64), Option<StackId>>,
    /// The last sample's callers, root first, of which the next sample shares most.
    recent_callers: Vec<(u64, Option<StackId>)>,
}

impl Code {
    pub(crate) fn read(
        file: &wire::Profile,
        builder: &mut Builder,
        texts: &mut Texts,
    ) -> Result<Self> {
        let lines = file.location.iter().map(|location| location.line.len().max(1)).sum();
        builder.reserve_code(file.function.len(), usize::min(lines, MOST_FRAMES_RESERVED));
        let mappings = ById::read(
            "mapping",
            &file.mapping,
            |row| row.id,
            |row| Mapped::read(row, builder, texts),
        )?;
        let functions = ById::read(
            "function",
            &file.function,
            |row| row.id,
            |row| read_function(row, builder, texts),
        )?;
        // By convention the program comes first.
        let program = file.mapping.first().and_then(|first| mappings.get(first.id)?.lib);
        let name = program.map(|(lib, _)| builder.profile.libs[lib].name.clone());
        let meta = &mut builder.profile.meta;
        meta.main_executable = name.filter(|name| !name.starts_with('[') && !name.contains(".so"));
        meta.product = meta.main_executable.clone().unwrap_or_default();

        let symbols = FxHashMap::with_capacity_and_hasher(file.function.len(), FxBuildHasher);
        let mut tables = Tables { mappings, functions, symbols };
        let mut frames = Vec::with_capacity(lines);
        let add_frames = |row: &wire::Location| tables.add_frames(row, &mut frames, builder);
        let locations = ById::read("location", &file.location, |row| row.id, add_frames)?;
        let nameless = file.location.iter().filter(|location| location.line.is_empty());
        let as_caller = |location: &wire::Location| {
            let frame = frames[locations.get(location.id)?.start];
            Some((location.id, as_caller(frame, builder)))
        };
        let nameless_callers = nameless.filter_map(as_caller).collect();
        let profile = &mut builder.profile;
        let has_names = profile.funcs.ids().any(|func| !is_address(profile.func_name(func)));
        profile.meta.symbolicated = Some(has_names || profile.funcs.is_empty());
        Ok(Self {
            frames,
            locations,
            nameless_callers,
            inlined: FxHashMap::default(),
            recent_callers: Vec::new(),
        })
    }

    pub(crate) fn stack(
        &mut self,
        leaf_first: &[u64],
        builder: &mut Builder,
        texts: &mut Texts,
    ) -> Result<Option<StackId>> {
        let Some((&leaf, callers)) = leaf_first.split_first() else { return Ok(None) };
        let pairs = self.recent_callers.iter().zip(callers.iter().rev());
        let shared = pairs.take_while(|((known, _), id)| known == *id).count();
        self.recent_callers.truncate(shared);
        let mut stack = self.recent_callers.last().and_then(|&(_, stack)| stack);
        for &id in callers.iter().rev().skip(shared) {
            stack = match self.nameless_callers.get(&id) {
                Some(&caller) => Some(builder.stack(stack, caller)),
                None => self.call(stack, id, builder, texts)?,
            };
            self.recent_callers.push((id, stack));
        }
        self.call(stack, leaf, builder, texts)
    }

    #[inline]
    fn call(
        &mut self,
        callers: Option<StackId>,
        location: u64,
        builder: &mut Builder,
        texts: &mut Texts,
    ) -> Result<Option<StackId>> {
        let frames = &self.frames[self.locations.find(location)?.clone()];
        let append = |builder: &mut Builder| {
            frames.iter().fold(callers, |at, &frame| Some(builder.stack(at, frame)))
        };
        if frames.len() <= FRAMES_WORTH_WALKING {
            return Ok(append(builder));
        }
        if let Some(&stack) = self.inlined.get(&(callers, location)) {
            return Ok(stack);
        }
        texts.spend(frames.len() * STACK_ROW_BYTES)?;
        Ok(*self.inlined.entry((callers, location)).or_insert(append(builder)))
    }
}

/// Lines and columns count from 1.
fn position(number: i64) -> Option<u32> {
    u32::try_from(number).ok().filter(|&number| number > 0)
}

struct Mapped {
    mapping: wire::Mapping,
    /// None for the nameless mapping that stands in where a profiler knows of none.
    lib: Option<(LibId, ResourceId)>,
}

impl Mapped {
    fn read(mapping: &wire::Mapping, builder: &mut Builder, texts: &mut Texts) -> Result<Self> {
        let (path, build_id) = (texts.copy(mapping.filename)?, texts.copy(mapping.build_id)?);
        let path = if path.is_empty() { &build_id } else { &path };
        let lib = (!path.is_empty()).then(|| {
            let mut lib = Lib::at(path);
            lib.code_id = Some(build_id.clone()).filter(|id| !id.is_empty());
            // Nothing is loaded at 0: such a mapping holds relative addresses, as ours do.
            lib.has_file_offsets = mapping.memory_start != 0;
            let lib = builder.lib(lib);
            (lib, builder.lib_resource(lib))
        });
        Ok(Self { mapping: *mapping, lib })
    }

    /// The address as an offset in the mapped file, if it lies in the mapping.
    fn offset_of(&self, address: u64) -> Option<u64> {
        let wire::Mapping { memory_start, memory_limit, file_offset, .. } = self.mapping;
        let distance = address.checked_sub(memory_start)?;
        distance.checked_add(file_offset).filter(|_| address < memory_limit || memory_limit == 0)
    }
}

/// The function, still without its library; none where it has no name.
fn read_function(
    function: &wire::Function,
    builder: &mut Builder,
    texts: &mut Texts,
) -> Result<Option<Func>> {
    let system_name = texts.intern(function.system_name, builder)?;
    let Some(name) = texts.intern(function.name, builder)?.or(system_name) else { return Ok(None) };
    let mut func = Func::new(name);
    func.system_name = system_name;
    if let Some((own, is_js, column)) = read_system_name(texts.get(function.system_name)?) {
        func.system_name = Some(builder.string(own));
        (func.is_js, func.column) = (is_js, position(column.into()));
    }
    func.system_name.take_if(|system_name| *system_name == name);
    func.source = texts.intern(function.filename, builder)?.map(|f| builder.source(Source::new(f)));
    func.line = position(function.start_line);
    Ok(Some(func))
}

struct Tables {
    mappings: ById<Mapped>,
    functions: ById<Option<Func>>,
    symbols: FxHashMap<FuncId, SymbolId>,
}

impl Tables {
    fn add_frames(
        &mut self,
        location: &wire::Location,
        frames: &mut Vec<FrameId>,
        builder: &mut Builder,
    ) -> Result<Range<usize>> {
        // Like pprof, take a mapping that does not exist for none.
        let mapped = self.mappings.get(location.mapping_id).filter(|mapped| mapped.lib.is_some());
        let (lib, resource) = mapped.and_then(|mapped| mapped.lib).unzip();
        let address = Some(location.address).filter(|&address| address != 0);
        let address = address.and_then(|at| mapped.map_or(Some(at), |mapped| mapped.offset_of(at)));

        let (start, mut symbol) = (frames.len(), None);
        for line in location.line.iter().rev().filter(|line| line.function_id != 0) {
            let Some(mut func) = *self.functions.find(line.function_id)? else {
                continue;
            };
            func.resource = resource;
            let mut frame = Frame::new(builder.func(func));
            (frame.lib, frame.address) = (lib, address);
            (frame.line, frame.column) = (position(line.line), position(line.column));
            frame.inline_depth = (frames.len() - start) as u32;
            if frames.len() == start {
                symbol = self.symbol(&frame, builder);
            }
            frame.symbol = symbol;
            frames.push(builder.frame(frame));
        }
        if frames.len() == start {
            let (name, lib, address) = match (address, location.address) {
                (Some(at), _) => (format!("{at:#x}"), lib, address),
                (None, 0) => ("[unknown]".into(), lib, None),
                (None, outside) => (format!("{outside:#x}"), None, Some(outside)),
            };
            let mut func = Func::new(builder.string(&name));
            func.resource = lib.and(resource);
            let mut frame = Frame::new(builder.func(func));
            (frame.lib, frame.address) = (lib, address);
            frames.push(builder.frame(frame));
        }
        Ok(start..frames.len())
    }

    /// A symbol keeps a named frame from being looked up again. The file does not say where it
    /// starts, so it starts at the lowest address that was seen in it.
    fn symbol(&mut self, frame: &Frame, builder: &mut Builder) -> Option<SymbolId> {
        let (lib, address, profile) = (frame.lib?, frame.address?, &mut builder.profile);
        let symbol = match self.symbols.get(&frame.func) {
            Some(&symbol) => symbol,
            None if is_address(profile.func_name(frame.func)) => return None,
            None => {
                let func = profile.funcs.get(frame.func);
                let name = func.system_name.unwrap_or(func.name);
                let symbol = profile.symbols.push(NativeSymbol::new(lib, address, name));
                *self.symbols.entry(frame.func).or_insert(symbol)
            }
        };
        profile.symbols[symbol].address = profile.symbols[symbol].address.min(address);
        Some(symbol)
    }
}
