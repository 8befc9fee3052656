//! What every source of symbols is asked, and what it answers.

use std::path::PathBuf;
use std::sync::Arc;

use profpipe_core::model::Lib;
use samply_symbols::debugid::DebugId;
use samply_symbols::{CodeId, DebugIdExt};

use crate::file_offsets;

/// The addresses of one build of one library, and all that the sources have said of them so far.
pub struct Lookup {
    pub library: Library,
    /// Ascending, each once.
    addresses: Vec<u32>,
    /// One for each address.
    answers: Vec<Option<Answer>>,
    /// Why sources had nothing to offer, for the warning about unresolved frames.
    pub obstacles: Vec<String>,
}

/// A library as the recording describes it.
pub struct Library {
    pub name: String,
    pub debug_name: String,
    pub debug_id: DebugId,
    /// Where the binary and its debug file were on the recording machine.
    pub places: Vec<PathBuf>,
    pub code_id: String,
    /// Whether its addresses are offsets in the file, which only the binary can resolve.
    pub has_file_offsets: bool,
}

impl Library {
    /// `None` where the recording does not say which build it saw: no symbols could be trusted.
    pub fn identify(lib: &Lib) -> Option<Self> {
        let code_id = lib.code_id.clone().unwrap_or_default();
        let recorded = DebugId::from_breakpad(&lib.breakpad_id).ok().filter(|id| !id.is_nil());
        let either =
            |first: &String, second: &String| if first.is_empty() { second } else { first }.clone();
        Some(Self {
            name: either(&lib.name, &lib.debug_name),
            debug_name: either(&lib.debug_name, &lib.name),
            debug_id: recorded.or_else(|| debug_id_of(&code_id)).filter(|id| !id.is_nil())?,
            places: [&lib.debug_path, &lib.path]
                .into_iter()
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
                .collect(),
            code_id,
            has_file_offsets: file_offsets::is_marked(lib),
        })
    }

    /// Says that `place` holds another build of this library.
    pub fn mismatch(&self, place: &str, found: DebugId) -> String {
        let (found, recorded) = (found.breakpad(), self.debug_id.breakpad());
        format!(
            "{place} is from another build: its debug id is {found}, the recorded one {recorded}"
        )
    }
}

/// The debug id follows from an ELF build id or a Mach-O UUID, though not from a PE code id.
fn debug_id_of(code_id: &str) -> Option<DebugId> {
    // The parser slices by bytes, so it must not see other text.
    match Some(code_id).filter(|id| is_hex(id))?.parse().ok()? {
        CodeId::ElfBuildId(build_id) => Some(DebugId::from_identifier(&build_id.0, true)),
        CodeId::MachoUuid(uuid) => Some(DebugId::from_uuid(uuid)),
        CodeId::PeCodeId(_) => None,
    }
}

/// The code at one address.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// Where the enclosing symbol begins, relative to the library.
    pub start: u32,
    pub size: Option<u32>,
    /// The function that was compiled to that symbol.
    pub outer: Call,
    /// Outermost first.
    pub inlines: Vec<Call>,
}

/// A function, and the place within it.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: Arc<str>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
}

impl Call {
    pub fn new(name: Option<String>, file: Option<String>, line: Option<u32>) -> Self {
        let present = |text: &String| !text.is_empty();
        Self {
            name: name.filter(present).as_deref().unwrap_or("<unnamed>").into(),
            file: file.filter(present).map(Arc::from),
            // Debug information uses line 0 for code that belongs to no line.
            line: line.filter(|&line| line != 0),
        }
    }
}

impl Answer {
    pub fn symbol_only(name: Arc<str>, start: u32, size: Option<u32>) -> Self {
        Self { start, size, outer: Call { name, file: None, line: None }, inlines: Vec::new() }
    }

    pub fn is_provisional(&self) -> bool {
        is_provisional(&self.outer.name)
    }
}

/// samply makes up `fun_<hex>` for a function whose extent is known but whose name was stripped.
pub fn is_provisional(name: &str) -> bool {
    name.strip_prefix("fun_").is_some_and(is_hex)
}

/// Whether the name is a bare address, as in a profile that nobody has symbolicated.
pub fn is_address(name: &str) -> bool {
    name.strip_prefix("0x").is_some_and(is_hex)
}

pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Lookup {
    pub fn new(library: Library, mut addresses: Vec<u32>) -> Self {
        addresses.sort_unstable();
        addresses.dedup();
        Self { library, answers: vec![None; addresses.len()], addresses, obstacles: Vec::new() }
    }

    /// The addresses that still lack a real name, ascending, each with its slot.
    pub fn open(&self) -> impl Iterator<Item = (usize, u32)> {
        let is_open = |slot: usize| self.answers[slot].as_ref().is_none_or(Answer::is_provisional);
        self.addresses.iter().copied().enumerate().filter(move |&(slot, _)| is_open(slot))
    }

    /// The same, for a source that cannot resolve offsets in the file.
    pub fn open_relative(&self) -> impl Iterator<Item = (usize, u32)> {
        self.open().filter(|_| !self.library.has_file_offsets)
    }

    pub fn is_done(&self) -> bool {
        self.open().next().is_none()
    }

    /// Fills an open slot. One provisional name does not displace another.
    pub fn offer(&mut self, slot: usize, answer: Answer) {
        if self.answers[slot].is_none() || !answer.is_provisional() {
            self.answers[slot] = Some(answer);
        }
    }

    pub fn answer(&self, address: u32) -> Option<&Answer> {
        self.answers[self.addresses.binary_search(&address).ok()?].as_ref()
    }

    pub fn note(&mut self, obstacle: impl AsRef<str> + Into<String>) {
        if !self.obstacles.iter().any(|known| known == obstacle.as_ref()) {
            self.obstacles.push(obstacle.into());
        }
    }
}
