//! Gives samply-symbols its access to files: one that was found, and the files to which that refers.

use std::path::{Path, PathBuf};
use std::pin::Pin;

use samply_symbols::{
    CandidatePathInfo, FileAndPathHelper, FileAndPathHelperResult, FileLocation, LibraryInfo,
    OptionallySendFuture,
};

use crate::binaries::contents::{Contents, Location};

pub struct Files {
    pub location: Location,
    /// Set where the location is a dyld shared cache: the library's path within it.
    pub image: Option<String>,
}

/// From macOS 26, a part of the cache may have a further ending, as in `.02.dylddata`.
fn subcache(cache: &Path, suffix: &str) -> PathBuf {
    let plain = cache.with_added_extension(suffix.trim_start_matches('.'));
    let entries =
        cache.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let is_part = |path: &PathBuf| {
        path.with_extension("") == plain
            && path.extension().is_some_and(|ending| ending.to_string_lossy().starts_with("dyld"))
    };
    entries
        .map(|entry| entry.path())
        .filter(|_| !plain.exists())
        .filter(is_part)
        .min()
        .unwrap_or(plain)
}

impl FileLocation for Location {
    fn location_for_dyld_subcache(&self, suffix: &str) -> Option<Self> {
        Some(Self::File(subcache(self.path()?, suffix)))
    }

    fn location_for_external_object_file(&self, object_file: &str) -> Option<Self> {
        // Object files carry no id to check, so a namesake elsewhere will not do.
        Some(Self::File(object_file.into()))
    }

    fn location_for_pdb_from_binary(&self, pdb_path: &str) -> Option<Self> {
        self.recorded_or_beside(Path::new(pdb_path))
    }

    fn location_for_source_file(&self, _: &str) -> Option<Self> {
        None
    }

    fn location_for_breakpad_symindex(&self) -> Option<Self> {
        None
    }

    fn location_for_dwo(&self, _: &str, _: &str) -> Option<Self> {
        None
    }

    fn location_for_dwp(&self) -> Option<Self> {
        None
    }
}

impl FileAndPathHelper for Files {
    type F = Contents;
    type FL = Location;

    fn get_candidate_paths_for_debug_file(
        &self,
        _: &LibraryInfo,
    ) -> FileAndPathHelperResult<Vec<CandidatePathInfo<Location>>> {
        let (location, image) = (self.location.clone(), self.image.clone());
        Ok(vec![match image {
            Some(dylib_path) => {
                CandidatePathInfo::InDyldCache { dyld_cache_path: location, dylib_path }
            }
            None => CandidatePathInfo::SingleFile(location),
        }])
    }

    fn get_candidate_paths_for_binary(
        &self,
        _: &LibraryInfo,
    ) -> FileAndPathHelperResult<Vec<CandidatePathInfo<Location>>> {
        Ok(Vec::new())
    }

    fn get_dyld_shared_cache_paths(
        &self,
        _: Option<&str>,
    ) -> FileAndPathHelperResult<Vec<Location>> {
        Ok(Vec::new())
    }

    fn load_file(
        &self,
        location: Location,
    ) -> Pin<Box<dyn OptionallySendFuture<Output = FileAndPathHelperResult<Contents>> + '_>> {
        Box::pin(std::future::ready(location.contents().map_err(Into::into)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_the_dyld_cache_is_found_with_a_further_ending() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["cache.01", "cache.02.dylddata", "cache.02.map", "cache.03.atlas"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let found =
            [".01", ".02", ".03"].map(|suffix| subcache(&folder.path().join("cache"), suffix));
        assert_eq!(
            found,
            ["cache.01", "cache.02.dylddata", "cache.03"].map(|name| folder.path().join(name))
        );
    }
}
