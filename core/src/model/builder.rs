//! Fills a profile without repeating rows, so that an importer is a short loop.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::row_index::RowIndex;
use super::{
    Category, CategoryId, Frame, FrameId, Func, FuncId, Label, LabelSet, LabelSetId, LabelValue,
    Lib, LibId, LocationId, NativeSymbol, Payload, PayloadId, Process, ProcessId, Profile,
    Resource, ResourceId, ResourceKind, Samples, Source, SourceId, SourceLocation, Stack, StackId,
    StrId, SymbolId, Thread, ThreadId, Tid,
};

/// Interns rows into a [`Profile`]: asking twice for the same row gives the same id.
///
/// ```
/// # use profpipe_core::model::Builder;
/// let mut builder = Builder::new();
/// let thread = builder.thread(1, 1, "main");
/// let stack = builder.named_stack(["main", "work"]);
/// builder.sample(thread, stack, None, 3.0);
/// let profile = builder.finish();
/// assert_eq!(profile.stack_names(stack.unwrap()), ["main", "work"]);
/// ```
#[derive(Debug, Default)]
pub struct Builder {
    /// The profile so far. Rows may be added directly too, but interned ones must not change.
    pub profile: Profile,
    libs: FxHashMap<Lib, LibId>,
    resources: FxHashMap<Resource, ResourceId>,
    /// By their files.
    sources: RowIndex<SourceId>,
    locations: FxHashMap<SourceLocation, LocationId>,
    symbols: FxHashMap<NativeSymbol, SymbolId>,
    categories: FxHashMap<Category, CategoryId>,
    label_sets: FxHashMap<LabelSet, LabelSetId>,
    /// By their names.
    funcs: RowIndex<FuncId>,
    /// By their functions.
    frames: RowIndex<FrameId>,
    stacks: FxHashMap<Stack, StackId>,
    /// The rows of the last [`Builder::stack_of`], of which the next as a rule shares most.
    last_stack: Vec<StackId>,
    /// By [`StrId`]: saves hashing a whole function and frame for each name of a text format.
    named_frames: Vec<Option<FrameId>>,
    /// By fingerprint, so that a payload is not held twice.
    payloads: FxHashMap<u64, PayloadId>,
    processes: FxHashMap<String, ProcessId>,
    threads: FxHashMap<(ProcessId, Tid), ThreadId>,
}

macro_rules! interners {
    ($($method:ident($row:ty) -> $id:ty: $table:ident;)*) => {$(
        #[doc = concat!("Interns a row of [`Profile::", stringify!($table), "`].")]
        #[inline]
        pub fn $method(&mut self, row: $row) -> $id {
            let table = &mut self.profile.$table;
            *self.$table.entry(row).or_insert_with_key(|row| table.push(Clone::clone(row)))
        }
    )*};
}

impl Builder {
    /// Starts an empty profile.
    pub fn new() -> Self {
        Self::default()
    }

    /// Goes on with an existing profile. Its frames, stacks and threads are not looked up again,
    /// since there may be millions; rows of the other tables are.
    pub fn resume(profile: Profile) -> Self {
        let (mut sources, mut funcs) = (RowIndex::default(), RowIndex::default());
        for (row, id) in profile.sources.iter().zip(profile.sources.ids()) {
            let file = (row.file.index(), profile.strings.len());
            sources.id_of(row, file, id, |id| profile.sources[id]);
        }
        for (row, id) in profile.funcs.iter().zip(profile.funcs.ids()) {
            let name = (row.name.index(), profile.strings.len());
            funcs.id_of(&row, name, id, |id| profile.funcs.get(id));
        }
        Self {
            libs: index(profile.libs.iter().cloned(), profile.libs.ids()),
            resources: index(profile.resources.iter().copied(), profile.resources.ids()),
            sources,
            locations: index(profile.locations.iter().copied(), profile.locations.ids()),
            symbols: index(profile.symbols.iter().copied(), profile.symbols.ids()),
            categories: index(profile.categories.iter().cloned(), profile.categories.ids()),
            label_sets: index(profile.label_sets.iter().cloned(), profile.label_sets.ids()),
            funcs,
            profile,
            ..Self::default()
        }
    }

    /// Makes room to intern so many more functions and frames.
    pub fn reserve_code(&mut self, funcs: usize, frames: usize) {
        self.profile.funcs.reserve(funcs);
        self.profile.frames.reserve(frames);
        self.profile.strings.reserve(funcs + funcs / 2);
    }

    /// The finished profile.
    pub fn finish(self) -> Profile {
        self.profile
    }

    /// Interns a text.
    pub fn string(&mut self, text: &str) -> StrId {
        self.profile.strings.intern(text)
    }

    interners! {
        lib(Lib) -> LibId: libs;
        resource(Resource) -> ResourceId: resources;
        location(SourceLocation) -> LocationId: locations;
        symbol(NativeSymbol) -> SymbolId: symbols;
        category(Category) -> CategoryId: categories;
    }

    /// Interns a row of [`Profile::sources`].
    #[inline]
    pub fn source(&mut self, row: Source) -> SourceId {
        let Profile { sources, strings, .. } = &mut self.profile;
        let (file, new) = ((row.file.index(), strings.len()), SourceId::from_index(sources.len()));
        let id = self.sources.id_of(&row, file, new, |id| sources[id]);
        if id == new { sources.push(row) } else { id }
    }

    /// Interns a row of [`Profile::funcs`].
    #[inline]
    pub fn func(&mut self, row: Func) -> FuncId {
        let Profile { funcs, strings, .. } = &mut self.profile;
        let (name, new) = ((row.name.index(), strings.len()), FuncId::from_index(funcs.len()));
        let id = self.funcs.id_of(&row, name, new, |id| funcs.get(id));
        if id == new { funcs.push(row) } else { id }
    }

    /// Interns a row of [`Profile::frames`].
    #[inline]
    pub fn frame(&mut self, row: Frame) -> FrameId {
        let Profile { frames, funcs, .. } = &mut self.profile;
        let (func, new) = ((row.func.index(), funcs.len()), FrameId::from_index(frames.len()));
        let id = self.frames.id_of(&row, func, new, |id| frames.get(id));
        if id == new { frames.push(row) } else { id }
    }

    /// Interns the labels of a sample, in whatever order they come; none where there are none.
    pub fn labels(&mut self, labels: impl IntoIterator<Item = Label>) -> Option<LabelSetId> {
        let mut labels = Vec::from_iter(labels);
        labels.sort_by_key(|label| &self.profile.strings[label.key]);
        (!labels.is_empty()).then(|| self.label_set(LabelSet { labels }))
    }

    pub(super) fn label_set(&mut self, set: LabelSet) -> LabelSetId {
        let table = &mut self.profile.label_sets;
        *self.label_sets.entry(set).or_insert_with_key(|set| table.push(set.clone()))
    }

    /// Interns a row of [`Profile::payloads`].
    pub fn payload(&mut self, payload: Payload) -> PayloadId {
        let (payloads, fingerprint) = (&mut self.profile.payloads, payload.fingerprint());
        let known = self.payloads.get(&fingerprint).copied().filter(|&id| payloads[id] == payload);
        known.unwrap_or_else(|| {
            *self.payloads.entry(fingerprint).insert_entry(payloads.push(payload)).get()
        })
    }

    /// The source file at this path or URL.
    pub fn source_file(&mut self, file: &str) -> SourceId {
        let file = self.string(file);
        self.source(Source::new(file))
    }

    /// The resource that stands for a library.
    pub fn lib_resource(&mut self, lib: LibId) -> ResourceId {
        let name = self.profile.strings.intern(&self.profile.libs[lib].name);
        self.resource(Resource { lib: Some(lib), ..Resource::new(ResourceKind::Library, name) })
    }

    /// The frame of a function of which only the name is known.
    pub fn named_frame(&mut self, name: &str) -> FrameId {
        let name = self.string(name);
        if let Some(&Some(frame)) = self.named_frames.get(name.index()) {
            return frame;
        }
        let func = self.func(Func::new(name));
        let frame = self.frame(Frame::new(func));
        self.named_frames.resize(self.profile.strings.len(), None);
        self.named_frames[name.index()] = Some(frame);
        frame
    }

    /// The frame at `line` of the function that starts at `first_line` of `file`. An empty file and
    /// line 0 count as unknown, as recorders mean them.
    pub fn source_frame(
        &mut self,
        name: &str,
        file: &str,
        first_line: Option<u32>,
        line: Option<u32>,
    ) -> FrameId {
        let mut func = Func::new(self.string(name));
        func.source = (!file.is_empty()).then(|| self.source_file(file));
        func.line = first_line.filter(|&line| line > 0);
        let frame = Frame::new(self.func(func));
        self.frame(Frame { line: line.filter(|&line| line > 0), ..frame })
    }

    /// A frame, yet to be interned, of the function with this name in this library.
    pub fn native_frame(&mut self, name: &str, lib: Option<LibId>) -> Frame {
        let resource = lib.map(|lib| self.lib_resource(lib));
        let name = self.string(name);
        Frame { lib, ..Frame::new(self.func(Func { resource, ..Func::new(name) })) }
    }

    /// A frame, yet to be interned, of which only the address is known: relative to `lib`, if any.
    pub fn address_frame(&mut self, address: u64, lib: Option<LibId>) -> Frame {
        let resource = lib.map(|lib| self.lib_resource(lib));
        let name = self.string(&format!("{address:#x}"));
        let func = self.func(Func { resource, is_unresolved: true, ..Func::new(name) });
        Frame { lib, address: Some(address), ..Frame::new(func) }
    }

    /// The stack of `frame`, called from `parent`.
    #[inline]
    pub fn stack(&mut self, parent: Option<StackId>, frame: FrameId) -> StackId {
        let row = Stack::new(parent, frame);
        let stacks = &mut self.profile.stacks;
        // Most stacks directly follow their parent. They are found there, and so never hashed.
        match parent.map(|parent| StackId::from_index(parent.index() + 1)) {
            Some(next) if next.index() == stacks.len() => stacks.push(row),
            Some(next) if next.index() < stacks.len() && stacks.get(next) == row => next,
            _ => *self.stacks.entry(row).or_insert_with(|| stacks.push(row)),
        }
    }

    /// The stack of these frames, root first; none where there are no frames.
    pub fn stack_of(&mut self, frames: impl IntoIterator<Item = FrameId>) -> Option<StackId> {
        let mut parent = None;
        for (depth, frame) in frames.into_iter().enumerate() {
            let (row, stacks) = (Stack::new(parent, frame), &self.profile.stacks);
            let is_same = |id: &StackId| id.index() < stacks.len() && stacks.get(*id) == row;
            parent = self.last_stack.get(depth).copied().filter(is_same).or_else(|| {
                let stack = self.stack(parent, frame);
                self.last_stack.truncate(depth);
                self.last_stack.push(stack);
                Some(stack)
            });
        }
        parent
    }

    /// The stack of functions with these names, root first.
    pub fn named_stack<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Option<StackId> {
        names.into_iter().fold(None, |parent, name| {
            let frame = self.named_frame(name);
            Some(self.stack(parent, frame))
        })
    }

    /// The process with this id.
    pub fn process(&mut self, pid: impl ToString) -> ProcessId {
        let processes = &mut self.profile.processes;
        let entry = self.processes.entry(pid.to_string());
        *entry.or_insert_with_key(|pid| processes.push(Process::new(pid)))
    }

    /// The thread with this id in this process. It gets `name` when it is first asked for.
    pub fn thread(&mut self, pid: impl ToString, tid: impl Into<Tid>, name: &str) -> ThreadId {
        let key = (self.process(pid), tid.into());
        let threads = &mut self.profile.threads;
        *self.threads.entry(key).or_insert_with_key(|(process, tid)| {
            threads.push(Thread::new(*process, tid.clone(), name))
        })
    }

    /// The main thread of a format that has no other. It gets these samples.
    pub fn only_thread(&mut self, pid: impl ToString, samples: Samples) -> ThreadId {
        let id = self.thread(pid, 0, "main");
        let thread = &mut self.profile.threads[id];
        (thread.tables[0], thread.is_main) = (samples, true);
        id
    }

    /// The finished profile of a program whose functions all have their names.
    pub fn finish_named(self, product: &str) -> Profile {
        let mut profile = self.profile;
        (profile.meta.product, profile.meta.symbolicated) = (product.into(), Some(true));
        profile
    }

    /// A label whose value is a text.
    pub fn text_label(&mut self, key: &str, value: &str) -> Label {
        Label::new(self.string(key), LabelValue::Text(self.string(value)))
    }

    /// Adds a sample to a thread that has one column of weights. Either all of a thread's
    /// samples have a time or none.
    pub fn sample(
        &mut self,
        thread: ThreadId,
        stack: Option<StackId>,
        time: Option<f64>,
        weight: f64,
    ) {
        self.profile.threads[thread].tables[0].push(stack, time, &[weight]);
    }
}

/// Maps rows to their ids. Of equal rows, the first counts.
fn index<T: Hash + Eq, I>(
    rows: impl Iterator<Item = T>,
    ids: impl Iterator<Item = I>,
) -> FxHashMap<T, I> {
    let mut map = FxHashMap::default();
    for (row, id) in rows.zip(ids) {
        map.entry(row).or_insert(id);
    }
    map
}
