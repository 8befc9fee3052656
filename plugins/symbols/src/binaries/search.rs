//! Finds the files of a library's build: in the usual places, then by name in the user's folders,
//! and then by id alone. It stops as soon as it has what is needed.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use profpipe_core::import::recorded::{CLOCK_SLACK, Recorded, is_newer};
use profpipe_core::plugin::{is_isolated, is_within_reach, open_side_file};
use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::Location;
use super::folders::{DEPTH, Folders, MOST_ENTRIES};
use super::identity::{File, Format, Identity, identify};
use super::usual_paths::{self, file_name};
use super::{Library, VDSO_NAME};

const NEAR_MISSES_NAMED: usize = 4;
/// A runtime may go on for a while after the recording, and Java writes its map only when asked.
const RUNTIME_SLACK: Duration = Duration::from_secs(600);

/// A file in which a runtime named its code.
pub struct RuntimeFile {
    pub path: PathBuf,
    /// Whether it is in the user's folders, so that the user vouches for it.
    pub is_named: bool,
}

#[derive(Clone, Copy)]
pub enum Need {
    Code,
    DebugInfo,
}

pub struct Search<'a> {
    pub dirs: &'a [PathBuf],
    recorded: Recorded,
    folders: OnceCell<Folders>,
    identities: FxHashMap<Location, Result<Identity, String>>,
    /// For the library in hand: the real paths of the files that were looked at.
    seen: FxHashSet<PathBuf>,
}

impl<'a> Search<'a> {
    pub fn new(dirs: &'a [PathBuf], recorded: Recorded) -> Self {
        let (folders, identities, seen) = Default::default();
        Self { dirs, recorded, folders, identities, seen }
    }

    fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| Folders::list(self.dirs))
    }

    /// The first file of just this name in the user's folders.
    pub fn in_folders(&self, name: &str) -> Option<PathBuf> {
        let is_it =
            |path: &&PathBuf| path.file_name().is_some_and(|it| it == name) && path.is_file();
        self.folders().named(name).find(is_it).cloned()
    }

    /// The user's copy, or else the one at the recorded path. That is named by a process id, which
    /// is used again, and is as a rule in /tmp, where anyone may write.
    pub fn runtime_file(&self, recorded: &str) -> Result<Option<RuntimeFile>, String> {
        if let Some(path) = self.in_folders(file_name(recorded)) {
            return Ok(Some(RuntimeFile { path, is_named: true }));
        }
        let path = PathBuf::from(recorded);
        if !is_within_reach(&path) || !path.is_file() {
            return Ok(None);
        }
        let doubt = if let Some(user) = self.recorded.stranger_owning(&path) {
            format!("belongs to another user ({user})")
        } else if is_newer(&path, self.recorded.end, RUNTIME_SLACK) {
            "was written long after the recording".to_owned()
        } else {
            return Ok(Some(RuntimeFile { path, is_named: false }));
        };
        Err(format!(
            "{recorded} {doubt}, so it is not used; if it is of the recorded process, name it with --symbol-dir"
        ))
    }

    /// Also says what else it saw, and why that would not do.
    pub fn files_of(&mut self, library: &Library, need: Need) -> (Vec<File>, Vec<String>) {
        self.seen.clear();
        let mut files = Vec::new();
        let usual = usual_paths::of_library(library, self.dirs).into_iter();
        let usual = usual.filter(|path| is_within_reach(path)).map(Location::File);
        let vdso = (library.name == VDSO_NAME && cfg!(target_os = "linux") && !is_isolated())
            .then_some(Location::Vdso);
        let mut near_misses = self.add_matching(usual.chain(vdso), &mut files, library);

        let lacks_needed = |files: &[File]| {
            !files.iter().any(|file| match need {
                Need::Code => file.has_code,
                Need::DebugInfo => file.has_debug_info,
            })
        };
        if lacks_needed(&files) {
            let named = [&library.name, &library.debug_name]
                .map(|name| self.folders().named(file_name(name)));
            let named = named.into_iter().flatten().cloned().map(Location::File);
            near_misses.extend(self.add_matching(Vec::from_iter(named), &mut files, library));
        }
        if lacks_needed(&files) {
            let mut all: Vec<Location> =
                self.folders().files.iter().cloned().map(Location::File).collect();
            all.retain(|file| {
                self.identity(file).is_ok_and(|it| it.ids.iter().any(|&id| library.has_id(id)))
            });
            self.add_matching(all, &mut files, library);
        }
        files.extend(usual_paths::dyld_caches(library).into_iter().map(|(cache, image)| File {
            location: Location::File(cache),
            format: Format::MachO,
            id: library.debug_id,
            has_debug_info: false,
            has_code: true,
            image: Some(image),
        }));
        let obstacles = self.explain(near_misses, &files, library);
        (files, obstacles)
    }

    /// Several libraries of a profile may be one build, and so share a download.
    pub fn add_downloaded(
        &mut self,
        paths: Vec<PathBuf>,
        files: &mut Vec<File>,
        library: &Library,
    ) {
        self.seen.clear();
        self.add_matching(paths.into_iter().map(Location::File), files, library);
    }

    /// Adds those that exist and are of the recorded build, and the debug files that they name.
    /// Returns why the others would not do.
    fn add_matching(
        &mut self,
        locations: impl IntoIterator<Item = Location>,
        files: &mut Vec<File>,
        library: &Library,
    ) -> Vec<String> {
        let mut near_misses = Vec::new();
        for location in locations {
            let is_new = |path: &Path| {
                path.canonicalize().is_ok_and(|real| !real.is_dir() && self.seen.insert(real))
            };
            if !location.path().is_none_or(is_new) {
                continue;
            }
            let identity = self.identity(&location).cloned();
            match identity
                .and_then(|identity| self.unless_rebuilt(identity))
                .and_then(|identity| Ok((identity.of_build(library)?, identity.debug_link)))
            {
                Ok((file, link)) => {
                    let is_needed =
                        !file.has_debug_info && !files.iter().any(|file| file.has_debug_info);
                    let linked =
                        link.filter(|_| is_needed).and_then(|link| self.linked_from(&file, link));
                    files.extend([file].into_iter().chain(linked));
                }
                Err(obstacle) => near_misses.push(obstacle),
            }
        }
        near_misses
    }

    /// An ELF file without a build id is known by the start of its code, which a rebuild may keep.
    fn unless_rebuilt(&self, identity: Identity) -> Result<Identity, String> {
        let has_weak_id = identity.format == Format::Elf && identity.build_id.is_none();
        let is_doubtful = |path: &Path| {
            is_newer(path, self.recorded.end, CLOCK_SLACK) && !self.is_in_folders(path)
        };
        if has_weak_id && identity.location.path().is_some_and(is_doubtful) {
            return Err(format!(
                "{} has no build id and was written after the recording, so it is used only under --symbol-dir",
                identity.location
            ));
        }
        Ok(identity)
    }

    fn is_in_folders(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        let is_within = |dir: &PathBuf| {
            path.starts_with(dir)
                || real(path).zip(real(dir)).is_some_and(|(it, dir)| it.starts_with(dir))
        };
        self.dirs.iter().any(is_within)
    }

    /// A debug file without a build id has only the link's checksum to be known by.
    fn linked_from(&mut self, binary: &File, (name, checksum): (String, u32)) -> Option<File> {
        let mut paths = usual_paths::of_debug_link(&name, binary.location.folder(), self.dirs);
        paths.retain(|path| is_within_reach(path));
        paths.extend(self.folders().named(&name).cloned());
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

    fn explain(
        &self,
        mut obstacles: Vec<String>,
        files: &[File],
        library: &Library,
    ) -> Vec<String> {
        if files.is_empty() && obstacles.is_empty() {
            obstacles.push(match library.places.last() {
                Some(path) => format!("there is no file {}", path.display()),
                None => "no file of that name was found".to_owned(),
            });
        }
        if let more @ 1.. = obstacles.len().saturating_sub(NEAR_MISSES_NAMED) {
            obstacles.truncate(NEAR_MISSES_NAMED);
            obstacles.push(format!("{more} more files of that name do not fit"));
        }
        if files.is_empty() && !self.dirs.is_empty() {
            let limits =
                format!(", as far as {DEPTH} levels and {MOST_ENTRIES} entries were searched");
            obstacles.push(format!(
                "nothing under --symbol-dir has its id{}",
                if self.folders().is_cut_short { &limits } else { "" }
            ));
        }
        obstacles
    }
}

fn crc32(path: &Path) -> Option<u32> {
    let mut file = flate2::CrcReader::new(open_side_file(path).ok()?);
    std::io::copy(&mut file, &mut std::io::sink()).ok()?;
    Some(file.crc().sum())
}
