//! Splits a file's data into records.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

use profpipe_core::plugin::SeekableInput;
use profpipe_core::{Error, Result};

use super::fields::Fields;
use super::zstd::Decompressed;

/// The kinds of record, as perf numbers them.
pub(super) mod kind {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const FORK: u32 = 7;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const LOST_SAMPLES: u32 = 13;
    pub const SWITCH: u32 = 14;
    pub const SWITCH_CPU_WIDE: u32 = 15;
    pub const KERNEL_SYMBOL: u32 = 17;
    pub const DEFERRED_CHAIN: u32 = 22;
    /// This and all later ones are perf's own, and not the kernel's.
    pub const ATTRIBUTES: u32 = 64;
    pub const TRACING_DATA: u32 = 66;
    pub const BUILD_ID: u32 = 67;
    pub const HARDWARE_TRACE: u32 = 71;
    pub const EVENT_UPDATE: u32 = 78;
    pub const FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED_2: u32 = 83;
}

const HEAD_BYTES: u16 = 8;
/// Small, since most of a sample with a copy of the stack is stepped over, or read around it.
const BUFFER_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub kind: u32,
    pub misc: u16,
    pub fields: Fields<'a>,
}

/// A file that holds records.
pub(super) struct DataFile {
    pub bytes: SeekableInput,
    pub range: Range<u64>,
    /// For messages, unless it is the input itself.
    pub name: Option<String>,
    pub is_big_endian: bool,
    pub max_bytes: u64,
}

impl DataFile {
    /// Calls `visit` with each record whose kind is wanted, and its position among all of them.
    /// Compressed records come after the others. Returns whether the last record is whole.
    pub(super) fn for_each(
        &mut self,
        is_wanted: impl Fn(u32) -> bool,
        position: &mut u64,
        mut visit: impl FnMut(Record, u64) -> Result<()>,
    ) -> Result<bool> {
        let (is_big_endian, max_bytes) = (self.is_big_endian, self.max_bytes);
        let mut read = || {
            let mut outer = self.records()?;
            let has_compressed = outer.for_each(&is_wanted, position, &mut visit)?;
            if !has_compressed {
                return Ok(!outer.is_cut_short);
            }
            let pieces = Pieces { records: self.records()?, piece: Vec::new(), unread: 0..0 };
            let plain = BufReader::new(Decompressed::new(pieces, max_bytes));
            let mut inner = Records::new(plain, 0..u64::MAX, is_big_endian);
            (inner.for_each(&is_wanted, position, &mut visit))
                .map_err(|error| error.at("in the compressed records"))?;
            Ok(!(inner.is_cut_short || inner.source.get_ref().source().records.is_cut_short))
        };
        read().map_err(|error: Error| self.name.iter().fold(error, Error::at))
    }

    fn records(&mut self) -> Result<Records<BufReader<&mut SeekableInput>>> {
        self.bytes.seek(SeekFrom::Start(self.range.start))?;
        let source = BufReader::with_capacity(BUFFER_BYTES, &mut self.bytes);
        Ok(Records::new(source, self.range.clone(), self.is_big_endian))
    }
}

trait Source: BufRead {
    fn step_over(&mut self, length: u64) -> io::Result<()>;
}

impl Source for BufReader<&mut SeekableInput> {
    fn step_over(&mut self, length: u64) -> io::Result<()> {
        self.seek_relative(length.try_into().map_err(io::Error::other)?)
    }
}

impl<R: BufRead> Source for BufReader<Decompressed<R>> {
    fn step_over(&mut self, length: u64) -> io::Result<()> {
        let is_whole = io::copy(&mut self.take(length), &mut io::sink())? == length;
        is_whole.then_some(()).ok_or(ErrorKind::UnexpectedEof.into())
    }
}

struct Records<S> {
    source: S,
    unread: Range<u64>,
    is_big_endian: bool,
    is_cut_short: bool,
}

impl<S: Source> Records<S> {
    fn new(source: S, unread: Range<u64>, is_big_endian: bool) -> Self {
        Self { source, unread, is_big_endian, is_cut_short: false }
    }

    /// Returns whether any record is compressed.
    fn for_each(
        &mut self,
        is_wanted: impl Fn(u32) -> bool,
        position: &mut u64,
        mut visit: impl FnMut(Record, u64) -> Result<()>,
    ) -> Result<bool> {
        let (mut body, mut has_compressed) = (vec![0; u16::MAX.into()], false);
        loop {
            let start = self.unread.start;
            let at_start = |error: Error| error.at(format!("the record at byte {start}"));
            let record = self.next(&is_wanted, &mut body).map_err(|e| at_start(e.into()))?;
            let Some(record) = record else { return Ok(has_compressed) };
            has_compressed |= is_compressed(record.kind);
            *position += 1;
            if is_wanted(record.kind) {
                visit(record, *position).map_err(at_start)?;
            }
        }
    }

    /// The fields of a record that is not wanted are left unread.
    fn next<'a>(
        &mut self,
        is_wanted: impl Fn(u32) -> bool,
        body: &'a mut [u8],
    ) -> io::Result<Option<Record<'a>>> {
        if self.is_cut_short || self.unread.is_empty() || self.source.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let record = self.read(is_wanted, body);
        self.is_cut_short = record.as_ref().is_err_and(|e| e.kind() == ErrorKind::UnexpectedEof);
        if self.is_cut_short { Ok(None) } else { record.map(Some) }
    }

    fn read<'a>(
        &mut self,
        is_wanted: impl Fn(u32) -> bool,
        body: &'a mut [u8],
    ) -> io::Result<Record<'a>> {
        let mut head = [0; HEAD_BYTES as usize];
        self.claim(HEAD_BYTES.into())?.read_exact(&mut head)?;
        let mut head = Fields::new(&head, self.is_big_endian);
        let (kind, misc) = head.u32().zip(head.u16()).unwrap_or_default();
        let length = head.u16().and_then(|size| size.checked_sub(HEAD_BYTES));
        let length =
            length.ok_or_else(|| io::Error::other("its size is less than its header's"))?;
        let mut fields = Fields::new(&[], self.is_big_endian);
        if is_wanted(kind) || [kind::TRACING_DATA, kind::HARDWARE_TRACE].contains(&kind) {
            self.claim(length.into())?.read_exact(&mut body[..length.into()])?;
            fields.rest = &body[..length.into()];
        } else {
            self.claim(length.into())?.step_over(length.into())?;
        }
        // These two are followed by data that their size leaves out.
        let payload = match kind {
            kind::TRACING_DATA => fields.u32().map(u64::from),
            kind::HARDWARE_TRACE => fields.u64(),
            _ => None,
        };
        payload.map_or(Ok(()), |length| self.claim(length)?.step_over(length))?;
        Ok(Record { kind, misc, fields })
    }

    fn claim(&mut self, length: u64) -> io::Result<&mut S> {
        if length > self.unread.end - self.unread.start {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        self.unread.start += length;
        Ok(&mut self.source)
    }
}

fn is_compressed(kind: u32) -> bool {
    [kind::COMPRESSED, kind::COMPRESSED_2].contains(&kind)
}

/// The compressed records of a file, which are pieces of one stream.
struct Pieces<S> {
    records: Records<S>,
    piece: Vec<u8>,
    unread: Range<usize>,
}

impl<S: Source> BufRead for Pieces<S> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.piece.resize(u16::MAX.into(), 0);
        while self.unread.is_empty()
            && let Some(mut record) = self.records.next(is_compressed, &mut self.piece)?
        {
            self.unread = match record.kind {
                kind::COMPRESSED => 0..record.fields.rest.len(),
                // Padding follows this one.
                kind::COMPRESSED_2 => {
                    let piece = record.fields.u64().and_then(|length| record.fields.bytes(length));
                    let too_long = || io::Error::other("a piece is longer than its record");
                    8..8 + piece.ok_or_else(too_long)?.rest.len()
                }
                _ => 0..0,
            };
        }
        Ok(&self.piece[self.unread.clone()])
    }

    fn consume(&mut self, length: usize) {
        self.unread.start += length;
    }
}

impl<S: Source> Read for Pieces<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&length| self.consume(length))
    }
}
