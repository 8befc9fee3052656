//! The tables that describe code: from libraries up to stacks.

use super::FormatExtra;
use super::ids::{
    CategoryId, FrameId, FuncId, LibId, LocationId, ResourceId, SourceId, StackId, StrId, SymbolId,
};
use super::table::{append, run_both};

/// An executable or a shared library. Unknown texts are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Lib {
    /// The file's name.
    pub name: String,
    /// Where the file was on the recording machine.
    pub path: String,
    /// The name of the file with its debug information.
    pub debug_name: String,
    /// Where that file was.
    pub debug_path: String,
    /// The debug id as Breakpad writes it: 32 upper-case hex digits and the age.
    pub breakpad_id: String,
    /// The ELF build id, Mach-O UUID or PE time stamp and size.
    pub code_id: Option<String>,
    /// The architecture, which selects a member of a universal binary.
    pub arch: Option<String>,
    /// Whether its addresses are offsets in the file, and not distances from where it was loaded.
    /// With some linkers, such as lld, the two differ, and only the binary tells by how much.
    pub has_file_offsets: bool,
    /// How far it reached from its base address, where that tells one build from another.
    pub size: Option<u64>,
    /// What only one format knows.
    pub format_extra: FormatExtra,
}

impl Lib {
    /// The library at this path, or of this name. The path may be any system's.
    pub fn at(path: &str) -> Self {
        let name = path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path);
        Self {
            name: name.into(),
            path: path.into(),
            debug_name: name.into(),
            debug_path: path.into(),
            ..Self::default()
        }
    }
}

references!(Lib {});

/// Whether a name is a bare address, such as `0x1e40`.
pub fn is_address(name: &str) -> bool {
    name.strip_prefix("0x").is_some_and(is_hex)
}

/// Whether a text is hexadecimal digits, without a prefix.
pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// What kind of thing a [`Resource`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// None of the others.
    Unknown,
    /// A native library.
    Library,
    /// A browser extension.
    Addon,
    /// A web site.
    WebHost,
    /// A host of another kind.
    OtherHost,
    /// A script, by its URL or path.
    Url,
}

/// The library, site or script that functions belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Resource {
    /// What it is.
    pub kind: ResourceKind,
    /// Its name.
    pub name: StrId,
    /// The host, for a site or an extension.
    pub host: Option<StrId>,
    /// The library, where it is one.
    pub lib: Option<LibId>,
}

impl Resource {
    /// A resource without host or library.
    pub fn new(kind: ResourceKind, name: StrId) -> Self {
        Self { kind, name, host: None, lib: None }
    }
}

references!(Resource { name, host, lib });

/// A source file, or a script within one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Source {
    /// Its path or URL.
    pub file: StrId,
    /// The recorder's id for it.
    pub id: Option<StrId>,
    /// The line of the file on which it starts, from 1.
    pub start_line: u32,
    /// The column at which it starts, from 1.
    pub start_column: u32,
    /// Where its source map is.
    pub source_map_url: Option<StrId>,
    /// Its text.
    pub content: Option<StrId>,
}

impl Source {
    /// A whole file.
    pub fn new(file: StrId) -> Self {
        Self { file, id: None, start_line: 1, start_column: 1, source_map_url: None, content: None }
    }
}

references!(Source { file, id, source_map_url, content });

/// A place in the source from which a script was generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SourceLocation {
    /// The original file.
    pub source: SourceId,
    /// The line, from 1.
    pub line: Option<u32>,
    /// The column, from 1.
    pub column: Option<u32>,
}

impl SourceLocation {
    /// A place in this file.
    pub fn new(source: SourceId, line: Option<u32>, column: Option<u32>) -> Self {
        Self { source, line, column }
    }
}

references!(SourceLocation { source });

/// An entry of a library's symbol table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct NativeSymbol {
    /// The library.
    pub lib: LibId,
    /// Where the symbol starts, relative to the library.
    pub address: u64,
    /// Its name.
    pub name: StrId,
    /// Its size in bytes.
    pub size: Option<u32>,
}

impl NativeSymbol {
    /// A symbol of unknown size.
    pub fn new(lib: LibId, address: u64, name: StrId) -> Self {
        Self { lib, address, name, size: None }
    }
}

references!(NativeSymbol { lib, name });

/// One subcategory of a category of work, such as the `Minor GC` of `GC`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Category {
    /// The category's name.
    pub name: String,
    /// The category's colour, by the Firefox Profiler's name for it.
    pub color: String,
    /// The subcategory's name.
    pub subcategory: String,
    /// Whether a thread did nothing in the samples of this category.
    pub idle: bool,
}

impl Category {
    /// The subcategory `Other` of this category. One called `Idle` is idle.
    pub fn new(name: &str, color: &str) -> Self {
        let idle = name == "Idle";
        Self { name: name.into(), color: color.into(), subcategory: "Other".into(), idle }
    }

    /// The category of samples in which a thread did nothing.
    pub fn idle() -> Self {
        Self::new("Idle", "transparent")
    }

    /// That of the operating system's own code.
    pub fn kernel() -> Self {
        Self::new("Kernel", "orange")
    }

    /// That of the kernel's frames of a thread that is blocked. They make its sample idle, but it
    /// is the code above them that tells what it waits for.
    pub fn blocked_in_kernel() -> Self {
        Self { subcategory: "Kernel".into(), ..Self::idle() }
    }
}

references!(Category {});

columns! {
    /// All functions. Two rows may have the same name.
    table Funcs[FuncId];
    /// A function, or a label that stands in for one.
    row Func {
        /// The name to show. Until it is symbolicated, code is named by its address: `0x1e40`.
        name: StrId,
        /// The name as the linker knew it, where that is not `name`.
        system_name: Option<StrId>,
        /// Its library or script.
        resource: Option<ResourceId>,
        /// Its source file.
        source: Option<SourceId>,
        /// The line on which it starts, from 1.
        line: Option<u32>,
        /// The column at which it starts, from 1.
        column: Option<u32>,
        /// Where it starts according to a source map.
        original_location: Option<LocationId>,
        /// Whether it is JavaScript.
        is_js: bool,
        /// Whether a view of JavaScript alone shows it all the same.
        relevant_for_js: bool,
        /// Whether its name is not known, so that `name` only stands in for one.
        is_unresolved: bool,
    }
    references { name, system_name, resource, source, original_location }
}

impl Funcs {
    /// Decides anew whether each is unresolved, from whether it was and from its name.
    pub(crate) fn mark_unresolved(&mut self, decide: impl Fn(bool, StrId) -> bool) {
        for (is_unresolved, &name) in self.is_unresolved.iter_mut().zip(&self.name) {
            *is_unresolved = decide(*is_unresolved, name);
        }
    }
}

impl Func {
    /// A function of which only the name is known.
    pub fn new(name: StrId) -> Self {
        Self {
            name,
            system_name: None,
            resource: None,
            source: None,
            line: None,
            column: None,
            original_location: None,
            is_js: false,
            relevant_for_js: false,
            is_unresolved: false,
        }
    }
}

columns! {
    /// All frames.
    table Frames[FrameId];
    /// A place within a function.
    row Frame {
        /// The function.
        func: FuncId,
        /// The library that holds the code.
        lib: Option<LibId>,
        /// The address: relative to `lib` where there is one.
        address: Option<u64>,
        /// The symbol that the address lies in.
        symbol: Option<SymbolId>,
        /// 0 for a real call, 1 for a call inlined into one, and so on.
        inline_depth: u32,
        /// The line, from 1.
        line: Option<u32>,
        /// The column, from 1.
        column: Option<u32>,
        /// The place according to a source map.
        original_location: Option<LocationId>,
        /// The kind of work. A frame without one takes its caller's.
        category: Option<CategoryId>,
        /// The text that its profiler gave, where that held its place too: `work (app.py:9)`.
        recorded_name: Option<StrId>,
        /// The browser page that ran it; 0 for none.
        page: u64,
    }
    references { func, lib, symbol, original_location, category, recorded_name }
}

impl Frame {
    /// A frame of which only the function is known.
    pub fn new(func: FuncId) -> Self {
        Self {
            func,
            lib: None,
            address: None,
            symbol: None,
            inline_depth: 0,
            line: None,
            column: None,
            original_location: None,
            category: None,
            recorded_name: None,
            page: 0,
        }
    }
}

columns! {
    /// All stacks, as a tree in which a parent precedes its children. Two rows may be equal,
    /// since tables that arrive interned are joined without hashing them again.
    table Stacks[StackId];
    /// A frame on top of a shorter stack.
    row Stack {
        /// The callers; none at a root.
        parent: Option<StackId>,
        /// The innermost frame.
        frame: FrameId,
    }
    references { parent, frame }
}

impl Stack {
    /// `frame`, called from `parent`.
    #[inline]
    pub fn new(parent: Option<StackId>, frame: FrameId) -> Self {
        Self { parent, frame }
    }
}

impl Stacks {
    /// The frames of a stack, from its leaf to its root.
    pub fn frames(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(Some(stack), |id| self.parent[id.index()])
            .map(|id| self.frame[id.index()])
    }

    /// Each row's parent and frame.
    pub fn columns(&self) -> (&[Option<StackId>], &[FrameId]) {
        (&self.parent, &self.frame)
    }

    /// Adds many rows at once. The columns must be equally long.
    pub fn append(&mut self, parents: Vec<Option<StackId>>, frames: Vec<FrameId>) {
        let rows = parents.len();
        let of_parents = || append(&mut self.parent, parents);
        let of_frames = || append(&mut self.frame, frames);
        run_both(rows, of_parents, of_frames);
    }
}
