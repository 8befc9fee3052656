//! Binaries and debug files on this machine.
//!
//! Of the files of a library's build, `elf` reads those that are ELF, all together, and `non_elf`
//! the rest, one after another.

mod elf;
mod non_elf;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use profpipe_core::Result;
use rayon::prelude::*;

use super::source::{Answer, Downloads, Lookup};
use crate::binaries::identity::{self, File, Format};
use crate::binaries::{Library, Location, Need, Search};

/// An open slot of a lookup, and its address relative to the library.
type Wanted = (usize, u32);

/// `download` is given the libraries that have no debug information here, and answers for each,
/// or for none.
pub fn resolve(
    search: &mut Search,
    lookups: &mut [Lookup],
    download: impl FnOnce(&[&Library]) -> Result<Vec<Downloads>>,
) -> Result<()> {
    let mut files_of = |lookup: &mut Lookup| {
        let (files, obstacles) = search.files_of(&lookup.library, Need::DebugInfo);
        obstacles.into_iter().for_each(|obstacle| lookup.note(obstacle));
        files
    };
    let open = lookups.iter_mut().filter(|lookup| !lookup.is_done());
    let mut found: Vec<(Vec<File>, &mut Lookup)> =
        open.map(|lookup| (files_of(lookup), lookup)).collect();

    let mut lacking: Vec<_> = found
        .iter_mut()
        .filter(|(files, _)| !files.iter().any(|file| file.has_debug_info))
        .collect();
    let downloads =
        download(&lacking.iter().map(|(_, lookup)| &lookup.library).collect::<Vec<_>>())?;
    for ((files, lookup), downloads) in lacking.iter_mut().zip(downloads) {
        downloads.obstacles.into_iter().for_each(|obstacle| lookup.note(obstacle));
        search.add_downloaded(downloads.files, files, &lookup.library);
    }

    let dirs = search.dirs;
    found.into_par_iter().for_each(|(files, lookup)| read(files, dirs, lookup));
    Ok(())
}

/// Whether the file is a binary or a debug file of the recorded build; if not, why.
pub fn check_id(path: &Path, library: &Library) -> Result<(), String> {
    identity::identify(&Location::File(path.into()))?.of_build(library).map(drop)
}

/// Files with debug information come first, since the first real name of an address stays.
fn read(mut files: Vec<File>, dirs: &[PathBuf], lookup: &mut Lookup) {
    files.sort_by_key(|file| (!file.has_debug_info, file.format != Format::Elf));
    let elf_files: Vec<&File> = files.iter().filter(|file| file.format == Format::Elf).collect();
    let first_elf = files.iter().position(|file| file.format == Format::Elf);
    for (position, file) in files.iter().enumerate() {
        if lookup.is_done() || (file.format == Format::Elf && Some(position) != first_elf) {
            continue;
        }
        let answers = || -> Result<Vec<(usize, Answer)>, String> {
            let wanted = relative_addresses(lookup, file, &elf_files)?;
            match file.format {
                Format::Elf => elf::look_up(&elf_files, dirs, &wanted),
                _ => non_elf::look_up(file, &wanted),
            }
        };
        // The parsers trust parts of their input, and one damaged file should not end the run.
        match catch_unwind(AssertUnwindSafe(answers)) {
            Ok(Ok(answers)) => {
                answers.into_iter().for_each(|(slot, answer)| lookup.offer(slot, answer))
            }
            Ok(Err(obstacle)) => lookup.note(obstacle),
            Err(_) => lookup.note(format!("{} is damaged", file.location)),
        }
    }
}

/// A Mach-O or PE image is mapped as one piece, so offsets into it are relative addresses.
fn relative_addresses(
    lookup: &Lookup,
    file: &File,
    elf_files: &[&File],
) -> Result<Vec<Wanted>, String> {
    match (lookup.library.has_file_offsets, elf_files, file.format) {
        (true, [_, ..], _) => elf::relative_addresses(elf_files, lookup.open()),
        (true, [], Format::Breakpad) => Err(format!(
            "{} needs the binary beside it, to place offsets in the file",
            file.location
        )),
        _ => Ok(lookup.open().collect()),
    }
}
