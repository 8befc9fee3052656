//! Which function is which: a cleaned name, together with where the code is.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::names::{self, profilers};
use super::places;
use crate::model::{Frame, FrameId, FuncId, Lib, Profile, StackId, is_hex};

/// A position in [`Functions`].
pub type FunctionId = u32;

/// Stands in for the leaf of a sample that has no stack.
pub const NO_STACK: FunctionId = 0;

/// A function as users think of one. It may be many rows of [`Profile::funcs`].
#[derive(Clone, Default)]
pub struct Function<'a> {
    /// Without arguments, template arguments and the marks of clones.
    pub name: Cow<'a, str>,
    /// Its source file.
    pub file: Option<Cow<'a, str>>,
    /// None for a script, whose compiled code may be anywhere.
    pub library: Option<&'a str>,
    /// Where it starts, in a script. Elsewhere that would tell overloads apart.
    pub line: Option<u32>,
    /// Its column there.
    pub column: Option<u32>,
    /// Whether it is in a language such as JavaScript or Python.
    pub is_script: bool,
    /// Whether it stands for all nameless code of its library.
    pub is_unresolved: bool,
    /// Go may give a function the file of code that was inlined into it, so there the line on which
    /// it starts tells it from others instead.
    pub go_line: Option<u32>,
}

type Place<'a> = (Option<&'a str>, Option<&'a str>, [Option<u32>; 3]);

impl Function<'_> {
    fn identity(&self) -> (&str, Place<'_>, bool, bool) {
        let file = self.file.as_deref().filter(|_| self.go_line.is_none());
        let place = (file, self.library, [self.line, self.column, self.go_line]);
        (&*self.name, place, self.is_script, self.is_unresolved)
    }
}

impl PartialEq for Function<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Function<'_> {}

impl Hash for Function<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// The functions of a profile, and which one each frame is in.
#[derive(Clone)]
pub struct Functions<'a> {
    profile: &'a Profile,
    /// By [`FunctionId`].
    pub all: Vec<Function<'a>>,
    /// By frame: its function.
    pub by_frame: Vec<FunctionId>,
    /// By function: its name, and its place where it has namesakes.
    shown: Vec<Cow<'a, str>>,
}

impl<'a> Functions<'a> {
    /// `full_names` keeps overloads and instances apart.
    pub fn new(profile: &'a Profile, full_names: bool) -> Self {
        let mut found: IndexSet<Function, FxBuildHasher> = IndexSet::default();
        found.insert(Function { name: "(no stack)".into(), ..Function::default() });
        let mut known = FxHashMap::default();
        let identify = |frame: Frame| {
            let func = Some(frame.func).filter(|&func| !profile.funcs.get(func).is_unresolved);
            let key = (func.or(frame.lib.is_none().then_some(frame.func)), frame.lib);
            *known.entry(key).or_insert_with(|| {
                let library = library_of(profile, &frame);
                let function = match func {
                    Some(func) => Function::of(profile, func, library, full_names),
                    None => Function::unresolved(library),
                };
                found.insert_full(function).0
            })
        };
        let by_frame: Vec<usize> = profile.frames.iter().map(identify).collect();

        let mut all: IndexSet<Function, FxBuildHasher> = IndexSet::default();
        let completed = completed(found.into_iter().collect()).into_iter();
        let ids: Vec<FunctionId> = completed.map(|it| all.insert_full(it).0 as u32).collect();
        let all: Vec<Function> = all.into_iter().collect();
        let by_frame = by_frame.into_iter().map(|found| ids[found]).collect();
        Self { profile, shown: places::shown_names(&all), all, by_frame }
    }

    /// How many there are, with [`NO_STACK`].
    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// A frame's function.
    #[inline]
    pub fn of(&self, frame: FrameId) -> FunctionId {
        self.by_frame[frame.index()]
    }

    /// Turns what is known by function into the same by frame.
    pub fn spread<T: Copy>(&self, by_function: &[T]) -> Vec<T> {
        self.by_frame.iter().map(|&function| by_function[function as usize]).collect()
    }

    /// The function in which a sample ended.
    pub fn of_leaf(&self, stack: Option<StackId>) -> FunctionId {
        stack.map_or(NO_STACK, |stack| self.of(self.profile.stacks.get(stack).frame))
    }

    /// What is known of a function.
    pub fn get(&self, function: FunctionId) -> &Function<'a> {
        &self.all[function as usize]
    }

    /// As reports print it.
    pub fn name(&self, function: FunctionId) -> &str {
        &self.shown[function as usize]
    }

    /// The file of the line that a frame was running.
    pub fn file_of(&self, frame: FrameId) -> Option<&str> {
        let (profile, function) = (self.profile, self.get(self.of(frame)));
        function.go_line.and(profile.func_file(profile.func_of(frame))).or(function.file.as_deref())
    }

    /// The line that a frame was running.
    pub fn line_of(&self, frame: FrameId) -> Option<u32> {
        self.profile.frames.get(frame).line.filter(|&line| line > 0)
    }
}

impl<'a> Function<'a> {
    /// `fun_2a41f0` stands in for a name in a stripped binary.
    pub fn has_name(&self) -> bool {
        !self.is_unresolved && !self.name.strip_prefix("fun_").is_some_and(is_hex)
    }

    /// As the lists of waits have it. A script's `accept` is its author's own, so there it is
    /// `FILE:NAME`.
    pub fn qualified_name(&self) -> Cow<'_, str> {
        let file = self.file.as_deref().map_or("", |file| places::tail(file, 1));
        if self.is_script { format!("{file}:{}", self.name).into() } else { (*self.name).into() }
    }

    pub(super) fn of(
        profile: &'a Profile,
        id: FuncId,
        library: Option<&'a str>,
        full_names: bool,
    ) -> Self {
        let (func, name) = (profile.funcs.get(id), profile.func_name(id));
        let file = profile.func_file(id);
        let is_script = func.is_js || file.is_some_and(profilers::is_script);
        let (line, column) = if is_script { (func.line, func.column) } else { (None, None) };
        Self {
            // A script's names are its author's own, brackets and all.
            name: match is_script && !name.is_empty() {
                true => name.into(),
                false => names::of_function(name, full_names),
            },
            file: file.filter(|file| !file.is_empty()).map(places::normalized),
            library: library.filter(|&library| !is_script && !is_jit_code(library)),
            line,
            column,
            is_script,
            is_unresolved: false,
            go_line: func
                .line
                .filter(|_| name.contains('.') && file.is_some_and(|it| it.ends_with(".go"))),
        }
    }

    fn unresolved(library: Option<&'a str>) -> Self {
        let library = library.map(|name| if is_jit_code(name) { "JIT code" } else { name });
        let name = format!("??? (in {})", library.unwrap_or("<unknown binary>")).into();
        Self { name, library, is_unresolved: true, ..Self::default() }
    }
}

/// These files are named after a process id, and perf makes one for each compilation.
fn is_jit_code(library: &str) -> bool {
    [("perf-", ".map"), ("jit-", ".dump"), ("jitted-", ".so")].iter().any(|(start, end)| {
        let ids = library.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
        ids.is_some_and(|ids| ids.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'))
    })
}

/// Only some frames of a function may know its library or file. Where just one is known for a name,
/// the others take that.
fn completed(mut functions: Vec<Function>) -> Vec<Function> {
    fn fill<'a, K: Hash + Eq, V: Clone + PartialEq>(
        namesakes: &mut [&mut Function<'a>],
        key: impl Fn(&Function<'a>) -> K,
        field: impl for<'f> Fn(&'f mut Function<'a>) -> &'f mut Option<V>,
    ) {
        let mut only: FxHashMap<K, Option<V>> = FxHashMap::default();
        for function in namesakes.iter_mut() {
            if let Some(value) = field(function).clone() {
                let known = only.entry(key(function)).or_insert_with(|| Some(value.clone()));
                known.take_if(|known| *known != value);
            }
        }
        for function in namesakes {
            if field(function).is_none() {
                *field(function) = only.get(&key(function)).cloned().flatten();
            }
        }
    }
    let mut native: Vec<&mut Function> = functions.iter_mut().filter(|it| !it.is_script).collect();
    native.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    for namesakes in native.chunk_by_mut(|a, b| a.name == b.name).filter(|all| all.len() > 1) {
        fill(namesakes, |_| (), |it| &mut it.library);
        fill(namesakes, |it| it.library, |it| &mut it.file);
    }
    functions
}

/// The name of the library that a frame's code is in.
pub fn library_of<'a>(profile: &'a Profile, frame: &Frame) -> Option<&'a str> {
    let of_func = || {
        let resource = profile.funcs.get(frame.func).resource?;
        Some(&profile.strings[profile.resources[resource].name])
    };
    // Firefox lists some libraries by their id alone.
    let of_lib = |lib: &'a Lib| match &*lib.name {
        "" => lib.code_id.as_deref().unwrap_or_default(),
        name => name,
    };
    frame.lib.map(|lib| of_lib(&profile.libs[lib])).or_else(of_func).filter(|name| !name.is_empty())
}
