//! The container: a list of objects, whose blocks hold events, their kinds and their stacks.

use std::io::Read;

use indexmap::IndexSet;
use profpipe_core::{Error, Result};
use prost::bytes::Buf;
use prost::encoding::decode_varint;
use rustc_hash::FxHashMap;

const SERIALIZER: &[u8] = b"\x14\0\0\0!FastSerialization.1";
const END_OF_FILE: u8 = 1;

pub(super) struct Event<'a> {
    pub provider: &'a str,
    pub id: u32,
    pub version: u32,
    pub thread: u64,
    /// In milliseconds.
    pub time: f64,
    /// A position in [`Trace::stacks`].
    pub stack: Option<usize>,
    pub payload: &'a [u8],
    pub pointer_size: usize,
}

#[derive(Default)]
pub(super) struct Trace {
    pub pid: u32,
    /// In milliseconds since 1970.
    pub date: Option<f64>,
    /// Addresses, innermost first.
    pub stacks: IndexSet<Box<[u64]>>,
    pub lost: u64,
    pub is_whole: bool,
    first_tick: u64,
    ticks_per_ms: f64,
    pointer_size: usize,
    /// The provider, the id and the version.
    kinds: FxHashMap<u64, (String, u32, u32)>,
    stack_ids: FxHashMap<u64, usize>,
    /// By the thread that wrote them: the number of its last event.
    sequences: FxHashMap<u64, u32>,
}

struct Source<R> {
    bytes: R,
    offset: u64,
}

impl<R: Read> Source<R> {
    /// None at the end of the file.
    fn take(&mut self, length: u64) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        self.offset += (&mut self.bytes).take(length).read_to_end(&mut bytes)? as u64;
        Ok((bytes.len() as u64 == length).then_some(bytes))
    }

    /// An object's type and its content, unless the file ends before or within it.
    fn object(&mut self, is_whole: &mut bool) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
        let last_number = |bytes: Vec<u8>| u64::from((&bytes[bytes.len() - 4..]).get_u32_le());
        *is_whole = self.take(1)?.is_some_and(|tag| tag == [END_OF_FILE]);
        // Two tags, two versions and the length of the type's name.
        let Some(head) = self.take(14)?.filter(|_| !*is_whole) else { return Ok(None) };
        if head[..2] != [5, 1] {
            return Err(Error::new("no object starts here"));
        }
        let Some(mut name) = self.take(last_number(head) + 1)? else { return Ok(None) };
        name.pop();
        let size = if name == b"Trace" { Some(48) } else { self.take(4)?.map(last_number) };
        self.take(if name == b"Trace" { 0 } else { self.offset.wrapping_neg() % 4 })?;
        let content = size.map(|size| self.take(size + 1)).transpose()?.flatten();
        Ok(content.map(|mut content| {
            content.pop();
            (name, content)
        }))
    }
}

/// UTF-16, up to a zero.
pub(super) fn text(bytes: &mut &[u8]) -> Option<String> {
    let units = Vec::from_iter(
        bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).take_while(|&it| it != 0),
    );
    bytes.split_off(..units.len() * 2 + 2)?;
    Some(String::from_utf16_lossy(&units))
}

impl Trace {
    /// `visit` returns none for an event that ends before its fields do.
    pub(super) fn read(
        bytes: impl Read,
        mut visit: impl FnMut(Event) -> Option<()>,
    ) -> Result<Self> {
        let (mut source, mut trace) = (Source { bytes, offset: 0 }, Self::default());
        match source.take(32)?.as_ref().and_then(|head| head.strip_prefix(b"Nettrace")) {
            Some(SERIALIZER) => {}
            Some([0, 0, 0, 0, version, ..]) => {
                return Err(Error::new(format!(
                    "this is version {version} of nettrace, and only 4 and 5 are read; `dotnet-trace convert --format speedscope` converts it"
                )));
            }
            _ => return Err(Error::new("it does not start as a nettrace file does")),
        }
        loop {
            let start = source.offset;
            let at_start = |error: Error| error.at(format!("the object at byte {start}"));
            let Some((name, content)) = source.object(&mut trace.is_whole).map_err(at_start)?
            else {
                return Ok(trace);
            };
            let outcome = match &name[..] {
                b"Trace" => trace.header(&content),
                _ if trace.pointer_size == 0 => None,
                b"MetadataBlock" => trace.rows(&content, true, &mut visit),
                b"EventBlock" => trace.rows(&content, false, &mut visit),
                b"StackBlock" => trace.stack_block(&content),
                b"SPBlock" => trace.sequence_point(&content),
                _ => Some(()),
            };
            outcome.ok_or_else(|| {
                at_start(Error::new(format!("this {} is malformed", name.escape_ascii())))
            })?;
        }
    }

    fn header(&mut self, mut bytes: &[u8]) -> Option<()> {
        let [year, month, _, day, hour, minute, second, ms] = [(); 8].map(|()| bytes.get_i16_le());
        let date = jiff::civil::DateTime::new(
            year,
            month as i8,
            day as i8,
            hour as i8,
            minute as i8,
            second as i8,
            0,
        );
        let date = date.and_then(|date| jiff::tz::Offset::UTC.to_timestamp(date)).ok();
        self.date = date.map(|date| (date.as_millisecond() + i64::from(ms)) as f64);
        (self.first_tick, self.ticks_per_ms) =
            (bytes.get_u64_le(), bytes.get_u64_le() as f64 / 1e3);
        (self.pointer_size, self.pid) = (bytes.get_u32_le() as usize, bytes.get_u32_le());
        (matches!(self.pointer_size, 4 | 8) && self.ticks_per_ms > 0.0).then_some(())
    }

    /// A row starts with a bit for each field that differs from the row before.
    fn rows(
        &mut self,
        mut bytes: &[u8],
        are_kinds: bool,
        visit: &mut impl FnMut(Event) -> Option<()>,
    ) -> Option<()> {
        const IS_COMPRESSED: u16 = 1;
        let mut head = bytes;
        let (head_size, flags) = (head.try_get_u16_le().ok()?, head.try_get_u16_le().ok()?);
        bytes.split_off(..head_size.into()).filter(|_| flags & IS_COMPRESSED != 0)?;
        let [mut kind, mut writer, mut thread, mut stack, mut ticks, mut size] = [0_u64; 6];
        let mut sequence = 0_u32;
        while let Ok(changed) = bytes.try_get_u8() {
            let mut field = |bit: u8, last: u64| {
                if changed & bit == bit { decode_varint(&mut bytes).ok() } else { Some(last) }
            };
            kind = field(1, kind)?;
            sequence = sequence
                .wrapping_add(field(2, 0)? as u32)
                .wrapping_add(u32::from(changed & 2 != 0 || kind != 0));
            (writer, _, thread, stack) =
                (field(2, writer)?, field(2, 0)?, field(4, thread)?, field(8, stack)?);
            ticks = ticks.wrapping_add(field(0, 0)?);
            // Two ids of activities.
            bytes.split_off(..16 * (changed & 48).count_ones() as usize)?;
            size = if changed & 128 != 0 { decode_varint(&mut bytes).ok()? } else { size };
            let payload = bytes.split_off(..size as usize)?;
            if are_kinds {
                self.kind(payload)?;
                continue;
            }
            self.count_to(writer, sequence.wrapping_sub(1));
            self.sequences.insert(writer, sequence);
            let (provider, id, version) = self.kinds.get(&kind)?;
            let time = ticks.wrapping_sub(self.first_tick).cast_signed() as f64 / self.ticks_per_ms;
            let (stack, pointer_size) = (self.stack_ids.get(&stack).copied(), self.pointer_size);
            visit(Event {
                provider,
                id: *id,
                version: *version,
                thread,
                time,
                stack,
                payload,
                pointer_size,
            })?;
        }
        Some(())
    }

    /// A gap in a thread's numbers is events that found no room.
    fn count_to(&mut self, writer: u64, sequence: u32) {
        let last = self.sequences.insert(writer, sequence).unwrap_or(0);
        self.lost += u64::from(sequence.saturating_sub(last));
    }

    fn kind(&mut self, mut bytes: &[u8]) -> Option<()> {
        let (number, provider, id) =
            (bytes.try_get_u32_le().ok()?, text(&mut bytes)?, bytes.try_get_u32_le().ok()?);
        let (_name, _keywords) = (text(&mut bytes)?, bytes.try_get_u64_le().ok()?);
        self.kinds.insert(number.into(), (provider, id, bytes.try_get_u32_le().ok()?));
        Some(())
    }

    fn stack_block(&mut self, mut bytes: &[u8]) -> Option<()> {
        let (first, count) =
            (u64::from(bytes.try_get_u32_le().ok()?), u64::from(bytes.try_get_u32_le().ok()?));
        for id in first..first + count {
            let size = bytes.try_get_u32_le().ok()? as usize;
            let addresses = bytes
                .split_off(..size)?
                .chunks_exact(self.pointer_size)
                .map(|mut it| it.get_uint_le(it.len()));
            self.stack_ids.insert(id, self.stacks.insert_full(addresses.collect()).0);
        }
        Some(())
    }

    fn sequence_point(&mut self, mut bytes: &[u8]) -> Option<()> {
        self.stack_ids.clear();
        let (_time, threads) = (bytes.try_get_u64_le().ok()?, bytes.try_get_u32_le().ok()?);
        for _ in 0..threads {
            self.count_to(bytes.try_get_u64_le().ok()?, bytes.try_get_u32_le().ok()?);
        }
        Some(())
    }
}
