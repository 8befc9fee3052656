//! Files that are written under a temporary name, and take their own only when all are complete.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::cleanup::{Leftover, Tracked, uninterrupted};

/// It vanishes unless it is given to [`replace_all`].
pub(crate) struct Replacement {
    file: Tracked<NamedTempFile>,
    target: PathBuf,
}

impl Replacement {
    pub(super) fn begin(target: PathBuf) -> io::Result<Self> {
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        // Opened as any new file is, since a temporary one would be private to its owner.
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let file =
            Tracked::new(|| make_beside(&target, create), |it| Leftover::File(it.path().into()))?;
        if let Ok(existing) = fs::metadata(&target) {
            inherit(file.as_file(), &existing)?;
        }
        Ok(Self { file, target })
    }

    pub(super) fn file(&mut self) -> &mut File {
        self.file.as_file_mut()
    }
}

fn make_beside<T>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    let folder = target.parent().unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".profpipe-").suffix(".tmp").make_in(folder, make)
}

#[cfg(unix)]
fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    const SET_USER_ID: u32 = 0o4000;
    const SET_GROUP_ID: u32 = 0o2000;
    // Only root may give a file away, but anyone may choose among their own groups.
    let _ = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())));
    let (new, mut mode) = (file.metadata()?, old.mode());
    if new.uid() != old.uid() {
        mode &= !SET_USER_ID;
    }
    if new.gid() != old.gid() {
        // The new group may do only what everyone could.
        mode = mode & !(SET_GROUP_ID | 0o070) | (mode & 0o007) << 3;
    }
    file.set_permissions(PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    file.set_permissions(old.permissions())
}

/// Gives each file its name. If one fails, puts the others back, and gives that one's key.
pub(crate) fn replace_all<K>(files: Vec<(K, Replacement)>) -> Result<(), (K, io::Error)> {
    uninterrupted(|| {
        let mut replaced: Vec<(PathBuf, Option<TempPath>)> = Vec::new();
        let count = files.len();
        for (number, (key, Replacement { file, target })) in (1..).zip(files) {
            let existed = target.exists();
            let backup = (existed && number < count).then(|| backup_of(&target)).flatten();
            if let Err(failure) = file.finish(|file| file.persist(&target)) {
                for (target, backup) in replaced {
                    match backup {
                        Some(backup) => drop(backup.persist(target)),
                        None => drop(fs::remove_file(target)),
                    }
                }
                return Err((key, failure.error));
            }
            replaced.extend((backup.is_some() || !existed).then_some((target, backup)));
        }
        Ok(())
    })
}

/// None for a file that may be neither linked nor read.
fn backup_of(target: &Path) -> Option<TempPath> {
    let copy = |path: &Path| fs::copy(target, path).map(drop);
    let backup = make_beside(target, |path| fs::hard_link(target, path));
    backup.or_else(|_| make_beside(target, copy)).ok().map(NamedTempFile::into_temp_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_rename_puts_the_earlier_files_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("old"), "precious").unwrap();
        let files = ["old", "new", "blocked"].map(|it| (it, Replacement::begin(path(it)).unwrap()));
        fs::create_dir(path("blocked")).unwrap();
        assert_eq!(replace_all(files.into()).unwrap_err().0, "blocked");
        assert_eq!(fs::read_to_string(path("old")).unwrap(), "precious");
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
