//! From a path to decoded text or bytes. Compression, encodings and limits are handled here once,
//! so that no importer knows of them.

mod archive;
mod compression;
pub(crate) mod files;
mod lines;
mod observer;
mod probe;
mod seekable;
pub(crate) mod side_files;
mod source;
mod unread;

use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) use compression::Compression;
pub use compression::{ZstdStream, without_compression};
pub use lines::Lines;
pub use observer::Observer;
pub use probe::Probe;
pub use seekable::SeekableInput;
pub(crate) use seekable::{spool, unnamed_file};
pub use source::too_large;
pub(crate) use source::{Source, recording_in, unread_folder};
pub use unread::{RecordingFolder, UnreadEndings, UnreadFolder, UnreadFormat, UnreadReport};

use crate::json::{JsonReader, SLABS_MAGIC};
use crate::text::{LONGEST_ITEM, Repairs, Text, prefetch};

/// One input of a pipeline, decompressed and ready to be read once, as a stream.
pub struct Input {
    path: Option<PathBuf>,
    bytes: Box<dyn Read + Send>,
    /// Where the bytes are those of a regular file, that file.
    plain_file: Option<std::fs::File>,
    /// Whether decompressing and decoding are worth a thread of their own.
    is_large: bool,
    repairs: Repairs,
}

impl Input {
    /// An input that holds these uncompressed bytes, for testing an importer.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = Box::new(std::io::Cursor::new(bytes.into()));
        Self { path: None, bytes, plain_file: None, is_large: false, repairs: Repairs::default() }
    }

    /// A further file of a recording, which may hold so many bytes after decompression.
    pub fn open(path: &Path, max_bytes: u64) -> crate::Result<Self> {
        side_files::remember(path);
        Source::open(Some(path), max_bytes)?.into_input(Repairs::default(), std::sync::Arc::new(()))
    }

    /// Where it comes from; none for standard input.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Its bytes, for a binary format.
    pub fn bytes(self) -> impl Read + Send {
        self.bytes
    }

    /// Its lines, decoded from UTF-8 or UTF-16.
    pub fn lines(self) -> Lines {
        Lines::new(self.text())
    }

    /// The content as JSON, which is read piece by piece.
    pub fn json(self) -> JsonReader {
        JsonReader::new(self.text())
    }

    /// Up to so many of its first bytes, which stay unread.
    pub fn peek(&mut self, length: u64) -> crate::Result<Vec<u8>> {
        let (mut start, mut rest) =
            (Vec::new(), std::mem::replace(&mut self.bytes, Box::new(std::io::empty())));
        (&mut rest).take(length).read_to_end(&mut start)?;
        self.bytes = Box::new(std::io::Cursor::new(start.clone()).chain(rest));
        Ok(start)
    }

    /// A reader of JSON that may come in a JsonSlabs container.
    pub fn json_or_slabs(mut self) -> crate::Result<JsonReader> {
        let has_slabs = self.peek(SLABS_MAGIC.len() as u64)? == SLABS_MAGIC;
        match (has_slabs, self.is_large) {
            (true, true) => JsonReader::of_slabs(prefetch::bytes(self.bytes), self.repairs),
            (true, false) => JsonReader::of_slabs(self.bytes, self.repairs),
            (false, _) => Ok(self.json()),
        }
    }

    /// Its text as one JSON value. An error names the line, the column and the path to the value.
    ///
    /// ```
    /// # use profpipe_core::plugin::Input;
    /// assert_eq!(Input::from_bytes("[1, 2]").parse_json(), Ok(vec![1, 2]));
    /// assert!(Input::from_bytes("[1, 2] 3").parse_json::<Vec<u8>>().is_err());
    /// ```
    pub fn parse_json<T: serde::de::DeserializeOwned>(self) -> crate::Result<T> {
        let mut reader = self.json();
        let value = reader.parse()?;
        reader.finish()?;
        Ok(value)
    }

    pub(crate) fn text(self) -> Text {
        let text = Text::decode(self.bytes, self.repairs);
        if self.is_large { text.prefetched() } else { text }
    }
}
