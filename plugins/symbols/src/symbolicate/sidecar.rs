//! The `.syms.json` file that `samply record --unstable-presymbolicate` writes beside a profile.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use profpipe_core::plugin::{Input, is_file};
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;
use samply_symbols::debugid::DebugId;
use serde::Deserialize;

use super::source::{Answer, Lookup};

#[derive(Deserialize)]
struct Sidecar {
    string_table: Vec<String>,
    data: Vec<LibrarySymbols>,
}

#[derive(Deserialize)]
struct LibrarySymbols {
    debug_name: String,
    debug_id: String,
    symbol_table: Vec<Symbol>,
    /// An address, and a row of `symbol_table`.
    known_addresses: Vec<(u32, usize)>,
}

/// The file also has `frames`, which describe just one of the symbol's addresses without saying
/// which. They are not read.
#[derive(Deserialize)]
struct Symbol {
    rva: u32,
    size: Option<u32>,
    symbol: usize,
}

/// Answers from the sidecar of the profile at `profile`, if it has one.
pub fn resolve(profile: &Path, lookups: &mut [Lookup], max_bytes: u64) -> Result<()> {
    let Some(path) = candidates(profile).into_iter().find(|path| is_file(path)) else {
        return Ok(());
    };
    let read = |lookups| {
        let mut json = Vec::new();
        Input::open(&path, max_bytes)?.bytes().read_to_end(&mut json)?;
        answer_from(serde_json::from_slice(&json)?, lookups)
    };
    read(lookups).map_err(|error| error.at(format!("cannot read the sidecar {}", path.display())))
}

/// samply's name for the sidecar, then those that it had if the profile was since compressed or unpacked.
fn candidates(profile: &Path) -> [PathBuf; 3] {
    let name = profile.file_name().unwrap_or_default().to_string_lossy();
    let plain = profile.with_file_name(profpipe_core::plugin::without_compression(&name));
    [profile, &plain, &plain.with_added_extension("gz")]
        .map(|path| path.with_extension("syms.json"))
}

fn answer_from(sidecar: Sidecar, lookups: &mut [Lookup]) -> Result<()> {
    let names: Vec<Arc<str>> = sidecar.string_table.into_iter().map(Arc::from).collect();
    let mut by_id: FxHashMap<DebugId, Vec<&LibrarySymbols>> = FxHashMap::default();
    let mut id_by_name = FxHashMap::default();
    for library in &sidecar.data {
        let LibrarySymbols { debug_name, debug_id, .. } = library;
        let id = debug_id.parse().map_err(|_| {
            Error::new(format!("{} is not a debug id", excerpt(debug_id))).at(debug_name)
        })?;
        by_id.entry(id).or_default().push(library);
        id_by_name.insert(debug_name, id);
    }

    for lookup in lookups {
        let Some(libraries) = by_id.get(&lookup.library.debug_id) else {
            if let Some(other) = id_by_name.get(&lookup.library.debug_name) {
                lookup.note(lookup.library.mismatch("the sidecar", *other));
            }
            continue;
        };
        for library in libraries {
            library.answer(&names, lookup).map_err(|error| error.at(&library.debug_name))?;
        }
    }
    Ok(())
}

impl LibrarySymbols {
    fn answer(&self, names: &[Arc<str>], lookup: &mut Lookup) -> Result<()> {
        let rows: FxHashMap<u32, usize> = self.known_addresses.iter().copied().collect();
        for (slot, address) in lookup.open_relative().collect::<Vec<_>>() {
            let Some(&row) = rows.get(&address) else {
                lookup.note("the sidecar lacks them");
                continue;
            };
            let symbol = entry(&self.symbol_table, row, "symbol_table")?;
            let name = entry(names, symbol.symbol, "string_table")?;
            lookup.offer(slot, Answer::symbol_only(name.clone(), symbol.rva, symbol.size));
        }
        Ok(())
    }
}

fn entry<'a, T>(table: &'a [T], index: usize, name: &str) -> Result<&'a T> {
    let length = table.len();
    table.get(index).ok_or_else(|| {
        Error::new(format!("index {index} is out of range: {name} has {length} rows"))
    })
}
