//! One chunk: its events, and the values that they refer to. A value is decoded when it is asked for.

use std::borrow::Cow;

use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Text};
use super::metadata::{Encoding, Field, Type, Types};

pub(super) const MAGIC: &[u8] = b"FLR\0";
pub(super) const HEADER_BYTES: u64 = 68;
const METADATA: u64 = 0;
const CONSTANTS: u64 = 1;

pub(super) struct Header {
    pub size: u64,
    metadata: u64,
    /// In nanoseconds, the first since 1970.
    pub start: u64,
    pub duration: u64,
    pub start_ticks: u64,
    pub ticks_per_second: u64,
}

impl Header {
    /// None for that of an unfinished chunk.
    pub(super) fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        if !bytes.starts_with(&MAGIC[..bytes.len().min(4)]) {
            return Err(Error::new("expected `FLR`, as in a JFR file"));
        }
        let words = bytes.get(8..).unwrap_or_default().as_chunks().0.iter();
        let words = Vec::from_iter(words.copied().map(u64::from_be_bytes));
        let [size, constants, metadata, start, duration, start_ticks, ticks_per_second] = words[..]
        else {
            return Ok(None);
        };
        if !matches!(bytes[4..6], [0, 1 | 2]) {
            return Err(Error::new(format!(
                "its version is {}, and not 1 or 2; record with JDK 11 or later, or with 8u272 or later",
                u16::from_be_bytes([bytes[4], bytes[5]])
            )));
        }
        let header = Self { size, metadata, start, duration, start_ticks, ticks_per_second };
        match (constants, metadata, ticks_per_second) {
            (0, ..) | (_, 0, _) => Ok(None),
            (.., 0) => Err(Error::new("its clock has no ticks a second")),
            _ => Ok(Some(header)),
        }
    }
}

pub(super) struct Chunk<'a> {
    pub header: Header,
    pub types: Types,
    bytes: &'a [u8],
    /// Where each constant is, by its type and key.
    constants: FxHashMap<(u64, u64), usize>,
    /// How many events there are of each type.
    counts: FxHashMap<u64, usize>,
}

fn damaged(what: &str, at: impl std::fmt::Display) -> Error {
    Error::new(format!("the {what} at its byte {at} is damaged"))
}

/// An event's type, and its fields.
#[inline]
fn event_at(bytes: &[u8], start: usize) -> Option<(u64, Cursor<'_>)> {
    let mut cursor = Cursor { bytes, at: start };
    cursor.bytes = bytes.get(..start.checked_add(cursor.number()?.try_into().ok()?)?)?;
    Some((cursor.number()?, cursor))
}

fn events(bytes: &[u8]) -> impl Iterator<Item = Result<(u64, Cursor<'_>)>> {
    let mut start = HEADER_BYTES as usize;
    std::iter::from_fn(move || {
        let event = (start < bytes.len())
            .then(|| event_at(bytes, start).ok_or_else(|| damaged("event", start)))?;
        start = event.as_ref().map_or(usize::MAX, |(_, fields)| fields.bytes.len());
        Some(event)
    })
}

impl<'a> Chunk<'a> {
    pub(super) fn read(header: Header, bytes: &'a [u8]) -> Result<Self> {
        let event = event_at(bytes, header.metadata as usize).filter(|event| event.0 == METADATA);
        let types = event.and_then(|(_, fields)| Types::read(fields));
        let types = types.ok_or_else(|| damaged("metadata", header.metadata))?;
        let (constants, counts) = Default::default();
        let mut chunk = Self { header, types, bytes, constants, counts };
        for event in events(bytes) {
            match event? {
                (METADATA, _) => {}
                (CONSTANTS, fields) => chunk
                    .index_constants(fields)
                    .ok_or_else(|| damaged("pool of constants", fields.at))?,
                (type_id, _) => *chunk.counts.entry(type_id).or_default() += 1,
            }
        }
        Ok(chunk)
    }

    /// The types that have events, with their numbers.
    pub(super) fn event_counts(&self) -> impl Iterator<Item = (&Type, usize)> {
        self.counts.iter().filter_map(|(id, &count)| Some((self.types.0.get(id)?, count)))
    }

    pub(super) fn in_ms(&self, ticks: i64) -> f64 {
        ticks as f64 * 1e3 / self.header.ticks_per_second as f64
    }

    fn index_constants(&mut self, mut event: Cursor) -> Option<()> {
        let _start_duration_link_and_flags =
            (event.number()?, event.number()?, event.number()?, event.take(1)?);
        for _ in 0..event.count()? {
            let type_id = event.number()?;
            for _ in 0..event.count()? {
                self.constants.insert((type_id, event.number()?), event.at);
                self.types.skip(self.types.0.get(&type_id)?, &mut event, 0)?;
            }
        }
        Some(())
    }

    /// The events of the types for which `wanted` gives something, with that. `visit` also gets a
    /// number for each field: its own if it is one, else where it is.
    pub(super) fn for_each<T>(
        &'a self,
        wanted: impl Fn(&Type) -> Option<T>,
        mut visit: impl FnMut(&T, Value<'a>, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let types = self.counts.keys().filter_map(|id| self.types.0.get_key_value(id));
        let types: FxHashMap<u64, _> =
            types.filter_map(|(&id, kind)| Some((id, (kind, wanted(kind)?)))).collect();
        let (mut numbers, mut last) = (Vec::new(), (METADATA, None));
        for event in events(self.bytes).take_while(|_| !types.is_empty()) {
            let (type_id, fields) = event?;
            // Events of one type come in long runs.
            if last.0 != type_id {
                last = (type_id, types.get(&type_id));
            }
            if let Some((kind, role)) = last.1 {
                self.types
                    .numbers(kind, fields, &mut numbers)
                    .ok_or_else(|| damaged("event", fields.at))?;
                visit(role, Value { chunk: self, kind, type_id, at: fields.at }, &numbers)?;
            }
        }
        Ok(())
    }
}

/// Its bytes have been checked. So none means that a field is absent or null.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    chunk: &'a Chunk<'a>,
    kind: &'a Type,
    pub type_id: u64,
    /// Within a chunk, this tells it from others.
    pub at: usize,
}

impl<'a> Value<'a> {
    fn cursor(self) -> Cursor<'a> {
        Cursor { bytes: self.chunk.bytes, at: self.at }
    }

    fn seek(self, name: &str) -> Option<(&'a Field, Cursor<'a>)> {
        let (position, mut cursor) =
            (self.kind.fields.iter().position(|it| it.name == name)?, self.cursor());
        let earlier = &self.kind.fields[..position];
        earlier.iter().try_for_each(|field| self.chunk.types.skip_field(field, &mut cursor, 0))?;
        Some((&self.kind.fields[position], cursor))
    }

    fn item(self, field: &Field, mut cursor: Cursor) -> Option<Self> {
        let (type_id, Chunk { types, constants, .. }) = (field.type_id, self.chunk);
        let at =
            if field.is_pooled { *constants.get(&(type_id, cursor.number()?))? } else { cursor.at };
        Some(Self { kind: types.0.get(&type_id)?, type_id, at, ..self })
    }

    pub(super) fn get(self, name: &str) -> Option<Self> {
        self.seek(name)
            .filter(|(field, _)| !field.is_array)
            .and_then(|(field, at)| self.item(field, at))
    }

    /// Each with its bytes.
    pub(super) fn items(self, name: &str) -> Option<Vec<(Self, &'a [u8])>> {
        let (field, mut cursor) = self.seek(name).filter(|(field, _)| field.is_array)?;
        let count = cursor.count()?;
        let next = |_| {
            let (item, start) = (self.item(field, cursor)?, cursor.at);
            self.chunk.types.skip_item(field, &mut cursor, 0)?;
            Some((item, &cursor.bytes[start..cursor.at]))
        };
        (0..count).map(next).collect()
    }

    pub(super) fn number(self, name: &str) -> Option<i64> {
        let value = self.get(name)?;
        match (value.kind.encoding, &*value.kind.name) {
            (Encoding::Bytes(1), _) => Some(value.cursor().take(1)?[0].into()),
            (Encoding::Number, "int") => Some((value.cursor().number()? as i32).into()),
            (Encoding::Number, _) => Some(value.cursor().number()? as i64),
            _ => None,
        }
    }

    /// Also of a type that only wraps a text, as symbols and states do. None if it is empty.
    pub(super) fn text(self, name: &str) -> Option<Cow<'a, str>> {
        let mut value = self.get(name)?;
        if let [only] = &value.kind.fields[..] {
            value = value.get(&only.name)?;
        }
        let mut text = value.cursor().text().filter(|_| value.kind.encoding == Encoding::Text)?;
        if let Text::Pooled(key) = text {
            text = Self { at: *self.chunk.constants.get(&(value.type_id, key))?, ..value }
                .cursor()
                .text()?;
        }
        text.decoded().filter(|text| !text.is_empty())
    }
}
