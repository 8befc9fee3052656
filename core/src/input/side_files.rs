//! The files that a run reads beside its inputs, such as binaries, sources and its pipeline file.
//! No output may replace one.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

/// Not in a run's context, since they are opened on any thread and before there is a run.
static OPENED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

static IS_ISOLATED: AtomicBool = AtomicBool::new(false);

/// From now on, results do not depend on this machine: see [`is_isolated`].
pub fn isolate() {
    IS_ISOLATED.store(true, Relaxed);
}

/// Whether this is a snapshot test. It must give the same result anywhere, so a plugin then goes
/// neither by the times of files nor by what this machine has installed or is running.
pub fn is_isolated() -> bool {
    IS_ISOLATED.load(Relaxed)
}

/// Whether a plugin may look at a path that the user did not name, such as a recorded one.
pub fn is_within_reach(path: &Path) -> bool {
    !is_isolated() || !path.has_root()
}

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
