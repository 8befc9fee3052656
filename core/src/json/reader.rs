//! Walks the structure of a JSON document as it streams in.

use std::fmt::{Display, Write};
use std::sync::LazyLock;

use memchr::{memchr_iter, memchr2, memchr3, memrchr};
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;

use super::allowance::Allowance;
use super::scan::{
    is_in_word, is_plain_string, object_block, short_object_length, short_string_length,
};
use super::slabs::Slabs;
use crate::text::{LONGEST_ITEM, Text};
use crate::wording::excerpt;
use crate::{Error, Result};

/// Where the reader is within an open object or array; none before the first member.
pub(super) enum Level {
    Object(Option<ShownKey>),
    Array(Option<usize>),
}

/// As much of a key as an error shows, kept without an allocation.
pub(super) struct ShownKey {
    bytes: [u8; 60],
    length: u8,
}

/// Holds a key while its value is read.
#[derive(Default)]
struct KeyRoom {
    short: [u8; SHORT_KEY_BYTES],
    long: String,
}

/// With its quotes and the colon.
const SHORT_KEY_BYTES: usize = 32;

impl ShownKey {
    const EMPTY: Self = Self { bytes: [0; _], length: 0 };

    fn set(&mut self, key: &str) {
        let length = key.floor_char_boundary(self.bytes.len());
        self.bytes[..length].copy_from_slice(&key.as_bytes()[..length]);
        self.length = length as u8;
    }
}

/// A pull parser. After each key or element, read exactly one value.
pub struct JsonReader {
    text: Text,
    pub(super) buffer: Vec<u8>,
    pub(super) position: usize,
    /// The line and column, from 0, at which `buffer` starts.
    buffer_start: (usize, usize),
    pub(super) levels: Vec<Level>,
    /// Present for a JsonSlabs file. `buffer` is then one whole slab, and `text` is empty.
    pub(super) slabs: Option<Box<Slabs>>,
    pub(super) allowance: Allowance,
}

impl JsonReader {
    pub(crate) fn new(text: Text) -> Self {
        Self {
            text,
            buffer: Vec::new(),
            position: 0,
            buffer_start: (0, 0),
            levels: Vec::new(),
            slabs: None,
            allowance: Allowance::new(),
        }
    }

    /// A reader of this text.
    pub fn from_text(text: String) -> Self {
        Self::new(Text::from_chunks(vec![text]))
    }

    /// The first byte of the next value or punctuation; none at the end of the input.
    #[inline]
    pub fn peek(&mut self) -> Result<Option<u8>> {
        match self.buffer.get(self.position) {
            Some(&byte) if byte > b' ' && (byte != b'{' || self.slabs.is_none()) => Ok(Some(byte)),
            _ => self.peek_further(),
        }
    }

    /// Past white space, the ends of chunks and references to slabs.
    fn peek_further(&mut self) -> Result<Option<u8>> {
        loop {
            while let Some(&byte) = self.buffer.get(self.position) {
                if matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                    self.position += 1;
                } else if byte != b'{' || self.slabs.is_none() || !self.follow_reference()? {
                    return Ok(Some(byte));
                }
            }
            if !self.refill()? && !self.leave_slab() {
                return Ok(None);
            }
        }
    }

    /// Reads the next value if it is null, and says whether it was.
    pub fn null(&mut self) -> Result<bool> {
        if self.peek()? != Some(b'n') {
            return Ok(false);
        }
        self.parse::<()>().map(|()| true)
    }

    /// Calls `member` for each key of an object. Null counts as an empty object.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        if !self.null()? {
            self.enter_object()?;
            let mut room = KeyRoom::default();
            while let Some(key) = self.read_key(&mut room)? {
                member(self, key)?;
            }
        }
        Ok(())
    }

    /// Calls `element` for each element of an array. Null counts as an empty array.
    pub fn array(&mut self, mut element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if !self.null()? {
            self.enter_array()?;
            while self.next_element()? {
                element(self)?;
            }
        }
        Ok(())
    }

    /// The elements of an array, each as `element` reads it.
    pub fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut list = Vec::new();
        self.array(|reader| element(reader).map(|value| list.push(value)))?;
        Ok(list)
    }

    /// Opens an object, for walking a deep tree without recursion.
    pub fn enter_object(&mut self) -> Result<()> {
        self.expect(b'{', "an object")?;
        self.levels.push(Level::Object(None));
        Ok(())
    }

    /// The next key of the open object; none when that has ended.
    pub fn next_key(&mut self) -> Result<Option<String>> {
        Ok(self.read_key(&mut KeyRoom::default())?.map(String::from))
    }

    #[inline]
    fn read_key<'k>(&mut self, room: &'k mut KeyRoom) -> Result<Option<&'k str>> {
        let is_first = matches!(self.levels.last(), Some(Level::Object(None)));
        if !self.has_next(b'}', is_first)? {
            return Ok(None);
        }
        if self.peek()? != Some(b'"') {
            return Err(self.unexpected("a key"));
        }
        // Copying a fixed number of bytes takes no call, and most keys are short.
        if let Some(window) = self.buffer[self.position..].first_chunk::<SHORT_KEY_BYTES>() {
            room.short = *window;
            if let Some(length) = short_string_length(window)
                && window.get(length) == Some(&b':')
                && let Ok(key) = str::from_utf8(&room.short[1..length - 1])
                && let Some(Level::Object(shown)) = self.levels.last_mut()
            {
                let shown = shown.get_or_insert(ShownKey::EMPTY);
                shown.bytes[..SHORT_KEY_BYTES - 1].copy_from_slice(&window[1..]);
                shown.length = key.len() as u8;
                self.position += length + 1;
                return Ok(Some(key));
            }
        }
        self.read_any_key(&mut room.long).map(|()| Some(&*room.long))
    }

    fn read_any_key(&mut self, key: &mut String) -> Result<()> {
        self.string(|text| text.clone_into(key))?;
        self.expect(b':', "`:`")?;
        if let Some(Level::Object(shown)) = self.levels.last_mut() {
            shown.get_or_insert(ShownKey::EMPTY).set(key);
        }
        Ok(())
    }

    /// Opens an array.
    pub fn enter_array(&mut self) -> Result<()> {
        self.expect(b'[', "an array")?;
        self.refuse_typed_numbers()?;
        self.levels.push(Level::Array(None));
        Ok(())
    }

    /// Whether the open array has another element.
    #[inline]
    pub fn next_element(&mut self) -> Result<bool> {
        let index = match self.levels.last() {
            Some(Level::Array(Some(index))) => index + 1,
            _ => 0,
        };
        let has_next = self.has_next(b']', index == 0)?;
        if has_next {
            self.replace_level(Level::Array(Some(index)));
        }
        Ok(has_next)
    }

    /// Hands the next value, a string, to `take`, without a copy where it has no escapes.
    pub fn string<T>(&mut self, take: impl FnOnce(&str) -> T) -> Result<T> {
        self.peek()?;
        let length = match short_string_length(&self.buffer[self.position..]) {
            Some(length) => Some(length),
            None => {
                let length = self.value_length(true)?;
                Some(length).filter(|_| is_plain_string(&self.buffer[self.position..][..length]))
            }
        };
        if let Some(length) = length
            && let Ok(text) = str::from_utf8(&self.buffer[self.position + 1..][..length - 2])
        {
            self.position += length;
            return Ok(take(text));
        }
        self.parse::<String>().map(|text| take(&text))
    }

    /// The text of the next value, which stays unread and is not yet known to be valid.
    pub fn peek_raw(&mut self) -> Result<&[u8]> {
        let length = self.value_length(true)?;
        Ok(&self.buffer[self.position..][..length])
    }

    /// Hands the text of the next value to `take`, to be parsed later. It may not be valid, but
    /// half a surrogate pair has been mended.
    pub fn raw<T>(&mut self, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let length = self.value_length(true)?;
        let raw = &self.buffer[self.position..][..length];
        if memchr_iter(b'\\', raw).any(|at| matches!(raw[at..], [_, b'u', b'd' | b'D', ..])) {
            return Ok(take(self.parse::<serde_json::Value>()?.to_string().as_bytes()));
        }
        self.position += length;
        Ok(take(raw))
    }

    /// Parses the next value whole.
    pub fn parse<T: DeserializeOwned>(&mut self) -> Result<T> {
        let length = self.value_length(true)?;
        let raw = &self.buffer[self.position..][..length];
        let value = serde_json::from_slice(raw).or_else(|_| self.parse_carefully(raw))?;
        self.position += length;
        Ok(value)
    }

    /// Steps over the next value, checking only that its brackets and quotes close.
    pub fn skip(&mut self) -> Result<()> {
        let length = self.value_length(false)?;
        self.position += length;
        Ok(())
    }

    /// Checks that nothing follows the document.
    pub fn finish(&mut self) -> Result<()> {
        match self.peek()? {
            None => Ok(()),
            Some(_) => Err(self.unexpected("the end of the file")),
        }
    }

    /// An error at the reader's place.
    pub fn error(&self, cause: impl Display) -> Error {
        self.error_at(self.position, "", cause)
    }

    /// An error in a row of the array that has just been read.
    pub(super) fn error_in_row(&self, row: usize, cause: impl Display) -> Error {
        self.error_at(self.position, &format!("[{row}]"), cause)
    }

    /// Parses again what failed to parse: to mend it if possible, else to find the fault's path.
    #[cold]
    fn parse_carefully<T: DeserializeOwned>(&self, raw: &[u8]) -> Result<T> {
        let text = String::from_utf8_lossy(raw);
        let mended = without_lone_surrogates(&text);
        if mended != text {
            self.text.repairs.record();
        }
        let mut parser = serde_json::Deserializer::from_str(&mended);
        let (inner_path, error) = match serde_path_to_error::deserialize(&mut parser) {
            Ok(value) => match parser.end() {
                Ok(()) => return Ok(value),
                Err(error) => (String::new(), error),
            },
            Err(error) if error.path().iter().len() == 0 => (String::new(), error.into_inner()),
            Err(error) => (error.path().to_string(), error.into_inner()),
        };
        let lines_before =
            raw.split_inclusive(|&b| b == b'\n').take(error.line().saturating_sub(1));
        let offset =
            lines_before.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let cause = &cause[..cause.floor_char_boundary(300)];
        Err(self.error_at(self.position + offset.min(raw.len()), &inner_path, cause))
    }

    fn error_at(&self, position: usize, inner_path: &str, cause: impl Display) -> Error {
        const LEVELS_SHOWN: usize = 12;
        let hidden = self.levels.len().saturating_sub(LEVELS_SHOWN);
        let mut path = String::from(if hidden > 0 { "..." } else { "" });
        for level in &self.levels[hidden..] {
            let _ = match level {
                Level::Object(Some(ShownKey { bytes, length })) => {
                    write!(path, ".{}", String::from_utf8_lossy(&bytes[..usize::from(*length)]))
                }
                Level::Array(Some(index)) => write!(path, "[{index}]"),
                _ => Ok(()),
            };
        }
        if !inner_path.is_empty() && !inner_path.starts_with('[') {
            path.push('.');
        }
        path.push_str(inner_path);
        let place = match &self.slabs {
            Some(slabs) => format!("slab {}", slabs.current),
            None => {
                let (line, column) = self.line_and_column(position);
                format!("line {}, column {}", line + 1, column + 1)
            }
        };
        Error::new(cause).at(match path.strip_prefix('.').unwrap_or(&path) {
            "" => place,
            path => format!("{place}, in {path}"),
        })
    }

    fn line_and_column(&self, position: usize) -> (usize, usize) {
        let (line, column) = self.buffer_start;
        let before = &self.buffer[..position];
        match memrchr(b'\n', before) {
            Some(last) => (line + memchr_iter(b'\n', before).count(), position - last - 1),
            None => (line, column + position),
        }
    }

    pub(super) fn unexpected(&self, expected: &str) -> Error {
        let rest = &self.buffer[self.position..];
        if rest.is_empty() {
            return self.cut_short();
        }
        let found = excerpt(&String::from_utf8_lossy(&rest[..rest.len().min(20)]));
        self.error(format!("expected {expected}, found {found}"))
    }

    fn cut_short(&self) -> Error {
        self.error_at(self.buffer.len(), "", "the file is cut short: it ends within the JSON")
    }

    #[inline]
    fn replace_level(&mut self, level: Level) {
        if let Some(last) = self.levels.last_mut() {
            *last = level;
        }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, name: &str) -> Result<()> {
        if self.peek()? != Some(byte) {
            return Err(self.unexpected(name));
        }
        self.position += 1;
        Ok(())
    }

    #[inline(always)]
    fn has_next(&mut self, close: u8, is_first: bool) -> Result<bool> {
        if self.peek()? == Some(close) {
            self.position += 1;
            self.levels.pop();
            return Ok(false);
        }
        if !is_first {
            self.expect(b',', if close == b']' { "`,` or `]`" } else { "`,` or `}`" })?;
        }
        Ok(true)
    }

    /// Drops what has been read and appends the next chunk. Returns whether there was one.
    #[cold]
    fn refill(&mut self) -> Result<bool> {
        check_length(self.buffer.len() - self.position).map_err(|error| self.error(error))?;
        let Some(chunk) = self.text.next_chunk().map_err(|error| self.error(error))? else {
            return Ok(false);
        };
        self.allowance.earn(chunk.len());
        self.buffer_start = self.line_and_column(self.position);
        self.buffer.drain(..self.position);
        self.buffer.extend_from_slice(chunk.as_bytes());
        self.position = 0;
        Ok(true)
    }

    /// How far the end of the next value is from `position`. Unless the value is to be kept in
    /// the buffer, `position` may move into it.
    #[inline]
    pub(super) fn value_length(&mut self, keep: bool) -> Result<usize> {
        let length = match self.peek()? {
            Some(b'[') => self.enclosed_length(b'[', b']', keep)?,
            Some(b'{') => match short_object_length(&self.buffer[self.position..]) {
                Some(length) => length,
                None => self.enclosed_length(b'{', b'}', keep)?,
            },
            Some(b'"') => match short_string_length(&self.buffer[self.position..]) {
                Some(length) => return Ok(length),
                None => return self.enclosed_length(b'"', b'"', keep),
            },
            _ => return self.word_length(),
        };
        if keep && self.slabs.is_some() { self.spell_out_references(length) } else { Ok(length) }
    }

    fn enclosed_length(&mut self, open: u8, close: u8, keep: bool) -> Result<usize> {
        let (mut length, mut depth, mut in_string) = (0, 0_usize, false);
        loop {
            // After a backslash at the very end, `length` is one beyond the buffer.
            let rest = self.buffer.get(self.position + length..).unwrap_or_default();
            // Objects are dense with quotes, each of which would take a search of its own.
            if let Some(block) = rest.first_chunk().filter(|_| open == b'{')
                && let Some(taken) = object_block(block, &mut depth, &mut in_string)
            {
                length += taken;
                if depth == 0 {
                    return Ok(length);
                }
                continue;
            }
            let found = if in_string {
                memchr2(b'"', b'\\', rest)
            } else {
                memchr3(open, close, b'"', rest)
            };
            let Some(distance) = found else {
                length += rest.len();
                if !keep {
                    length -= self.buffer.len() - self.position;
                    self.position = self.buffer.len();
                }
                if !self.refill()? {
                    return Err(self.cut_short());
                }
                continue;
            };
            length += distance + 1;
            match rest[distance] {
                b'\\' => length += 1,
                b'"' => in_string = !in_string,
                byte if byte == open => depth += 1,
                _ => depth -= 1,
            }
            if depth == 0 && !in_string {
                return Ok(length);
            }
        }
    }

    #[inline]
    fn word_length(&mut self) -> Result<usize> {
        let mut length = 0;
        loop {
            let rest = &self.buffer[self.position + length..];
            let end = rest.iter().position(|byte| !is_in_word(byte));
            length += end.unwrap_or(rest.len());
            if end.is_some() || !self.refill()? {
                break;
            }
        }
        match length {
            0 => Err(self.unexpected("a value")),
            _ if self.position + length == self.buffer.len() && !self.levels.is_empty() => {
                Err(self.cut_short())
            }
            _ => Ok(length),
        }
    }
}

/// For a value that is read whole.
pub(super) fn check_length(length: usize) -> Result<()> {
    if length <= LONGEST_ITEM {
        return Ok(());
    }
    Err(Error::new(format!("a single value is longer than {} MiB", LONGEST_ITEM >> 20)))
}

/// JavaScript writes half a surrogate pair where it has cut a string, which Rust cannot hold.
fn without_lone_surrogates(json: &str) -> std::borrow::Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}";
        Regex::new(&format!(r"(?i-u)\\(?:\\|{pair}|(ud[89a-f][0-9a-f]{{2}}))")).expect("a constant")
    });
    ESCAPE.replace_all(json, |escape: &Captures| match escape.get(1) {
        Some(_) => r"\ufffd".to_owned(),
        None => escape[0].to_owned(),
    })
}
