//! Which build of a library was recorded.

use std::path::PathBuf;

use profpipe_core::model::Lib;
use samply_symbols::debugid::DebugId;
use samply_symbols::{DebugIdExt, ElfBuildId};

use super::is_hex;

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
