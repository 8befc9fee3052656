//! The profile itself, and look-ups across its tables.

use super::{
    Category, CategoryId, Counter, Extra, FrameId, Frames, FuncId, Funcs, Lib, LibId, List,
    LocationId, MarkerSchema, Meta, NativeSymbol, Payload, PayloadId, Process, ProcessId, Resource,
    ResourceId, Source, SourceId, SourceLocation, StackId, Stacks, Strings, SymbolId, Thread,
    ThreadId,
};

/// Threads, their samples and markers, and the tables that all of them share.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// What the profile knows about itself.
    pub meta: Meta,
    /// The texts that other tables refer to.
    pub strings: Strings,
    /// Executables and shared libraries.
    pub libs: List<LibId, Lib>,
    /// What functions belong to.
    pub resources: List<ResourceId, Resource>,
    /// Source files.
    pub sources: List<SourceId, Source>,
    /// Places that source maps point to.
    pub locations: List<LocationId, SourceLocation>,
    /// Symbols of libraries.
    pub symbols: List<SymbolId, NativeSymbol>,
    /// Functions.
    pub funcs: Funcs,
    /// Places within functions.
    pub frames: Frames,
    /// Chains of frames.
    pub stacks: Stacks,
    /// Kinds of work.
    pub categories: List<CategoryId, Category>,
    /// The details of markers.
    pub payloads: List<PayloadId, Payload>,
    /// How to show those details.
    pub marker_schemas: Vec<MarkerSchema>,
    /// Processes.
    pub processes: List<ProcessId, Process>,
    /// Threads.
    pub threads: List<ThreadId, Thread>,
    /// Quantities measured over time.
    pub counters: Vec<Counter>,
    /// The recorder's measurements of its own cost.
    pub overhead: Vec<Counter>,
    /// Further parts of the file, such as a browser's `pages`.
    pub extra: Extra,
}

references!(Profile {
    meta,
    resources,
    sources,
    locations,
    symbols,
    funcs,
    frames,
    stacks,
    payloads,
    threads,
    counters,
    overhead
});

impl Profile {
    /// The name of a function.
    pub fn func_name(&self, func: FuncId) -> &str {
        &self.strings[self.funcs.name[func.index()]]
    }

    /// The function that a frame is in.
    #[inline]
    pub fn func_of(&self, frame: FrameId) -> FuncId {
        self.frames.func[frame.index()]
    }

    /// The name of the function that a frame is in.
    pub fn frame_name(&self, frame: FrameId) -> &str {
        self.func_name(self.func_of(frame))
    }

    /// The function names of a stack, from its root to its leaf.
    pub fn stack_names(&self, stack: StackId) -> Vec<&str> {
        let mut names: Vec<&str> = self.stacks.frames(stack).map(|f| self.frame_name(f)).collect();
        names.reverse();
        names
    }

    /// Whether a function is known only by its address, and so is named like `0x1e40`.
    pub fn is_unresolved(&self, func: FuncId) -> bool {
        let digits = self.func_name(func).strip_prefix("0x").unwrap_or_default();
        !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    }

    /// Gives a function another name, and keeps its first one as its `system_name`.
    pub fn rename_func(&mut self, func: FuncId, name: &str) {
        let mut row = self.funcs.get(func);
        let name = self.strings.intern(name);
        if name != row.name {
            row.system_name.get_or_insert(row.name);
            row.name = name;
            self.funcs.set(func, row);
        }
    }

    /// The number of sample rows in all threads.
    pub fn sample_count(&self) -> usize {
        self.threads.iter().map(|thread| thread.samples.len()).sum()
    }
}
