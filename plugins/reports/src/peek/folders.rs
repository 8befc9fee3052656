//! Which file in the user's source folders stands for which file of a profile.

use std::path::{Path, PathBuf};

use profpipe_core::analysis::{normalized, path_in};
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_PARTS: usize = 32;

pub(super) struct Folders<'a> {
    folders: &'a [PathBuf],
    /// By a file in the folders: the recorded paths that end like it.
    claims: FxHashMap<PathBuf, Vec<Claim>>,
    /// By root: how many of the profile's files under it are in the folders.
    files_under: FxHashMap<String, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct Claim {
    /// The start of the recorded path, for which the folder stands.
    root: String,
    /// How many parts of the path follow it.
    parts: usize,
}

impl<'a> Folders<'a> {
    pub(super) fn new(folders: &'a [PathBuf], files: &FxHashSet<&str>) -> Self {
        let mut this =
            Self { folders, claims: Default::default(), files_under: Default::default() };
        let found = FxHashSet::from_iter(files.iter().filter_map(|file| this.longest_end(file)));
        // A path that is in a folder as a whole is another spelling, and no rival.
        for (path, claim) in found.into_iter().filter(|(_, claim)| !claim.root.is_empty()) {
            *this.files_under.entry(claim.root.clone()).or_default() += 1;
            this.claims.entry(path).or_default().push(claim);
        }
        this
    }

    /// A library's `src/lib.rs` is not the project's, so only the best claim to a file gets it.
    pub(super) fn find(&self, file: &str) -> Option<PathBuf> {
        let (path, own) = self.longest_end(file)?;
        let rank = |claim: &Claim| (claim.parts, self.files_under.get(&claim.root));
        let mut rivals = self.claims.get(&path).into_iter().flatten().filter(|it| **it != own);
        let is_best = own.root.is_empty() || rivals.all(|rival| rank(rival) < rank(&own));
        is_best.then_some(path)
    }

    /// `real` has no links in it.
    pub(super) fn contain(&self, real: &Path) -> bool {
        let mut folders = self.folders.iter().filter_map(|folder| folder.canonicalize().ok());
        folders.any(|folder| real.starts_with(folder))
    }

    fn longest_end(&self, file: &str) -> Option<(PathBuf, Claim)> {
        let path = normalized(path_in(file));
        // Neither `..` nor a drive may lead out of a folder.
        let is_name = |part: &&str| !matches!(*part, "" | "..") && !part.contains(':');
        let parts: Vec<&str> = path.split(['/', '\\']).filter(is_name).collect();
        (parts.len().saturating_sub(MOST_PARTS)..parts.len()).find_map(|start| {
            let (root, end) = parts.split_at(start);
            let mut paths = self.folders.iter().map(|folder| folder.join(end.join("/")));
            let path = paths.find(|path| path.is_file())?;
            Some((path, Claim { root: root.join("/"), parts: end.len() }))
        })
    }
}
