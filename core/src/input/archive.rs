//! Zip archives. Nothing is extracted: a member is inflated as it is read.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder};

use crate::wording::excerpt;
use crate::{Error, Result};

pub(super) fn starts_like_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")
}

pub(super) struct Archive {
    path: PathBuf,
    modified: Option<SystemTime>,
    zip: ZipArchive<FileReader>,
    /// Its regular files.
    pub members: BTreeMap<PathBuf, Member>,
}

pub(super) struct Member {
    /// As stated. Reading fails if there is more.
    pub size: u64,
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
}

impl Archive {
    /// Tells it by its content. A pipe is none, and is not opened.
    pub(super) fn is_at(path: &Path) -> bool {
        let mut magic = [0; 4];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && starts_like_zip(&magic)
    }

    pub(super) fn open(path: &Path) -> Result<Arc<Self>> {
        // Or else the directory would be read again for each member.
        static LAST: Mutex<Option<Arc<Archive>>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let modified = path.metadata()?.modified().ok();
        match last.as_ref().filter(|last| last.path == path && last.modified == modified) {
            Some(archive) => Ok(archive.clone()),
            None => Ok(last.insert(Arc::new(Self::read(path, modified)?)).clone()),
        }
    }

    fn read(path: &Path, modified: Option<SystemTime>) -> Result<Self> {
        let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
        let zip = ZipArchive::from_file(File::open(path)?, &mut buffer).map_err(damaged)?;
        let (mut members, mut entries, mut seen) = (BTreeMap::new(), zip.entries(&mut buffer), 0);
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            seen += 1;
            // Windows PowerShell writes backslashes.
            let name = String::from_utf8_lossy(entry.file_path().as_bytes()).replace('\\', "/");
            if name.ends_with('/') || entry.mode().is_symlink() {
                continue;
            }
            let refusal = |cause| Error::new(format!("the name {} {cause}", excerpt(&name)));
            let member = Member {
                size: entry.uncompressed_size_hint(),
                place: entry.wayfinder(),
                method: entry.compression_method(),
                is_encrypted: entry.flags().is_encrypted(),
            };
            let inner = inner_path(&name).ok_or_else(|| refusal("leads out of the archive"))?;
            if members.insert(inner, member).is_some() {
                return Err(refusal("is in the archive twice"));
            }
        }
        if seen < zip.entries_hint() {
            return Err(damaged("its directory lacks entries").into());
        }
        Ok(Self { path: path.into(), modified, zip, members })
    }

    /// The members below a folder, at any depth, by their paths from there.
    pub(super) fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let from = self.members.range(folder.to_owned()..);
        let paths = from.map_while(move |(path, _)| path.strip_prefix(folder).ok());
        paths.filter(|path| !path.as_os_str().is_empty())
    }

    pub(super) fn content(&self, member: &Member) -> Result<Box<dyn Read + Send>> {
        if member.is_encrypted {
            return Err(Error::new("is encrypted; unpack the archive first"));
        }
        let entry = self.zip.get_entry(member.place).map_err(damaged)?;
        let (start, end) = entry.compressed_data_range();
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(start))?;
        let packed = file.take(end - start);
        let plain: Box<dyn Read + Send> = match member.method {
            CompressionMethod::STORE => Box::new(packed),
            CompressionMethod::DEFLATE => Box::new(flate2::read::DeflateDecoder::new(packed)),
            other => {
                return Err(Error::new(format!(
                    "is compressed by method {other}, not by deflate; unpack the archive first"
                )));
            }
        };
        Ok(Box::new(Explained(entry.verifying_reader(plain))))
    }
}

/// None for a name that is absolute or has `..`, since paths are made of it.
fn inner_path(name: &str) -> Option<PathBuf> {
    let parts = Path::new(name).components().filter(|part| *part != Component::CurDir);
    let inner: Option<PathBuf> =
        parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect();
    inner.filter(|path| !path.as_os_str().is_empty())
}

fn damaged(cause: impl Display) -> io::Error {
    io::Error::other(format!("the zip archive is damaged or cut short ({cause})"))
}

struct Explained<R>(R);

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(damaged)
    }
}
