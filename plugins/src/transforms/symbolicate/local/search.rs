//! Finds the files of a library's build: in the usual places, then by name in the user's folders,
//! and then by id alone. It stops as soon as it has debug information.

use std::cell::LazyCell;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::Location;
use super::folders::{DEPTH, Folders, MOST_ENTRIES};
use super::identity::{File, Format, Identity, identify};
use super::places::{self, file_name};
use crate::transforms::symbolicate::source::Lookup;

const NEAR_MISSES_NAMED: usize = 4;

pub struct Search<'a> {
    dirs: &'a [PathBuf],
    folders: LazyCell<Folders, Box<dyn FnOnce() -> Folders + 'a>>,
    identities: FxHashMap<Location, Result<Identity, String>>,
    /// For the library in hand: the real paths of the files that were looked at, and why they
    /// would not do.
    seen: FxHashSet<PathBuf>,
    near_misses: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(dirs: &'a [PathBuf]) -> Self {
        let (identities, seen, near_misses) = Default::default();
        Self {
            dirs,
            folders: LazyCell::new(Box::new(|| Folders::list(dirs))),
            identities,
            seen,
            near_misses,
        }
    }

    /// Tells `lookup` what else it saw.
    pub fn files_of(&mut self, lookup: &mut Lookup) -> Vec<File> {
        self.seen.clear();
        let library = lookup.library.clone();
        let mut files = Vec::new();
        let usual = places::of_library(&library, self.dirs).into_iter().map(Location::File);
        let vdso =
            (library.name == "[vdso]" && cfg!(target_os = "linux")).then_some(Location::Vdso);
        self.add_matching(usual.chain(vdso), &mut files, lookup);

        let lacks_debug_info = |files: &[File]| !files.iter().any(|file| file.has_debug_info);
        if lacks_debug_info(&files) {
            let named = [&library.name, &library.debug_name]
                .map(|name| self.folders.named(file_name(name)));
            let named: Vec<PathBuf> = named.into_iter().flatten().cloned().collect();
            self.add_matching(named.into_iter().map(Location::File), &mut files, lookup);
        }
        let near_misses = std::mem::take(&mut self.near_misses);
        if lacks_debug_info(&files) {
            let mut all: Vec<Location> =
                self.folders.files.iter().cloned().map(Location::File).collect();
            all.retain(|file| {
                self.identity(file).is_ok_and(|it| it.ids.iter().any(|&id| library.has_id(id)))
            });
            self.add_matching(all.into_iter(), &mut files, lookup);
        }
        files.extend(places::dyld_caches(&library).into_iter().map(|(cache, image)| File {
            location: Location::File(cache),
            format: Format::MachO,
            id: library.debug_id,
            has_debug_info: false,
            image: Some(image),
        }));
        self.explain(near_misses, &files, lookup);
        files
    }

    /// Several libraries of a profile may be one build, and so share a download.
    pub fn add_downloaded(&mut self, paths: Vec<PathBuf>, files: &mut Vec<File>, lookup: &Lookup) {
        self.seen.clear();
        self.add_matching(paths.into_iter().map(Location::File), files, lookup);
    }

    /// Adds those that exist and are of the recorded build, and the debug files that they name.
    fn add_matching(
        &mut self,
        locations: impl Iterator<Item = Location>,
        files: &mut Vec<File>,
        lookup: &Lookup,
    ) {
        for location in locations {
            let is_new = |path: &Path| {
                path.canonicalize().is_ok_and(|real| !real.is_dir() && self.seen.insert(real))
            };
            if !location.path().is_none_or(is_new) {
                continue;
            }
            let identity = self.identity(&location).cloned();
            match identity
                .and_then(|identity| Ok((identity.of_build(&lookup.library)?, identity.debug_link)))
            {
                Ok((file, link)) => {
                    let is_needed =
                        !file.has_debug_info && !files.iter().any(|file| file.has_debug_info);
                    let linked =
                        link.filter(|_| is_needed).and_then(|link| self.linked_from(&file, link));
                    files.extend([file].into_iter().chain(linked));
                }
                Err(obstacle) => self.near_misses.push(obstacle),
            }
        }
    }

    /// A debug file without a build id has only the link's checksum to be known by.
    fn linked_from(&mut self, binary: &File, (name, checksum): (String, u32)) -> Option<File> {
        let mut paths = places::of_debug_link(&name, binary.location.folder(), self.dirs);
        paths.extend(self.folders.named(&name).cloned());
        paths.into_iter().filter(|path| path.is_file()).find_map(|path| {
            let identity = self.identity(&Location::File(path.clone())).ok()?;
            let fits = identity.has_debug_info
                && (identity.ids.contains(&binary.id) || crc32(&path) == Some(checksum));
            fits.then(|| identity.file(binary.id))
        })
    }

    fn identity(&mut self, location: &Location) -> Result<&Identity, String> {
        let known = self.identities.entry(location.clone()).or_insert_with_key(identify);
        known.as_ref().map_err(String::clone)
    }

    fn explain(&self, near_misses: Vec<String>, files: &[File], lookup: &mut Lookup) {
        if files.is_empty() && near_misses.is_empty() {
            lookup.note(match lookup.library.places.last() {
                Some(path) => format!("there is no file {}", path.display()),
                None => "no file of that name was found".to_owned(),
            });
        }
        near_misses.iter().take(NEAR_MISSES_NAMED).for_each(|obstacle| lookup.note(&**obstacle));
        if near_misses.len() > NEAR_MISSES_NAMED {
            lookup.note(format!(
                "{} more files of that name do not fit",
                near_misses.len() - NEAR_MISSES_NAMED
            ));
        }
        if files.is_empty() && !self.dirs.is_empty() {
            let limits =
                format!(", as far as {DEPTH} levels and {MOST_ENTRIES} entries were searched");
            lookup.note(format!(
                "nothing under --symbol-dir has its id{}",
                if self.folders.is_cut_short { &limits } else { "" }
            ));
        }
    }
}

fn crc32(path: &Path) -> Option<u32> {
    let mut file = flate2::CrcReader::new(std::fs::File::open(path).ok()?);
    std::io::copy(&mut file.by_ref(), &mut std::io::sink()).ok()?;
    Some(file.crc().sum())
}
