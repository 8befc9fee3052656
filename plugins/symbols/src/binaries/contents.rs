//! The bytes of a binary, read as they are needed: most of a large one is never looked at.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use profpipe_core::plugin::open_side_file;
use samply_symbols::{
    FileAndPathHelperResult, FileByteSource, FileContents, FileContentsWithChunkedCaching,
    FileContentsWrapper,
};

use super::usual_paths::file_name;

/// The cache itself gives up on a symbol of more than 4 KiB, which templates often exceed.
const LONGEST_STRING: u64 = 1 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Location {
    File(PathBuf),
    /// The library that Linux maps into every process. It is in no file.
    Vdso,
}

/// What `object` parses.
pub type Bytes = FileContentsWrapper<Contents>;

impl Location {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Vdso => None,
        }
    }

    /// The folder of the file, once links are followed.
    pub fn folder(&self) -> Option<PathBuf> {
        Some(self.path()?.canonicalize().ok()?.parent()?.to_owned())
    }

    /// The path as recorded if a file is there; otherwise that file name in this file's folder,
    /// where it is if the two were moved together.
    pub fn recorded_or_beside(&self, recorded: &Path) -> Option<Self> {
        let folder = self.folder()?;
        let path = folder.join(recorded);
        let name = file_name(recorded.to_str()?);
        Some(Self::File(if path.is_file() { path } else { folder.join(name) }))
    }

    pub fn contents(&self) -> io::Result<Contents> {
        match self {
            Self::File(path) => Contents::of_file(path),
            Self::Vdso => Contents::of_vdso(),
        }
    }

    pub fn open(&self) -> Result<Bytes, String> {
        self.contents().map(Bytes::new).map_err(|cause| format!("cannot open {self}: {cause}"))
    }

    pub fn unreadable(&self, cause: impl fmt::Display) -> String {
        format!("cannot read {self}: {cause}")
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

pub struct Contents(FileContentsWithChunkedCaching<Window>);

/// A file from some offset on.
struct Window {
    file: Mutex<File>,
    start: u64,
}

impl Contents {
    fn of_file(path: &Path) -> io::Result<Self> {
        // A profile can name any path. Opening a FIFO would block, and a device may never end.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        Ok(Self::new(open_side_file(path)?, 0..metadata.len()))
    }

    /// This process's vDSO, which is the recorded one if the kernel is the same.
    fn of_vdso() -> io::Result<Self> {
        let maps = fs::read_to_string("/proc/self/maps")?;
        let range = maps.lines().find(|line| line.ends_with("[vdso]")).and_then(|line| {
            let mut bounds = line.split(['-', ' ']).map(|hex| u64::from_str_radix(hex, 16).ok());
            Some(bounds.next()??..bounds.next()??)
        });
        let range = range.ok_or_else(|| io::Error::other("this kernel maps none"))?;
        Ok(Self::new(File::open("/proc/self/mem")?, range))
    }

    fn new(file: File, range: Range<u64>) -> Self {
        let window = Window { file: Mutex::new(file), start: range.start };
        Self(FileContentsWithChunkedCaching::new(range.end - range.start, window))
    }
}

impl FileByteSource for Window {
    fn read_bytes_into(
        &self,
        buffer: &mut Vec<u8>,
        offset: u64,
        size: usize,
    ) -> FileAndPathHelperResult<()> {
        let mut file = self.file.lock().map_err(|_| "an earlier read failed")?;
        file.seek(SeekFrom::Start(self.start.saturating_add(offset)))?;
        if file.by_ref().take(size as u64).read_to_end(buffer)? < size {
            return Err("the file is cut short".into());
        }
        Ok(())
    }
}

impl FileContents for Contents {
    fn len(&self) -> u64 {
        self.0.len()
    }

    fn read_bytes_at(&self, offset: u64, size: u64) -> FileAndPathHelperResult<&[u8]> {
        self.0.read_bytes_at(offset, size)
    }

    fn read_bytes_at_until(
        &self,
        range: Range<u64>,
        delimiter: u8,
    ) -> FileAndPathHelperResult<&[u8]> {
        let available = range.end.saturating_sub(range.start).min(LONGEST_STRING);
        let mut size = 256;
        loop {
            let bytes = self.read_bytes_at(range.start, size.min(available))?;
            match memchr::memchr(delimiter, bytes) {
                Some(end) => return Ok(&bytes[..end]),
                None if size >= available => return Err("a string has no end".into()),
                None => size *= 4,
            }
        }
    }

    fn read_bytes_into(
        &self,
        buffer: &mut Vec<u8>,
        offset: u64,
        size: usize,
    ) -> FileAndPathHelperResult<()> {
        self.0.read_bytes_into(buffer, offset, size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_strings_are_read_whole_and_reads_end_with_the_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, format!("a\0{}\0tail", "b".repeat(70_000))).unwrap();
        let contents = Contents::of_file(file.path()).unwrap();
        let string_at =
            |start| contents.read_bytes_at_until(start..contents.len(), 0).ok().map(<[u8]>::len);
        assert_eq!([0, 2, 70_003].map(string_at), [Some(1), Some(70_000), None]);
        assert!(contents.read_bytes_into(&mut Vec::new(), 1, usize::MAX).is_err());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_vdso_is_an_elf_image() {
        assert_eq!(Contents::of_vdso().unwrap().read_bytes_at(0, 4).unwrap(), b"\x7fELF");
    }
}
