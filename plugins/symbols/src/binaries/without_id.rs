//! Finds the build of a mapped file whose id was not recorded, as far as that can be done.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use indexmap::IndexSet;
use profpipe_core::model::Lib;
use profpipe_core::plugin::{Context, is_within_reach};
use profpipe_core::wording::listed;

use super::identity::{self, Format};
use super::{Location, Search};

/// How a library's build is known.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// By the id in the recording; or else not at all, which symbolication will tell.
    Recorded,
    /// The file at the recorded path shows no sign of a change.
    Path,
    /// A file in a symbol folder has its name.
    Name,
    /// The file at the recorded path is another by now.
    Changed,
}

/// What a recording says of a file.
pub struct Mapping {
    pub inode: Option<u64>,
    /// It counts only without an inode.
    pub is_of_this_machine: bool,
    /// When the recording was written.
    pub recorded: Option<SystemTime>,
}

impl Mapping {
    fn is_of(&self, here: &Metadata) -> bool {
        // An overlay file system may number its layers in the upper bits.
        let is_same =
            |recorded: u64| inode(here).is_some_and(|inode| inode as u32 == recorded as u32);
        // A new file often gets the inode of the one that it replaces.
        let is_newer = here.modified().ok().zip(self.recorded).is_some_and(|(it, ours)| it > ours);
        self.inode.map_or(self.is_of_this_machine, is_same) && !is_newer
    }
}

/// Gives a library the id of the file at its path, or else of one of its name in the user's folders.
pub fn identify(lib: &mut Lib, mapping: &Mapping, search: &Search) -> Evidence {
    let path = Some(Path::new(&lib.path)).filter(|it| it.has_root() && is_within_reach(it));
    let here = path.and_then(|path| path.metadata().ok());
    if here.as_ref().is_some_and(|here| mapping.is_of(here)) {
        take_id(lib, &Location::File(lib.path.clone().into()), Evidence::Path)
    } else if let Some(path) = search.in_folders(&lib.name) {
        take_id(lib, &Location::File(path), Evidence::Name)
    } else if here.is_some() {
        Evidence::Changed
    } else {
        Evidence::Recorded
    }
}

/// Returns `evidence` if the file has an id.
pub fn take_id(lib: &mut Lib, location: &Location, evidence: Evidence) -> Evidence {
    let identity =
        identity::identify(location).ok().filter(|identity| identity.format == Format::Elf);
    let Some((id, build_id)) = identity.and_then(|it| Some((*it.ids.first()?, it.build_id))) else {
        return Evidence::Recorded;
    };
    (lib.breakpad_id, lib.code_id) = (id.breakpad().to_string(), build_id);
    evidence
}

/// `builds` are by name. Where a missing id `is_usual`, a file that looks unchanged is worth no warning.
pub fn tell_of_doubts(builds: &[(&str, Evidence)], advice: &str, is_usual: bool, cx: &mut Context) {
    let named = |wanted: Evidence| {
        let names: IndexSet<&str> =
            builds.iter().filter(|it| it.1 == wanted).map(|it| it.0).collect();
        (!names.is_empty()).then(|| format!("there is no build id for {}", listed(names)))
    };
    if let Some(files) = named(Evidence::Changed) {
        cx.warn(format!(
            "{files}, and what is at the recorded path is a newer or another file, so it is \
             not used; name a folder with the recorded binaries with --symbol-dir"
        ));
    }
    if let Some(files) = named(Evidence::Name) {
        cx.warn(format!(
            "{files}; files of those names under --symbol-dir are used, and another build \
             would give wrong names{advice}"
        ));
    }
    if let Some(files) = named(Evidence::Path) {
        let message = format!(
            "{files}; the files at the recorded paths look unchanged and are used, but a \
             rebuild cannot always be noticed{advice}"
        );
        if is_usual { cx.note(message) } else { cx.warn(message) }
    }
}

#[cfg(unix)]
fn inode(file: &Metadata) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::ino(file))
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> Option<u64> {
    None
}
