//! Where servers have a library's files, and where the cache keeps them.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::binaries::Library;
use crate::binaries::usual_paths::file_name;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Hexadecimal digits. Linkers write at most 64, and the id must fit in a file name.
const LONGEST_BUILD_ID: usize = 128;
/// No file has a longer name, and a server might refuse the URL.
const LONGEST_NAME: usize = 255;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Debuginfod,
    Store,
}

/// A file that a server may have.
pub struct Wanted {
    pub protocol: Protocol,
    /// To follow the server's URL.
    pub url_path: String,
    /// Made of an id and fixed words alone, so no name in a profile can lead out of the cache.
    pub cache_path: PathBuf,
}

/// The files that hold the library's symbols, the best first. One is enough.
pub fn debug_files(library: &Library) -> Vec<Wanted> {
    by_build_id(library, "debuginfo").into_iter().chain(in_store(library)).collect()
}

pub fn executable(library: &Library) -> Option<Wanted> {
    by_build_id(library, "executable")
}

fn by_build_id(library: &Library, artifact: &str) -> Option<Wanted> {
    // A PE code id can look like a build id.
    let is_pe = pdb_stem(&library.debug_name).is_some();
    let id = library.build_id().filter(|id| id.len() <= LONGEST_BUILD_ID && !is_pe)?;
    Some(Wanted {
        protocol: Protocol::Debuginfod,
        url_path: format!("/buildid/{id}/{artifact}"),
        cache_path: ["buildid", &id, artifact].iter().collect(),
    })
}

fn in_store(library: &Library) -> Vec<Wanted> {
    let name = file_name(&library.debug_name);
    if matches!(name, "" | "." | "..") || name.len() > LONGEST_NAME {
        return Vec::new();
    }
    let name = utf8_percent_encode(name, RESERVED).to_string();
    let id = library.debug_id.breakpad().to_string().to_ascii_uppercase();
    let wanted = |file: &str, cached: &str| Wanted {
        protocol: Protocol::Store,
        url_path: format!("/{name}/{id}/{file}"),
        cache_path: ["debugid", &id, cached].iter().collect(),
    };
    let stem = pdb_stem(&name);
    let mut files = vec![wanted(&format!("{}.sym", stem.unwrap_or(&name)), "symbols.sym")];
    if stem.is_some() {
        let cabinet = format!("{}_", &name[..name.len() - 1]);
        files.extend([&name, &cabinet].map(|file| wanted(file, "symbols.pdb")));
    }
    files
}

fn pdb_stem(name: &str) -> Option<&str> {
    let (stem, ending) = name.rsplit_once('.')?;
    ending.eq_ignore_ascii_case("pdb").then_some(stem)
}
