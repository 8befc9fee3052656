//! Downloaded files, and which server lately lacked what. Several runs may use it at once.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use profpipe_core::cleanup::{Leftover, Tracked};
use profpipe_core::{Error, Result, user_folders};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::layout::Wanted;
use crate::binaries::hex;
use crate::symbolicate::http::BaseUrl;

const SERVERS: &str = "servers";
const MISSES: &str = "misses";
const PARTIAL: &str = "partial";

/// As long as debuginfod's own client remembers one.
const LIFE_OF_MISS: Duration = Duration::from_secs(600);
/// No download takes this long, so its run was killed.
const LIFE_OF_PARTIAL: Duration = Duration::from_secs(24 * 3600);

pub type PartialFile = Tracked<NamedTempFile>;

pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    /// Clears out what has expired. Folders are made only when there is something to keep.
    pub fn open() -> Result<Self> {
        let folder = user_folders::cache().ok_or_else(|| {
            Error::new("there is no folder for downloads; set XDG_CACHE_HOME to an absolute path")
        })?;
        let folder = folder.join("symbols");
        for (name, life) in [(MISSES, LIFE_OF_MISS), (PARTIAL, LIFE_OF_PARTIAL)] {
            let entries = folder.join(name).read_dir().into_iter().flatten().flatten();
            for path in entries.map(|entry| entry.path()) {
                if age(&path).is_some_and(|age| age >= life) {
                    let _ = fs::remove_file(path);
                }
            }
        }
        Ok(Self { folder })
    }

    /// A file's id is only its own claim, so what one server sent never answers for another.
    pub fn path(&self, server: &BaseUrl, wanted: &Wanted) -> PathBuf {
        self.folder.join(SERVERS).join(name_for(&server.secret_url(""))).join(&wanted.cache_path)
    }

    /// A file that vanishes unless it is given to `keep`.
    pub fn begin(&self) -> io::Result<PartialFile> {
        let folder = self.folder.join(PARTIAL);
        fs::create_dir_all(&folder)?;
        Tracked::new(|| NamedTempFile::new_in(folder), |it| Leftover::File(it.path().into()))
    }

    pub fn keep(
        &self,
        file: PartialFile,
        server: &BaseUrl,
        wanted: &Wanted,
    ) -> io::Result<PathBuf> {
        let path = self.path(server, wanted);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        file.as_file().sync_all()?;
        file.finish(|file| file.persist(&path))?;
        Ok(path)
    }

    pub fn is_miss(&self, url: &str) -> bool {
        age(&self.miss(url)).is_some_and(|age| age < LIFE_OF_MISS)
    }

    /// If this fails, the server is only asked again.
    pub fn note_miss(&self, url: &str) {
        let _ = fs::create_dir_all(self.folder.join(MISSES));
        let _ = fs::write(self.miss(url), "");
    }

    fn miss(&self, url: &str) -> PathBuf {
        self.folder.join(MISSES).join(name_for(url))
    }
}

/// A hash, since the URL may hold a token.
fn name_for(url: &str) -> String {
    hex(&Sha256::digest(url)[..16])
}

fn age(path: &Path) -> Option<Duration> {
    // A file server's clock may be ahead of ours.
    let elapsed = path.metadata().ok()?.modified().ok()?.elapsed();
    Some(elapsed.unwrap_or_else(|ahead| ahead.duration()))
}
