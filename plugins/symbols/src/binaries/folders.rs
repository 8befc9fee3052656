//! The files that may be binaries or debug files, among all that the user has pointed to.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::usual_paths::{in_dsym, is_perf_map};

/// How many levels of subfolders are searched. A `.dSYM` bundle counts as a file.
pub const DEPTH: usize = 6;
/// So that a folder such as `/` does not take minutes.
pub const MOST_ENTRIES: usize = 200_000;

/// What is added to a library's name, or takes the place of its own ending.
const ENDINGS: [&str; 14] = [
    "so",
    "dylib",
    "dll",
    "exe",
    "debug",
    "dbg",
    "sym",
    "pdb",
    "dsym",
    "app",
    "framework",
    "bundle",
    "appex",
    "xpc",
];
const FURTHER_BINARY_ENDINGS: [&str; 9] =
    ["out", "bin", "elf", "node", "test", "unstripped", "full", "dwarf", "dump"];

#[derive(Default)]
pub struct Folders {
    /// Shallow ones first.
    pub files: Vec<PathBuf>,
    by_stem: FxHashMap<String, Vec<usize>>,
    /// Whether there were more entries or levels than were searched.
    pub is_cut_short: bool,
}

impl Folders {
    pub fn list(roots: &[PathBuf]) -> Self {
        let mut folders = Self::default();
        let mut waiting: VecDeque<(PathBuf, usize)> =
            roots.iter().map(|root| (root.clone(), 0)).collect();
        let mut entries_left = MOST_ENTRIES;
        while let Some((path, depth)) = waiting.pop_front() {
            let is_dsym =
                path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("dsym"));
            if !path.is_dir() {
                folders.add(path);
            } else if is_dsym {
                in_dsym(&path).into_iter().for_each(|file| folders.add(file));
            } else if depth > DEPTH || entries_left == 0 {
                folders.is_cut_short = true;
            } else {
                let entries = path.read_dir().into_iter().flatten().flatten().take(entries_left);
                let entries = entries
                    .inspect(|_| entries_left -= 1)
                    .filter(|entry| entry.file_name() != ".git");
                let is_wanted = |entry: &std::fs::DirEntry| {
                    !entry.file_type().is_ok_and(|kind| kind.is_file())
                        || may_be_binary(&entry.path())
                };
                let mut inside: Vec<PathBuf> =
                    entries.filter(is_wanted).map(|entry| entry.path()).collect();
                inside.sort();
                waiting.extend(inside.into_iter().map(|path| (path, depth + 1)));
                folders.is_cut_short |= entries_left == 0;
            }
        }
        folders
    }

    /// The files that are called like this, but for their endings.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &PathBuf> + use<'_> {
        self.by_stem.get(&stem(name)).into_iter().flatten().map(|&position| &self.files[position])
    }

    fn add(&mut self, file: PathBuf) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.by_stem.entry(stem(&name)).or_default().push(self.files.len());
        self.files.push(file);
    }
}

/// `libfoo` for `libFoo.so.1.2.debug`.
fn stem(name: &str) -> String {
    let mut stem = name.to_lowercase();
    while let Some((rest, ending)) = stem.rsplit_once('.')
        && (ENDINGS.contains(&ending) || ending.parse::<u32>().is_ok())
    {
        stem.truncate(rest.len());
    }
    stem
}

/// Saves opening each of a build folder's many sources and objects.
fn may_be_binary(path: &Path) -> bool {
    let Some(ending) = path.extension().map(|ending| ending.to_string_lossy().to_lowercase())
    else {
        return true;
    };
    ENDINGS.iter().chain(&FURTHER_BINARY_ENDINGS).any(|known| *known == ending)
        || !ending.chars().all(char::is_alphabetic)
        || path.file_name().is_some_and(|name| is_perf_map(&name.to_string_lossy()))
        || is_executable(path)
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> bool {
    false
}
