//! Gives samply-symbols its access to files: one candidate, and the files to which that refers.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::{fmt, io};

use samply_symbols::{
    CandidatePathInfo, ElfBuildId, FileAndPathHelper, FileAndPathHelperResult, FileLocation,
    LibraryInfo, OptionallySendFuture,
};

use super::candidates::{self, Candidate, SYSTEM_DEBUG_DIR};
use super::contents::Contents;
use crate::transforms::symbolicate::with_suffix;

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    /// The library that Linux maps into every process. It is in no file.
    Vdso,
}

pub struct Files {
    pub candidate: Candidate,
    pub dirs: Vec<PathBuf>,
}

impl Location {
    fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Vdso => None,
        }
    }

    /// The folder of the file, once links are followed.
    fn folder(&self) -> Option<PathBuf> {
        Some(self.path()?.canonicalize().ok()?.parent()?.to_owned())
    }

    /// The path as recorded if a file is there; otherwise that file name in this file's folder,
    /// where it is if the two were moved together.
    fn recorded_or_beside(&self, recorded: &Path) -> Option<Self> {
        let folder = self.folder()?;
        let path = folder.join(recorded);
        let name = recorded.to_str()?.rsplit(['/', '\\']).next()?;
        Some(Self::File(if path.is_file() { path } else { folder.join(name) }))
    }

    fn read(&self) -> io::Result<Contents> {
        match self {
            Self::File(path) => Contents::of_file(path),
            Self::Vdso => Contents::of_vdso(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Vdso => formatter.write_str("the running kernel's vDSO"),
        }
    }
}

impl FileLocation for Location {
    fn location_for_dyld_subcache(&self, suffix: &str) -> Option<Self> {
        Some(Self::File(with_suffix(self.path()?, suffix)))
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

    fn location_for_dwo(&self, compilation_dir: &str, path: &str) -> Option<Self> {
        self.recorded_or_beside(&Path::new(compilation_dir).join(path))
    }

    fn location_for_dwp(&self) -> Option<Self> {
        Some(Self::File(with_suffix(self.path()?, ".dwp")))
    }
}

impl FileAndPathHelper for Files {
    type F = Contents;
    type FL = Location;

    fn get_candidate_paths_for_debug_file(
        &self,
        _: &LibraryInfo,
    ) -> FileAndPathHelperResult<Vec<CandidatePathInfo<Location>>> {
        let Candidate { location, image } = self.candidate.clone();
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

    /// The caller checks each against the link's checksum.
    fn get_candidate_paths_for_gnu_debug_link_dest(
        &self,
        binary: &Location,
        name: &str,
    ) -> FileAndPathHelperResult<Vec<Location>> {
        let mut folders = self.dirs.clone();
        if let Some(folder) = binary.folder() {
            let mirror =
                Path::new(SYSTEM_DEBUG_DIR).join(folder.strip_prefix("/").unwrap_or(&folder));
            folders.extend([folder.join(".debug"), folder, mirror]);
        }
        Ok(folders.into_iter().map(|folder| Location::File(folder.join(name))).collect())
    }

    /// The file in which `dwz` keeps what several debug files share. The caller checks its build id.
    fn get_candidate_paths_for_supplementary_debug_file(
        &self,
        debug_file: &Location,
        path: &str,
        build_id: &ElfBuildId,
    ) -> FileAndPathHelperResult<Vec<Location>> {
        let by_id = candidates::by_build_id(&build_id.to_string(), &self.dirs)
            .into_iter()
            .map(Location::File);
        Ok(debug_file.recorded_or_beside(Path::new(path)).into_iter().chain(by_id).collect())
    }

    fn load_file(
        &self,
        location: Location,
    ) -> Pin<Box<dyn OptionallySendFuture<Output = FileAndPathHelperResult<Contents>> + '_>> {
        Box::pin(std::future::ready(location.read().map_err(Into::into)))
    }
}
