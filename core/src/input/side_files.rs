//! The files that a run reads beside its inputs, such as binaries, sources and its pipeline file.
//! No output may replace one.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Not in a run's context, since they are opened on any thread and before there is a run.
static OPENED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Opens a file that is read beside the inputs, and keeps every output from replacing it.
pub fn open_side_file(path: &Path) -> io::Result<File> {
    remember(path);
    File::open(path)
}

/// The same, for a file that is read whole.
pub fn read_side_file(path: &Path) -> io::Result<Vec<u8>> {
    remember(path);
    std::fs::read(path)
}

pub(super) fn remember(path: &Path) {
    OPENED.lock().unwrap_or_else(PoisonError::into_inner).extend(path.canonicalize());
}

pub(crate) fn was_opened(path: &Path) -> bool {
    let opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    path.canonicalize().is_ok_and(|path| opened.contains(&path))
}
