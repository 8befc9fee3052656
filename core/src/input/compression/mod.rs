//! The kinds of compression that an input may have. Each is told by its first bytes.

mod gzip;
mod zstd;

use std::io::{self, BufReader, ErrorKind, Read};

use lzma_rust2::XzReader;

use self::gzip::Gunzipped;
pub use self::zstd::ZstdStream;

/// As much as zstd's own tool allows by default, and twice what `xz -9` needs.
const MOST_XZ_MEMORY_KIB: u32 = 130 << 10;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
    Xz,
}

impl Compression {
    /// Enough to tell any of them.
    pub(super) const MAGIC_BYTES: u64 = 6;

    pub(super) fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a frame to be skipped, with which `pzstd` starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    /// The one that an ending, without its dot, stands for.
    pub(crate) fn by_ending(ending: &str) -> Option<Self> {
        let endings = [("gz", Self::Gzip), ("zst", Self::Zstd), ("xz", Self::Xz)];
        let found = endings.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(ending));
        found.map(|(_, compression)| compression)
    }

    pub(super) fn decode(self, packed: impl Read + Send + 'static) -> impl Read + Send {
        let packed = BufReader::with_capacity(BUFFER_BYTES, packed);
        let (name, plain): (_, Box<dyn Read + Send>) = match self {
            Self::Gzip => ("gzip", Box::new(Gunzipped::new(packed))),
            Self::Zstd => ("zstd", Box::new(ZstdStream::new(packed))),
            Self::Xz => ("xz", Box::new(XzReader::new_mem_limit(packed, true, MOST_XZ_MEMORY_KIB))),
        };
        Explained { name, plain }
    }
}

/// A file's name without a last `.gz`, `.zst` or `.xz`.
pub fn without_compression(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((plain, ending)) if Compression::by_ending(ending).is_some() => plain,
        _ => name,
    }
}

struct Explained {
    name: &'static str,
    plain: Box<dyn Read + Send>,
}

impl Read for Explained {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.plain.read(buffer).map_err(|error| {
            let fault = match error.kind() {
                ErrorKind::UnexpectedEof => "is cut short".to_owned(),
                ErrorKind::InvalidInput | ErrorKind::InvalidData => format!("is damaged ({error})"),
                ErrorKind::OutOfMemory => "needs a window of more than 128 MiB".to_owned(),
                _ => return error,
            };
            io::Error::new(error.kind(), format!("the {} data {fault}", self.name))
        })
    }
}
