//! The profile itself, and look-ups across its tables.

use super::{
    Category, CategoryId, Counter, Extra, FrameId, Frames, FuncId, Funcs, Label, LabelSet,
    LabelSetId, Lib, LibId, List, LocationId, MarkerSchema, Meta, NativeSymbol, Payload, PayloadId,
    Process, ProcessId, Resource, ResourceId, Source, SourceId, SourceLocation, StackId, Stacks,
    Strings, SymbolId, System, Thread, ThreadId,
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
    /// The labels of samples.
    pub label_sets: List<LabelSetId, LabelSet>,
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
    /// Further parts of a file of the Firefox Profiler, such as a browser's `pages`.
    #[deprecated(
        note = "only the Firefox Profiler's formats use it; others use `Meta::format_extra`"
    )]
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
    label_sets,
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
    #[deprecated(note = "it goes by the name; use the field `Func::is_unresolved`")]
    pub fn is_unresolved(&self, func: FuncId) -> bool {
        super::is_address(self.func_name(func))
    }

    /// Whether a frame's function has no name yet.
    #[doc(hidden)]
    pub fn lacks_name(&self, frame: FrameId) -> bool {
        self.funcs.is_unresolved[self.func_of(frame).index()]
    }

    /// The labels in a sample's set.
    pub fn labels(&self, set: Option<LabelSetId>) -> &[Label] {
        set.map_or(&[], |set| self.label_sets[set].labels())
    }

    /// The system that a thread ran on.
    #[doc(hidden)]
    pub fn system_of(&self, thread: &Thread) -> Option<System> {
        thread.own_system.unwrap_or(self.meta.system)
    }

    /// How a message or a report names the file that it came from.
    #[doc(hidden)]
    pub fn input_name(&self) -> String {
        if let Some(title) = &self.meta.input_title {
            return title.clone();
        }
        match (&self.meta.path, &self.meta.merged_from[..]) {
            (Some(path), _) => path.display().to_string(),
            (None, []) => "-".into(),
            (None, [first, ..]) => format!("{} (merged with others)", first.display()),
        }
    }

    /// Gives a function another name, and keeps its first one as its `system_name`.
    pub fn rename_func(&mut self, func: FuncId, name: &str) {
        let mut row = self.funcs.get(func);
        let name = self.strings.intern(name);
        if name != row.name {
            row.system_name.get_or_insert(row.name);
            (row.name, row.is_unresolved) = (name, false);
            self.funcs.set(func, row);
        }
    }

    /// The number of sample rows in all threads.
    pub fn sample_count(&self) -> usize {
        self.threads.iter().flat_map(Thread::event_tables).map(|table| table.len()).sum()
    }
}
