//! Binaries and debug files on this machine, read with the library that samply's server uses.

mod candidates;
mod contents;
mod files;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use pollster::block_on;
use samply_symbols::{
    Error, FrameDebugInfo, FramesLookupResult, LibraryInfo, LookupAddress, SourceFilePath,
    SymbolInfo, SymbolManager, SymbolMap,
};

use self::candidates::Candidate;
use self::files::Files;
use super::source::{Answer, Call, Lookup};

/// Tries each library's files in turn, until its addresses all have real names.
pub fn resolve(dirs: &[PathBuf], lookups: &mut [Lookup]) {
    for lookup in lookups.iter_mut().filter(|lookup| !lookup.is_done()) {
        let candidates = candidates::for_library(&lookup.library, dirs);
        if candidates.is_empty() {
            lookup.note(match lookup.library.places.last() {
                Some(path) => format!("there is no file {}", path.display()),
                None => "no file of that name was found".to_owned(),
            });
        }
        for candidate in candidates {
            if let Err(obstacle) = resolve_from(candidate, dirs, lookup) {
                lookup.note(obstacle);
            }
            if lookup.is_done() {
                break;
            }
        }
    }
}

fn resolve_from(candidate: Candidate, dirs: &[PathBuf], lookup: &mut Lookup) -> Result<(), String> {
    let place = candidate.location.to_string();
    let manager = SymbolManager::with_helper(Files { candidate, dirs: dirs.to_vec() });
    let wanted = LibraryInfo { debug_id: Some(lookup.library.debug_id), ..LibraryInfo::default() };
    // Loading fails unless the debug id matches.
    let read =
        || block_on(manager.load_symbol_map(&wanted)).map(|symbols| look_up(&symbols, lookup));

    // The parsers trust parts of their input, and one damaged file should not end the run.
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(answers)) => {
            answers.into_iter().for_each(|(slot, answer)| lookup.offer(slot, answer));
            Ok(())
        }
        Ok(Err(Error::UnmatchedDebugId(found, _))) => Err(lookup.library.mismatch(&place, found)),
        Ok(Err(Error::HelperErrorDuringOpenFile(_, cause))) => {
            Err(format!("cannot open {place}: {cause}"))
        }
        Ok(Err(Error::InvalidInputError(_))) => {
            Err(format!("{place} is not a usable binary or debug file"))
        }
        Ok(Err(cause)) => Err(format!("cannot read {place}: {cause}")),
        Err(_) => Err(format!("{place} is damaged")),
    }
}

fn look_up(symbols: &SymbolMap<Files>, lookup: &Lookup) -> Vec<(usize, Answer)> {
    let mut answers = Vec::new();
    let mut elsewhere = Vec::new();
    for (slot, address) in lookup.open() {
        let address = if lookup.library.has_file_offsets {
            LookupAddress::FileOffset(address.into())
        } else {
            LookupAddress::Relative(address)
        };
        let Some(found) = symbols.lookup_sync(address) else { continue };
        match found.frames {
            Some(FramesLookupResult::External(reference)) => {
                elsewhere.push((reference, slot, found.symbol))
            }
            Some(FramesLookupResult::Available(frames)) => {
                answers.push((slot, answer(found.symbol, frames)))
            }
            None => answers.push((slot, answer(found.symbol, Vec::new()))),
        }
    }
    // Only the object or dwo file used last stays open, so take them one by one.
    elsewhere.sort_by(|a, b| a.0.cmp(&b.0));
    for (reference, slot, symbol) in elsewhere {
        let frames = block_on(symbols.lookup_external(&reference));
        answers.push((slot, answer(symbol, frames.unwrap_or_default())));
    }
    answers
}

/// `frames` is innermost first, and ends with the outer function. Its name there is preferred to
/// the symbol's, as samply's server prefers it: `f.cold` and `f.part.0` then count as `f`.
fn answer(symbol: SymbolInfo, mut frames: Vec<FrameDebugInfo>) -> Answer {
    let call = |frame: FrameDebugInfo| {
        Call::new(frame.function, frame.file_path.map(source_path), frame.line_number)
    };
    let outer = match frames.pop() {
        Some(frame) => {
            call(FrameDebugInfo { function: frame.function.or(Some(symbol.name)), ..frame })
        }
        None => Call::new(Some(symbol.name), None, None),
    };
    Answer {
        start: symbol.address,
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
