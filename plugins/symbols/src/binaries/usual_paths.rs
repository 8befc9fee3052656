//! Where a library's binary and debug files are by convention.

use std::path::{Path, PathBuf};

use profpipe_core::plugin::is_within_reach;

use super::{Library, is_hex};

const SYSTEM_DEBUG_DIR: &str = "/usr/lib/debug";

const DYLD_CACHE_DIRS: [&str; 3] = [
    "/System/Volumes/Preboot/Cryptexes/OS/System/Library/dyld",
    "/System/Library/dyld",
    "/private/var/db/dyld",
];

/// The paths to try, whether or not they exist.
pub fn of_library(library: &Library, dirs: &[PathBuf]) -> Vec<PathBuf> {
    let (name, debug_name) = (file_name(&library.name), file_name(&library.debug_name));
    let breakpad_id = library.debug_id.breakpad().to_string();

    let mut binaries = Vec::new();
    let mut paths = Vec::new();
    for dir in dirs {
        binaries.extend([dir.join(debug_name), dir.join(name)]);
        let store = dir.join(debug_name).join(&breakpad_id);
        paths.push(store.join(debug_name));
        paths.push(store.join(format!("{}.sym", debug_name.trim_end_matches(".pdb"))));
    }
    binaries.extend(
        library.places.iter().flat_map(|path| [path.with_file_name(debug_name), path.clone()]),
    );
    paths.extend(by_build_id(&library.code_id, dirs));
    paths.extend(binaries.iter().flat_map(|binary| debug_files_beside(binary)));
    paths.extend(binaries);
    for folder in in_perf_caches(library, dirs) {
        // Old versions of perf link to the binary itself.
        paths.extend(
            ["debug", "elf", "vdso"].map(|name| folder.join(name)).into_iter().chain([folder]),
        );
    }
    paths
}

/// Where the debug file that a binary in `folder` names may be.
pub fn of_debug_link(name: &str, folder: Option<PathBuf>, dirs: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = dirs.to_vec();
    if let Some(folder) = folder {
        let mirror = Path::new(SYSTEM_DEBUG_DIR).join(folder.strip_prefix("/").unwrap_or(&folder));
        folders.extend([folder.join(".debug"), folder, mirror]);
    }
    folders.into_iter().map(|folder| folder.join(name)).collect()
}

/// `.build-id/ab/cdef….debug` under each folder and under the system's.
pub fn by_build_id(build_id: &str, dirs: &[PathBuf]) -> Vec<PathBuf> {
    let build_id = build_id.to_ascii_lowercase();
    let Some((head, tail)) = build_id.split_at_checked(2).filter(|_| is_hex(&build_id)) else {
        return Vec::new();
    };
    let roots = dirs.iter().map(PathBuf::as_path).chain([Path::new(SYSTEM_DEBUG_DIR)]);
    roots.map(|root| root.join(".build-id").join(head).join(format!("{tail}.debug"))).collect()
}

/// The library's folder in perf's build-id cache, and in each copy that `perf archive` made of one.
pub fn in_perf_caches(library: &Library, dirs: &[PathBuf]) -> Vec<PathBuf> {
    let Some(build_id) = library.build_id() else { return Vec::new() };
    let own = (std::env::var_os("PERF_BUILDID_DIR").map(PathBuf::from))
        .or_else(|| Some(std::env::home_dir()?.join(".debug")))
        .filter(|cache| is_within_reach(cache));
    let (head, tail) = build_id.split_at(2);
    dirs.iter().chain(&own).map(|root| root.join(".build-id").join(head).join(tail)).collect()
}

/// Whether this is `perf-PID.map`, in which a runtime names the code that it compiles.
pub fn is_perf_map(name: &str) -> bool {
    let pid = name.strip_prefix("perf-").and_then(|rest| rest.strip_suffix(".map"));
    pid.is_some_and(|pid| pid.parse::<u32>().is_ok())
}

/// The last part of a path from any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn debug_files_beside(binary: &Path) -> Vec<PathBuf> {
    let Some(name) = binary.file_name() else {
        return Vec::new();
    };
    let mut paths = vec![binary.with_added_extension("debug"), binary.with_added_extension("dbg")];
    // A binary inside `A.app` or `A.framework` has its `.dSYM` beside that bundle.
    let bundles = binary.ancestors().skip(1).filter(|folder| folder.extension().is_some());
    for owner in bundles.chain([binary]) {
        // Cargo links `a.dSYM` to the bundle of `a-<hash>`, so the name inside may differ.
        let mut inside = in_dsym(&owner.with_added_extension("dSYM"));
        if inside.len() > 1 {
            inside.retain(|path| path.file_name() == Some(name));
        }
        paths.extend(inside);
    }
    paths
}

/// The debug files of a `.dSYM` bundle.
pub fn in_dsym(bundle: &Path) -> Vec<PathBuf> {
    let entries =
        bundle.join("Contents/Resources/DWARF").read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// macOS keeps its own libraries in one cache for each architecture, not in files. Gives each
/// cache with the library's path within it.
pub fn dyld_caches(library: &Library) -> Vec<(PathBuf, String)> {
    let is_system = |path: &&PathBuf| path.starts_with("/usr") || path.starts_with("/System");
    let Some(image) = library.places.iter().find(is_system).and_then(|path| path.to_str()) else {
        return Vec::new();
    };
    let architectures = ["arm64e", "x86_64h", "x86_64"];
    DYLD_CACHE_DIRS
        .iter()
        .flat_map(|dir| {
            architectures.map(|arch| Path::new(dir).join(format!("dyld_shared_cache_{arch}")))
        })
        .filter(|cache| is_within_reach(cache) && cache.is_file())
        .map(|cache| (cache, image.to_owned()))
        .collect()
}
