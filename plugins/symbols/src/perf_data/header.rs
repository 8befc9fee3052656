//! What a recording says of itself: in a file's header and trailer, or in the first records of a pipe.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use linux_perf_data::Feature;
use linux_perf_data::linux_perf_event_reader::constants::{
    PERF_RECORD_MISC_BUILD_ID_SIZE, PERF_RECORD_MISC_CPUMODE_MASK, PERF_RECORD_MISC_KERNEL,
    PERF_RECORD_MISC_USER,
};
use profpipe_core::plugin::SeekableInput;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::events::Events;
use super::fields::Fields;
use super::records::{Record, kind};
use crate::binaries::{KERNEL_NAME, hex};

pub(super) const MAGIC: [&[u8]; 2] = [b"PERFILE2", b"2ELIFREP"];
const PIPE_HEADER_BYTES: u64 = 16;
const FILE_HEADER_BYTES: u64 = 104;

#[derive(Default)]
pub(super) struct Header {
    pub is_big_endian: bool,
    pub events: Events,
    /// Where the records are.
    pub data: Range<u64>,
    /// Whether the trailer is missing, because perf was killed or the file was cut short.
    pub is_unfinished: bool,
    /// Whether the samples are in further files beside this one.
    pub has_more_files: bool,
    /// By path, in hexadecimal.
    pub build_ids: FxHashMap<String, String>,
    pub kernel_release: Option<String>,
}

/// The parts of a file do not overlap, so together they cannot be longer than it.
struct Parts<'a> {
    file: &'a mut SeekableInput,
    is_big_endian: bool,
    bytes_left: u64,
}

impl Parts<'_> {
    /// Reads the part whose offset and size come next in `place`.
    fn read(&mut self, place: &mut Fields, what: &str) -> Result<Vec<u8>> {
        let (offset, size) = place.u64().zip(place.u64()).ok_or_else(cut_short)?;
        self.read_at(offset, size, what)
    }

    fn read_at(&mut self, offset: u64, size: u64, what: &str) -> Result<Vec<u8>> {
        if size > self.bytes_left || offset > self.file.size() - size {
            let cause = format!("{size} bytes of {what} do not fit in the file");
            return Err(Error::new(cause).at(format!("byte {offset}")));
        }
        self.bytes_left -= size;
        let mut bytes = vec![0; size as usize];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn fields<'a>(&self, bytes: &'a [u8]) -> Fields<'a> {
        Fields::new(bytes, self.is_big_endian)
    }
}

fn cut_short() -> Error {
    Error::new("the file is cut short: it ends within its header")
}

impl Header {
    pub(super) fn read(file: &mut SeekableInput) -> Result<Self> {
        let mut start = Vec::new();
        file.take(FILE_HEADER_BYTES).read_to_end(&mut start)?;
        let magic = MAGIC.iter().position(|magic| start.starts_with(magic));
        let magic =
            magic.ok_or_else(|| Error::new("byte 0: expected `PERFILE2`, as in perf.data"))?;
        let (mut fields, size) = (Fields::new(&start[8..], magic == 1), file.size());
        let mut header = Self { is_big_endian: fields.is_big_endian, ..Self::default() };
        if fields.u64().ok_or_else(cut_short)? == PIPE_HEADER_BYTES {
            header.data = PIPE_HEADER_BYTES..size;
            return Ok(header);
        }
        let mut parts = Parts { file, is_big_endian: header.is_big_endian, bytes_left: size };
        header.read_events(&mut fields, &mut parts)?;
        let (start, length) = fields.u64().zip(fields.u64()).ok_or_else(cut_short)?;
        let bits: Vec<u64> = fields.skip(2).collect();
        let features: Vec<Feature> = (0..64 * bits.len() as u32)
            .filter(|bit| bits[*bit as usize / 64] >> (bit % 64) & 1 == 1)
            .map(Feature)
            .collect();
        header.has_more_files = features.contains(&Feature::DIR_FORMAT);
        let end = start.checked_add(length).filter(|&end| length > 0 && end <= size);
        header.data = start.min(size)..end.unwrap_or(size);
        // What is in the trailer makes a recording easier to read, but the samples do without it.
        let trailer = end.map(|end| header.read_trailer(end, &features, &mut parts));
        header.is_unfinished = !matches!(trailer, Some(Ok(())));
        Ok(header)
    }

    fn read_events(&mut self, header: &mut Fields, parts: &mut Parts) -> Result<()> {
        const PLACE_BYTES: u64 = 16;
        let entry_size = header.u64().ok_or_else(cut_short)?;
        let table = parts.read(header, "events")?;
        let mut entries = parts.fields(&table);
        while let Some(attributes) = entries.bytes(entry_size.saturating_sub(PLACE_BYTES))
            && !entries.rest.is_empty()
        {
            let ids = parts.read(&mut entries, "event ids")?;
            self.events.add(attributes, parts.fields(&ids))?;
        }
        Ok(())
    }

    fn read_trailer(&mut self, start: u64, features: &[Feature], parts: &mut Parts) -> Result<()> {
        let table = parts.read_at(start, 16 * features.len() as u64, "features")?;
        let mut places = parts.fields(&table);
        for &feature in features {
            let bytes = parts.read(&mut places, "a feature")?;
            self.read_feature(feature, parts.fields(&bytes)).ok_or_else(cut_short)?;
        }
        Ok(())
    }

    fn read_feature(&mut self, feature: Feature, mut fields: Fields) -> Option<()> {
        match feature {
            Feature::OSRELEASE => self.kernel_release = fields.counted_text(),
            Feature::BUILD_ID => {
                while !fields.rest.is_empty() {
                    let (_kind, misc, size) = (fields.u32()?, fields.u16()?, fields.u16()?);
                    self.read_build_id(misc, fields.bytes(size.checked_sub(8)?.into())?)?;
                }
            }
            Feature::EVENT_DESC => {
                let (count, attributes_size) = (fields.u32()?, fields.u32()?);
                for position in 0..count as usize {
                    fields.bytes(attributes_size.into())?;
                    let (id_count, name) = (fields.u32()?, fields.counted_text()?);
                    let first_id = fields.words(id_count.into())?.next();
                    self.events.rename(first_id, Some(position), &name);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn read_build_id(&mut self, misc: u16, mut fields: Fields) -> Option<()> {
        let (_pid, id) = (fields.i32()?, fields.bytes(24)?.rest);
        // Older versions pad an id with zeros, and do not say how long it is.
        let length = match misc & PERF_RECORD_MISC_BUILD_ID_SIZE {
            0 => [8, 16].into_iter().find(|&length| id[length..20].iter().all(|&byte| byte == 0)),
            _ => Some(usize::from(id[20])),
        };
        // A guest's files may have the paths of the host's.
        let mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
        if mode <= PERF_RECORD_MISC_USER {
            let id = hex(&id[..length.unwrap_or(20).min(20)]);
            let path = fields.text();
            // Where perf found a vmlinux, it names that and not the kernel's mapping.
            let is_kernel =
                mode == PERF_RECORD_MISC_KERNEL && !path.contains(".ko") && !path.starts_with('[');
            self.build_ids.insert(if is_kernel { KERNEL_NAME.into() } else { path.into() }, id);
        }
        Some(())
    }

    /// Takes in what a pipe says in place of a header and a trailer. None if it is malformed.
    pub(super) fn read_record(&mut self, record: Record) -> Option<()> {
        const UPDATE_OF_NAME: u64 = 2;
        let mut fields = record.fields;
        match record.kind {
            kind::ATTRIBUTES => {
                let mut head = fields;
                let attributes = fields.bytes(head.u32().and(head.u32())?.into())?;
                self.events.add(attributes, fields).ok()?;
            }
            kind::FEATURE => self.read_feature(Feature(fields.u64()?.try_into().ok()?), fields)?,
            kind::BUILD_ID => self.read_build_id(record.misc, fields)?,
            kind::EVENT_UPDATE if fields.u64()? == UPDATE_OF_NAME => {
                self.events.rename(fields.u64(), None, &fields.text());
            }
            _ => {}
        }
        Some(())
    }
}
