//! Mach-O, PE, PDB, Breakpad and jitdump files, read with the library that samply's server uses.

mod files;
mod object_files;

use pollster::block_on;
use samply_symbols::{
    Error, FrameDebugInfo, FramesLookupResult, LibraryInfo, LookupAddress, SourceFilePath,
    SymbolInfo, SymbolManager, demangle_any,
};

use self::files::Files;
use self::object_files::ObjectFiles;
use super::Wanted;
use crate::binaries::identity::{File, Format};
use crate::symbolicate::source::{Answer, Call, is_provisional};

pub fn look_up(file: &File, wanted: &[Wanted]) -> Result<Vec<(usize, Answer)>, String> {
    let manager = SymbolManager::with_helper(Files {
        location: file.location.clone(),
        image: file.image.clone(),
    });
    let library = LibraryInfo { debug_id: Some(file.id), ..LibraryInfo::default() };
    let symbols = block_on(manager.load_symbol_map(&library)).map_err(|error| match error {
        Error::UnmatchedDebugId(..) => format!("{} holds another build of it", file.location),
        cause => file.location.unreadable(cause),
    })?;

    let (mut answers, mut elsewhere) = (Vec::new(), Vec::new());
    for &(slot, address) in wanted {
        let Some(found) = symbols.lookup_sync(LookupAddress::Relative(address)) else { continue };
        match found.frames {
            Some(FramesLookupResult::External(reference)) => {
                elsewhere.push((reference, slot, found.symbol))
            }
            Some(FramesLookupResult::Available(frames)) => {
                answers.push((slot, answer(found.symbol, frames, file.format)))
            }
            None => answers.push((slot, answer(found.symbol, Vec::new(), file.format))),
        }
    }
    // Only the object file used last stays open, so take them one by one.
    elsewhere.sort_by(|a, b| a.0.cmp(&b.0));
    let mut object_files = ObjectFiles::default();
    for (reference, slot, symbol) in elsewhere {
        let frames = block_on(symbols.lookup_external(&reference))
            .or_else(|| block_on(symbols.lookup_external(&object_files.respelled(reference)?)));
        answers.push((slot, answer(symbol, frames.unwrap_or_default(), file.format)));
    }
    Ok(answers)
}

/// `frames` is innermost first, and ends with the outer function.
fn answer(symbol: SymbolInfo, mut frames: Vec<FrameDebugInfo>, format: Format) -> Answer {
    let call = |frame: FrameDebugInfo| {
        Call::new(frame.function, frame.file_path.map(source_path), frame.line_number)
    };
    let mut outer = frames.pop().map_or_else(|| Call::new(None, None, None), call);
    // DWARF may give only a bare name, such as `operator()`. A PE file's symbols are only its exports.
    if *outer.name == *Call::UNNAMED || (format == Format::MachO && !is_provisional(&symbol.name)) {
        outer.name = symbol.name.into();
    }
    // A PDB gives the linker's name where that says more.
    if outer.name.starts_with('?') {
        outer.name = demangle_any(&outer.name).into();
    }
    Answer {
        start: symbol.address.into(),
        size: symbol.size,
        outer,
        inlines: frames.into_iter().rev().map(call).collect(),
    }
}

/// Files of Rust's library and of crates get the `git:` and `cargo:` forms that the viewer can fetch.
fn source_path(path: SourceFilePath) -> String {
    match path.mapped_path() {
        Some(mapped) => mapped.to_special_path_str(),
        None => path.into_raw_path(),
    }
}
