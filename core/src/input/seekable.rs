//! Input for formats that cannot be read from front to back.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use super::Input;
use crate::{Error, Result};

/// More than this is kept in a temporary file, and not in memory.
const MOST_IN_MEMORY: u64 = 4 << 20;

trait Bytes: Read + Seek + Send {}

impl<T: Read + Seek + Send> Bytes for T {}

/// An input's uncompressed bytes, which can be read in any order and again.
pub struct SeekableInput {
    bytes: Box<dyn Bytes>,
    size: u64,
}

impl Input {
    /// A pipe or a compressed file is first copied to a temporary file.
    pub fn seekable(mut self) -> Result<SeekableInput> {
        let mut bytes: Box<dyn Bytes> = match self.plain_file {
            Some(file) => Box::new(file),
            None => {
                let mut start = Vec::new();
                match (&mut self.bytes).take(MOST_IN_MEMORY).read_to_end(&mut start)? as u64 {
                    MOST_IN_MEMORY => Box::new(spool(Cursor::new(start).chain(self.bytes))?),
                    _ => Box::new(Cursor::new(start)),
                }
            }
        };
        let size = bytes.seek(SeekFrom::End(0))?;
        bytes.rewind()?;
        Ok(SeekableInput { bytes, size })
    }
}

fn in_folder(error: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::new(format!(
        "cannot make a temporary file in {}: {error}; TMPDIR names the folder for it",
        folder.display()
    ))
}

/// A file that has no name, and so is gone however the program ends.
pub(crate) fn unnamed_file() -> Result<File> {
    tempfile::tempfile().map_err(in_folder)
}

/// Copies a stream to such a file.
pub(crate) fn spool(stream: impl Read) -> Result<File> {
    let mut file = unnamed_file()?;
    match io::copy(&mut io::BufReader::with_capacity(1 << 20, stream), &mut file) {
        Err(error) if error.kind() == io::ErrorKind::StorageFull => Err(in_folder(error)),
        outcome => Ok(outcome.map(|_| file)?),
    }
}

impl SeekableInput {
    /// In bytes.
    pub fn size(&self) -> u64 {
        self.size
    }
}

impl Read for SeekableInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}

impl Seek for SeekableInput {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(position)
    }
}
