//! A file or stream that can be looked at before it is read.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{is_file, open_member};
use super::seekable::spool;
use super::{Compression, Input, Observer, Probe, RecordingFolder, Repairs, Text, UnreadFolder};
use crate::{Error, Result};

/// How much of an input is kept in memory for detection, before and after decompression.
const HEAD_BYTES: usize = 256 << 10;

enum Rest {
    Nothing,
    File(File),
    Stream(Box<dyn Read + Send>),
}

pub(crate) struct Source {
    path: Option<PathBuf>,
    head: Vec<u8>,
    rest: Rest,
    size: Option<u64>,
    limit: u64,
}

impl Source {
    /// Opens a file, or standard input. `limit` bounds its size after decompression.
    pub(crate) fn open(path: Option<&Path>, limit: u64) -> Result<Self> {
        let source = match path {
            None => Self::new(Rest::Stream(Box::new(io::stdin())), None, limit),
            Some(path) if path.is_file() => Self::of_file(File::open(path)?, limit),
            Some(path) if path.is_dir() => Err(folder_error(path)),
            Some(path) => match open_member(path)? {
                Some((content, size)) => Self::new(Rest::Stream(content), Some(size), limit),
                None => Self::of_file(File::open(path)?, limit),
            },
        };
        Ok(Self { path: path.map(Path::to_owned), ..source? })
    }

    /// Takes a file that is open at its start.
    pub(crate) fn of_file(file: File, limit: u64) -> Result<Self> {
        match file.metadata()? {
            info if info.is_file() => Self::new(Rest::File(file), Some(info.len()), limit),
            _ => Self::new(Rest::Stream(Box::new(file)), None, limit),
        }
    }

    fn new(mut rest: Rest, size: Option<u64>, limit: u64) -> Result<Self> {
        if size.is_some_and(|size| size > limit) {
            return Err(too_large(limit).into());
        }
        // With room to find the end, a small file takes two reads and not ten.
        let mut head =
            Vec::with_capacity(size.map_or(0, |size| size.min(HEAD_BYTES as u64) + 1) as usize);
        match &mut rest {
            Rest::File(file) => file.take(HEAD_BYTES as u64).read_to_end(&mut head)?,
            Rest::Stream(stream) => stream.take(HEAD_BYTES as u64).read_to_end(&mut head)?,
            Rest::Nothing => 0,
        };
        if head.len() < HEAD_BYTES {
            rest = Rest::Nothing;
        }
        let mut source = Self { path: None, head, rest, size, limit };
        source.inflate_if_small();
        Ok(source)
    }

    /// Saves inflating it once for detection and again for reading.
    fn inflate_if_small(&mut self) {
        if matches!(self.rest, Rest::Nothing) && self.is_compressed() {
            let mut plain = Vec::with_capacity(HEAD_BYTES.min(8 * self.head.len()));
            let inflating = self.decompress(Cursor::new(self.head.clone()));
            let length = inflating.take(HEAD_BYTES as u64).read_to_end(&mut plain);
            if length.is_ok_and(|length| length < HEAD_BYTES) && Compression::of(&plain).is_none() {
                (self.size, self.head) = (Some(plain.len() as u64), plain);
            }
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// How many bytes there are to read, if it is known.
    pub(crate) fn size(&self) -> Option<u64> {
        self.size
    }

    /// What the start of the input shows.
    pub(crate) fn probe(&self) -> Probe {
        let mut prefix = Vec::with_capacity(self.head.len() + 1);
        let head = self.decompress(Cursor::new(self.head.clone()));
        let outcome = head.take(HEAD_BYTES as u64).read_to_end(&mut prefix);
        let is_whole = matches!(self.rest, Rest::Nothing) && prefix.len() < HEAD_BYTES;
        // The head of a longer compressed stream is always cut short, which is no fault.
        let damage = outcome.err().filter(|e| is_whole || e.kind() != ErrorKind::UnexpectedEof);
        Probe::new(prefix, is_whole, damage.map(Error::from))
    }

    /// All the text, without using the input up: a stream is first copied to a temporary file.
    pub(crate) fn preview(&mut self) -> Result<Text> {
        if let Rest::Stream(stream) = &mut self.rest {
            let whole = Cursor::new(&self.head).chain(stream);
            self.rest =
                Rest::File(spool(Limited { inner: whole, left: self.limit, limit: self.limit })?);
        }
        let rest = match &self.rest {
            Rest::File(file) => Rest::File(file.try_clone()?),
            _ => Rest::Nothing,
        };
        Ok(Text::decode(self.decompress(self.raw(rest)?), Repairs::default()))
    }

    pub(crate) fn into_input(
        mut self,
        repairs: Repairs,
        observer: Arc<dyn Observer>,
    ) -> Result<Input> {
        let rest = std::mem::replace(&mut self.rest, Rest::Nothing);
        let is_large = !matches!(rest, Rest::Nothing);
        let plain_file = match &rest {
            Rest::File(file) if !self.is_compressed() => Some(file.try_clone()?),
            _ => None,
        };
        let bytes = self.decompress(Observed { inner: self.raw(rest)?, observer });
        Ok(Input { path: self.path, bytes, plain_file, is_large, repairs })
    }

    fn raw(&self, rest: Rest) -> Result<Box<dyn Read + Send>> {
        let head = Cursor::new(self.head.clone());
        Ok(match rest {
            Rest::Nothing => Box::new(head),
            Rest::Stream(stream) => Box::new(head.chain(stream)),
            Rest::File(mut file) => {
                file.seek(SeekFrom::Start(self.head.len() as u64))?;
                Box::new(head.chain(file))
            }
        })
    }

    fn is_compressed(&self) -> bool {
        Compression::of(&self.head).is_some()
    }

    fn decompress(&self, raw: impl Read + Send + 'static) -> Box<dyn Read + Send> {
        let (left, limit) = (self.limit, self.limit);
        match Compression::of(&self.head) {
            Some(compression) => Box::new(Limited { inner: compression.decode(raw), left, limit }),
            None => Box::new(Limited { inner: raw, left, limit }),
        }
    }
}

struct Limited<R> {
    inner: R,
    left: u64,
    limit: u64,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.left = self.left.checked_sub(length as u64).ok_or_else(|| too_large(self.limit))?;
        Ok(length)
    }
}

/// The main file of a folder that is one recording.
pub(crate) fn recording_in(folder: &Path) -> Option<PathBuf> {
    inventory::iter::<RecordingFolder>.into_iter().find_map(|format| {
        let path = Some(folder.join(format.main_file)).filter(|path| is_file(path))?;
        let probe = Source::open(Some(&path), u64::MAX).ok()?.probe();
        (format.sniff)(&probe).then_some(path)
    })
}

/// The refusal of a folder that is one recording, in a format that is not read.
pub(crate) fn unread_folder(path: &Path) -> Option<Error> {
    let known = inventory::iter::<UnreadFolder>.into_iter().filter(|folder| (folder.sniff)(path));
    let format = known.map(|folder| &folder.format).min_by_key(|format| format.name);
    format.map(|format| format.refusal())
}

fn folder_error(path: &Path) -> Error {
    unread_folder(path).unwrap_or_else(|| Error::new("is a folder, not a file"))
}

/// The error for an input that outgrows the run's limit.
pub fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!(
        "holds more than the limit of {limit} bytes, uncompressed; raise it with --max-input-size"
    ))
}

struct Observed<R> {
    inner: R,
    observer: Arc<dyn Observer>,
}

impl<R: Read> Read for Observed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&length| self.observer.bytes_read(length as u64))
    }
}
