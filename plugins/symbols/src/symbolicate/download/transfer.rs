//! Brings the body of a reply into a file: whole, unpacked, and no larger than allowed.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ureq::Body;
use ureq::http::response::Parts;

use super::cache::{Cache, PartialFile};
use crate::symbolicate::http::{self, BaseUrl, Failure};

/// Where a CAB header says its file entries are, and where an entry says its file begins.
const FIRST_ENTRY: u64 = 16;
const START_IN_ENTRY: u64 = 4;

pub struct Transfer<'a> {
    pub cache: &'a Cache,
    pub most_bytes: u64,
    /// Told of so many more bytes.
    pub on_bytes: &'a (dyn Fn(u64) + Sync),
}

impl Transfer<'_> {
    pub fn receive(&self, head: &Parts, body: Body, url: &BaseUrl) -> Result<PartialFile, Failure> {
        let length = body.content_length();
        if length.is_some_and(|length| length > self.most_bytes) {
            return Err(too_large());
        }
        let broken = |error| Failure::of_body(error, url);
        let (body, is_gzipped) = http::inflated(body.into_reader()).map_err(broken)?;
        // Where only the connection's end ends the body, half a Breakpad file would pass for a whole.
        if !(length.is_some() || is_gzipped || head.headers.contains_key("transfer-encoding")) {
            return Err(Failure::permanent("sent a file without its length, so it may be cut"));
        }
        let file = self.save(body, broken, self.on_bytes)?;
        let is_cabinet = u32_at(file.as_file(), 0) == Some(u32::from_le_bytes(*b"MSCF"));
        if is_cabinet { self.unpack(file.as_file()) } else { Ok(file) }
    }

    /// A store's CAB archive holds one file.
    fn unpack(&self, mut archive: &File) -> Result<PartialFile, Failure> {
        let damaged = || Failure::permanent("sent a damaged CAB archive");
        let unpack = || {
            // The crate panics on a file that begins beyond the data. The first begins at 0.
            let entries = u64::from(u32_at(archive, FIRST_ENTRY).ok_or_else(damaged)?);
            if u32_at(archive, entries + START_IN_ENTRY) != Some(0) {
                return Err(damaged());
            }
            let cabinet = archive.rewind().and_then(|()| cab::Cabinet::new(archive));
            let mut cabinet = cabinet.map_err(|_| damaged())?;
            let entry = cabinet.folder_entries().flat_map(|folder| folder.file_entries()).next();
            let entry = entry.ok_or_else(damaged)?;
            let (name, size) = (entry.name().to_owned(), entry.uncompressed_size());
            let content = cabinet.read_file(&name).map_err(|_| damaged())?;
            let mut file = self.save(content, |_| damaged(), &|_| ())?;
            let is_whole = file.stream_position().is_ok_and(|end| end == u64::from(size));
            is_whole.then_some(file).ok_or_else(damaged)
        };
        // Its decompressors trust parts of their input too.
        catch_unwind(AssertUnwindSafe(unpack)).unwrap_or_else(|_| Err(damaged()))
    }

    fn save(
        &self,
        mut content: impl Read,
        broken: impl Fn(io::Error) -> Failure,
        on_bytes: &dyn Fn(u64),
    ) -> Result<PartialFile, Failure> {
        let mut file = self.cache.begin().map_err(|error| self.not_kept(error))?;
        let (mut buffer, mut size) = (vec![0; 1 << 16], 0);
        loop {
            let length = content.read(&mut buffer).map_err(&broken)?;
            size += length as u64;
            if length == 0 {
                return Ok(file);
            } else if size > self.most_bytes {
                return Err(too_large());
            }
            file.write_all(&buffer[..length]).map_err(|error| self.not_kept(error))?;
            on_bytes(length as u64);
        }
    }

    pub fn not_kept(&self, error: io::Error) -> Failure {
        let folder = self.cache.folder.display();
        Failure::permanent(format!("has a file that cannot be kept in {folder}: {error}"))
    }
}

fn u32_at(mut file: &File, offset: u64) -> Option<u32> {
    let mut bytes = [0; 4];
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
    Some(u32::from_le_bytes(bytes))
}

fn too_large() -> Failure {
    Failure::permanent("has a file that is larger than --max-input-size allows")
}
