//! The profile itself, and look-ups across its tables.

use super::{
    Category, CategoryId, Counter, FrameId, Frames, FuncId, Funcs, Label, LabelSet, LabelSetId,
    Lib, LibId, List, LocationId, MarkerSchema, Meta, NativeSymbol, Payload, PayloadId, Process,
    ProcessId, Resource, ResourceId, Samples, Source, SourceId, SourceLocation, StackId, Stacks,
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
    counters
});

impl Profile {
    /// The name of a function.
    #[inline]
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

    /// Whether a frame's function has no name yet.
    pub fn lacks_name(&self, frame: FrameId) -> bool {
        self.funcs.is_unresolved[self.func_of(frame).index()]
    }

    /// The labels in a sample's set.
    pub fn labels(&self, set: Option<LabelSetId>) -> &[Label] {
        set.map_or(&[], |set| self.label_sets[set].labels())
    }

    /// Says that all processes so far ran on this system.
    pub fn set_system(&mut self, system: Option<System>) {
        self.processes.iter_mut().for_each(|process| process.system = system);
    }

    /// The system that all processes ran on, if that is one.
    pub fn system(&self) -> Option<System> {
        let mut systems = self.processes.iter().map(|process| process.system);
        systems.next()?.filter(|&first| systems.all(|system| system == Some(first)))
    }

    /// How a message or a report names the file that it came from.
    pub fn input_name(&self) -> String {
        self.meta.provenance.name()
    }

    /// The tables of all threads.
    pub fn sample_tables(&self) -> impl Iterator<Item = &Samples> + Clone {
        self.threads.iter().flat_map(|thread| &thread.tables)
    }

    /// The same, to be changed.
    pub fn sample_tables_mut(&mut self) -> impl Iterator<Item = &mut Samples> {
        self.threads.iter_mut().flat_map(|thread| &mut thread.tables)
    }

    /// The path or URL of a function's source file.
    pub fn func_file(&self, func: FuncId) -> Option<&str> {
        Some(&self.strings[self.sources[self.funcs.source[func.index()]?].file])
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

    /// Whether some thread has a [call graph](Thread::call_graph) in place of stacks.
    pub fn has_call_graph(&self) -> bool {
        self.threads.iter().any(|thread| thread.call_graph.is_some())
    }

    /// The number of rows in its larger tables, as a rough measure of its memory.
    pub fn bulk(&self) -> usize {
        /// Stands for its metadata.
        const FIXED: usize = 100;
        const BYTES_OF_A_ROW: usize = 64;
        let markers: usize = self.threads.iter().map(|thread| FIXED + thread.markers.len()).sum();
        let texts = self.strings.len() + self.strings.bytes() / BYTES_OF_A_ROW;
        let code = texts + self.funcs.len() + self.frames.len();
        FIXED + code + self.stacks.len() + self.sample_count() + markers
    }

    /// The number of sample rows in all threads.
    pub fn sample_count(&self) -> usize {
        self.sample_tables().map(Samples::len).sum()
    }
}
