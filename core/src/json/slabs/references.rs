//! Follows references: the reader goes on in the slab, and comes back at its end.

use std::io::Read;

use memchr::{memchr, memchr_iter};

use super::file::{self, Slab};
use super::numbers::Numbers;
use crate::json::columns::no_index;
use crate::json::reader::check_length;
use crate::json::scan::is_in_word;
use crate::json::{JsonReader, Number};
use crate::text::{Repairs, Text};
use crate::wording::excerpt;
use crate::{Error, Result};

/// Real files nest two deep. The limit bounds the recursion.
const DEEPEST_NESTING: usize = 32;

pub(in crate::json) struct Slabs {
    /// A slab is taken out when it is read, so a small file cannot stand for a huge document.
    unread: Vec<Option<Slab>>,
    /// The slab that the reader is in.
    pub current: usize,
    /// Where to go on after it, innermost last.
    outer: Vec<Place>,
    /// The current slab, if it holds numbers. The reader then sees `[]`.
    numbers: Option<Numbers>,
}

struct Place {
    slab: usize,
    buffer: Vec<u8>,
    position: usize,
}

impl JsonReader {
    pub(crate) fn of_slabs(file: impl Read, repairs: Repairs) -> Result<Self> {
        let (unread, root) = file::read(file, &repairs)?;
        let mut text = Text::from_chunks(Vec::new());
        text.repairs = repairs;
        let mut reader = Self::new(text);
        for slab in &unread {
            if let Some(Slab::Json(json)) = slab {
                reader.allowance.earn(json.len());
            }
        }
        reader.slabs =
            Some(Box::new(Slabs { unread, current: root, outer: Vec::new(), numbers: None }));
        reader.enter_slab(root).map(|()| reader)
    }

    /// The next value if it is a slab of numbers, which unlike JSON may hold NaN and infinities.
    pub fn typed_numbers(&mut self) -> Result<Option<Vec<f64>>> {
        Ok(self.take_numbers()?.map(Numbers::into_floats))
    }

    pub(in crate::json) fn typed_finite_numbers(&mut self) -> Result<Option<Vec<f64>>> {
        let Some(numbers) = self.typed_numbers()? else { return Ok(None) };
        match numbers.iter().position(|number| !number.is_finite()) {
            Some(row) => Err(self.error_in_row(row, not_finite(numbers[row]))),
            None => Ok(Some(numbers)),
        }
    }

    pub(in crate::json) fn typed_indexes(&mut self) -> Result<Option<Vec<u32>>> {
        let indexes = self.take_numbers()?.map(Numbers::into_indexes).transpose();
        indexes.map_err(|(row, number)| self.error_in_row(row, no_index(number)))
    }

    fn take_numbers(&mut self) -> Result<Option<Numbers>> {
        self.peek()?;
        let numbers = self.slabs.as_mut().and_then(|slabs| slabs.numbers.take());
        if numbers.is_some() {
            self.position = self.buffer.len();
        }
        Ok(numbers)
    }

    /// For an array that is read element by element, which no array of numbers is.
    pub(in crate::json) fn refuse_typed_numbers(&self) -> Result<()> {
        match self.slabs.as_ref().and_then(|slabs| slabs.numbers.as_ref()) {
            Some(numbers) if !numbers.is_empty() => {
                Err(self.error("expected a list in JSON, found a slab of numbers"))
            }
            _ => Ok(()),
        }
    }

    /// Enters the slab that the next value refers to. Returns whether it is a reference.
    #[cold]
    pub(in crate::json) fn follow_reference(&mut self) -> Result<bool> {
        let found = reference(&self.buffer[self.position..]).map_err(|error| self.error(error))?;
        let Some((slab, length)) = found else { return Ok(false) };
        self.position += length;
        self.enter_slab(slab).map(|()| true)
    }

    fn enter_slab(&mut self, index: usize) -> Result<()> {
        let Some(slabs) = &mut self.slabs else { return Ok(()) };
        let mut open = slabs.open();
        match slabs.take(index, &mut open).map_err(|error| self.error(error))? {
            Slab::Json(text) => self.divert(Some(index), text, None),
            Slab::Numbers(numbers) => self.divert(Some(index), b"[]".into(), Some(numbers)),
        }
        Ok(())
    }

    /// Reads `text` before what is next.
    fn divert(&mut self, slab: Option<usize>, mut text: Vec<u8>, numbers: Option<Numbers>) {
        let Some(slabs) = &mut self.slabs else { return };
        // A bare number at the very end would count as cut short.
        if text.last().is_some_and(u8::is_ascii_alphanumeric) {
            text.push(b' ');
        }
        slabs.outer.push(Place {
            slab: slabs.current,
            buffer: std::mem::replace(&mut self.buffer, text),
            position: std::mem::take(&mut self.position),
        });
        (slabs.current, slabs.numbers) = (slab.unwrap_or(slabs.current), numbers);
    }

    /// At the end of a slab, goes on after the reference to it. Returns whether there was one.
    #[cold]
    pub(in crate::json) fn leave_slab(&mut self) -> bool {
        let Some(slabs) = &mut self.slabs else { return false };
        let Some(place) = slabs.outer.pop() else { return false };
        (slabs.current, slabs.numbers) = (place.slab, None);
        (self.buffer, self.position) = (place.buffer, place.position);
        true
    }

    /// Makes the next value, of this length, plain JSON for serde_json. Returns its new length.
    #[cold]
    pub(in crate::json) fn spell_out_references(&mut self, length: usize) -> Result<usize> {
        let Some(slabs) = &mut self.slabs else { return Ok(length) };
        let (value, mut text) = (&self.buffer[self.position..][..length], Vec::new());
        let outcome = match slabs.numbers.take() {
            Some(numbers) => spell_out_numbers(numbers, &mut text),
            None if memchr(b'$', value).is_none() => check_length(length),
            None => slabs.spell_out(value, &mut slabs.open(), &mut text),
        };
        outcome.map_err(|error| self.error(error))?;
        if text.is_empty() {
            return Ok(length);
        }
        self.position += length;
        let length = text.len();
        self.divert(None, text, None);
        Ok(length)
    }
}

impl Slabs {
    /// The slabs that the reader is within, outermost first.
    fn open(&self) -> Vec<usize> {
        // The first place is that before the root.
        let outer = self.outer.iter().map(|place| place.slab);
        outer.chain([self.current]).skip(1).collect()
    }

    /// Also adds the slab to those that are `open`.
    fn take(&mut self, index: usize, open: &mut Vec<usize>) -> Result<Slab> {
        let count = self.unread.len();
        let problem = match self.unread.get_mut(index).map(Option::take) {
            None => format!("is out of range: the file has {count} slabs"),
            Some(None) if open.contains(&index) => "contains itself".into(),
            Some(None) => "is referred to twice".into(),
            _ if open.len() >= DEEPEST_NESTING => {
                format!("is nested more than {DEEPEST_NESTING} slabs deep")
            }
            Some(Some(slab)) => {
                open.push(index);
                let broken = || Error::new(format!("slab {index} is not one whole JSON value"));
                return match slab {
                    Slab::Json(text) => one_value(text).map(Slab::Json).ok_or_else(broken),
                    numbers => Ok(numbers),
                };
            }
        };
        Err(Error::new(format!("slab {index} {problem}")))
    }

    fn spell_out(&mut self, json: &[u8], open: &mut Vec<usize>, text: &mut Vec<u8>) -> Result<()> {
        let mut copied = 0;
        // No string can hold what looks like a reference, since its quotes would be escaped.
        for start in memchr_iter(b'{', json) {
            let Some((index, length)) = reference(&json[start..])? else { continue };
            text.extend_from_slice(&json[copied..start]);
            copied = start + length;
            match self.take(index, open)? {
                Slab::Json(inner) => self.spell_out(&inner, open, text)?,
                Slab::Numbers(numbers) => spell_out_numbers(numbers, text)
                    .map_err(|error| error.at(format!("slab {index}")))?,
            }
            open.pop();
        }
        text.extend_from_slice(&json[copied..]);
        check_length(text.len())
    }
}

fn spell_out_numbers(numbers: Numbers, text: &mut Vec<u8>) -> Result<()> {
    text.push(b'[');
    for (row, number) in numbers.into_floats().into_iter().enumerate() {
        if !number.is_finite() {
            return Err(Error::new(not_finite(number)).at(format!("row {row}")));
        }
        text.extend((row > 0).then_some(b','));
        serde_json::to_writer(&mut *text, &Number(number))?;
        check_length(text.len())?;
    }
    text.push(b']');
    Ok(())
}

fn not_finite(number: f64) -> String {
    format!("{number} is not a finite number")
}

/// The text, if its brackets and quotes close at its end and no sooner.
fn one_value(text: Vec<u8>) -> Option<Vec<u8>> {
    let mut reader = JsonReader::new(Text::from_chunks(Vec::new()));
    reader.buffer = text;
    reader.skip().and_then(|()| reader.finish()).ok().map(|()| reader.buffer)
}

/// The slab that `json` refers to, and the length of the reference, if it starts with one.
fn reference(json: &[u8]) -> Result<Option<(usize, usize)>> {
    let after = |rest, token: &str| <[u8]>::trim_ascii_start(rest).strip_prefix(token.as_bytes());
    let Some(value) = ["{", "\"$s\"", ":"].into_iter().try_fold(json, after) else {
        return Ok(None);
    };
    let value = value.trim_ascii_start();
    let (word, rest) = value.split_at(value.iter().take_while(|byte| is_in_word(byte)).count());
    // With a further key it is an ordinary object.
    let Some(rest) = after(rest, "}") else { return Ok(None) };
    let word = String::from_utf8_lossy(word);
    let not_an_index = |_| Error::new(format!("{} is not the number of a slab", excerpt(&word)));
    Ok(Some((word.parse().map_err(not_an_index)?, json.len() - rest.len())))
}
