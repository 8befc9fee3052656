//! Files and folders, on disk or in a zip archive, where their paths are like `runs.zip/a.json`.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::Archive;
use super::{Compression, too_large};
use crate::Result;

/// The archive that a path names or leads into.
pub(crate) fn archive_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|path| path.exists()).filter(|path| Archive::is_at(path))
}

/// That archive, and the rest of the path.
fn locate(path: &Path) -> Result<Option<(Arc<Archive>, &Path)>> {
    let parts = archive_of(path).and_then(|zip| Some((zip, path.strip_prefix(zip).ok()?)));
    parts.map(|(zip, inner)| Ok((Archive::open(zip)?, inner))).transpose()
}

/// Whether this is a regular file, which `Input::open` reads.
pub fn is_file(path: &Path) -> bool {
    path.is_file() || matches!(locate(path), Ok(Some((zip, at))) if zip.members.contains_key(at))
}

/// An archive itself is a file.
pub fn is_folder(path: &Path) -> bool {
    match path.metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(_) => matches!(locate(path), Ok(Some((zip, at))) if zip.below(at).next().is_some()),
    }
}

/// The content and size of a file in an archive; none for any other path.
pub(super) fn open_member(path: &Path) -> Result<Option<(Box<dyn Read + Send>, u64)>> {
    let Some((zip, inner)) = (if path.exists() { None } else { locate(path)? }) else {
        return Ok(None);
    };
    let member = zip.members.get(inner);
    let member = member.ok_or_else(|| io::Error::other("the archive has no such file"))?;
    Ok(Some((zip.content(member)?, member.size)))
}

/// What a folder or an archive holds, sorted.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let names: BTreeSet<_> = match locate(folder)? {
        Some((zip, inner)) => {
            zip.below(inner).filter_map(|path| Some(path.iter().next()?.to_owned())).collect()
        }
        None => folder.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<Result<_>>()?,
    };
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

/// An archive that was made of one folder stands for that folder.
pub(crate) fn unwrapped(folder: &Path) -> Result<PathBuf> {
    let Some((zip, inner)) = locate(folder)? else { return Ok(folder.into()) };
    // macOS adds these.
    let is_litter = |path: &Path| path.starts_with("__MACOSX") || path.ends_with(".DS_Store");
    let mut parents = zip.below(inner).filter(|path| !is_litter(path)).filter_map(Path::parent);
    let mut common = Vec::from_iter(parents.next().into_iter().flatten());
    for parent in parents {
        common.truncate(common.iter().zip(parent).take_while(|(a, b)| *a == b).count());
    }
    Ok(folder.iter().chain(common).collect())
}

/// An archive is one input, so its files share the limit. Or else a small one could hold any
/// number of files that each just fit.
pub(crate) fn check_archive_size(folder: &Path, limit: u64) -> Result<()> {
    let Some((zip, inner)) = locate(folder)? else { return Ok(()) };
    let mut left = limit;
    for member in zip.below(inner).map(|path| &zip.members[&inner.join(path)]) {
        let (mut size, mut magic) = (member.size, Vec::new());
        // A damaged file is reported when it is read.
        if size <= left
            && let Ok(mut content) = zip.content(member)
            && (&mut content).take(Compression::MAGIC_BYTES).read_to_end(&mut magic).is_ok()
            && let Some(compression) = Compression::of(&magic)
        {
            let most = left.saturating_add(1);
            let mut plain = compression.decode(io::Cursor::new(magic).chain(content)).take(most);
            let _ = io::copy(&mut plain, &mut io::sink());
            size = size.max(most - plain.limit());
        }
        left = left.checked_sub(size).ok_or_else(|| too_large(limit))?;
    }
    Ok(())
}
