//! What every source of symbols is asked, and what it answers.

use std::path::PathBuf;
use std::sync::Arc;

use profpipe_core::model::Lib;
use samply_symbols::debugid::DebugId;
use samply_symbols::{DebugIdExt, ElfBuildId};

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
#[derive(Clone)]
pub struct Library {
    pub name: String,
    pub debug_name: String,
    pub debug_id: DebugId,
    /// Where only a code id was recorded: the other debug id that it may stand for.
    other_debug_id: Option<DebugId>,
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
        let implied = recorded.map_or_else(|| debug_ids_of(&code_id), |_| None);
        let either =
            |first: &String, second: &String| if first.is_empty() { second } else { first }.clone();
        Some(Self {
            name: either(&lib.name, &lib.debug_name),
            debug_name: either(&lib.debug_name, &lib.name),
            debug_id: recorded.or(implied.map(|[likely, _]| likely)).filter(|id| !id.is_nil())?,
            other_debug_id: implied.map(|[_, other]| other),
            places: [&lib.debug_path, &lib.path]
                .into_iter()
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
                .collect(),
            code_id,
            has_file_offsets: lib.has_file_offsets,
        })
    }

    /// Whether a file with this id is of the recorded build.
    pub fn has_id(&self, id: DebugId) -> bool {
        id == self.debug_id || Some(id) == self.other_debug_id
    }

    /// Its whole GNU build id in lower case, if its code id can be one.
    pub fn build_id(&self) -> Option<String> {
        let is_whole_bytes = is_hex(&self.code_id) && self.code_id.len().is_multiple_of(2);
        is_whole_bytes.then(|| self.code_id.to_ascii_lowercase())
    }

    /// Says that `place` holds another build of this library.
    pub fn mismatch(&self, place: &str, found: DebugId) -> String {
        let (found, recorded) = (found.breakpad(), self.debug_id.breakpad());
        format!(
            "{place} is from another build: its debug id is {found}, the recorded one {recorded}"
        )
    }
}

/// A debug id follows from an ELF build id, of which it swaps some bytes, or from a Mach-O UUID.
/// Sixteen bytes can be either, so both readings are given, the likelier first.
fn debug_ids_of(code_id: &str) -> Option<[DebugId; 2]> {
    let digits = code_id.replace('-', "");
    // A PE code id is shorter, and tells no debug id. The parser must see nothing but hex digits.
    let digits =
        Some(digits).filter(|id| is_hex(id) && id.len() >= 16 && id.len().is_multiple_of(2))?;
    let bytes = digits.parse::<ElfBuildId>().ok()?.0;
    let is_uuid =
        bytes.len() == 16 && code_id.contains(|c: char| c == '-' || c.is_ascii_uppercase());
    Some([!is_uuid, is_uuid].map(|is_swapped| DebugId::from_identifier(&bytes, is_swapped)))
}

/// The files that symbol servers had for one library.
#[derive(Default)]
pub struct Downloads {
    pub files: Vec<PathBuf>,
    /// Why a server had none.
    pub obstacles: Vec<String>,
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
    pub const UNNAMED: &str = "<unnamed>";

    pub fn new(name: Option<String>, file: Option<String>, line: Option<u32>) -> Self {
        let present = |text: &String| !text.is_empty();
        Self {
            name: name.filter(present).as_deref().unwrap_or(Self::UNNAMED).into(),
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
