//! Writes JSON piece by piece, so that a column never needs to exist as a whole.

use std::io::{self, BufWriter, Write};

use json_slabs::SlabPlaceholder;
use serde::{Serialize, Serializer};

use super::slabs::{Element, SlabWriter};
use crate::Result;
use crate::model::{Column, Extra, exact_integer};

/// Serialises without a fraction where it is whole, and as null where it is NaN.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub f64);

impl Serialize for Number {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match exact_integer(self.0) {
            Some(integer) => serializer.serialize_i64(integer),
            None => serializer.serialize_f64(self.0),
        }
    }
}

enum Sink<'a> {
    Stream(&'a mut dyn Write),
    Slabs(SlabWriter<'a>),
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stream(out) => out.write(bytes),
            Self::Slabs(slabs) => slabs.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stream(out) => out.flush(),
            Self::Slabs(slabs) => slabs.flush(),
        }
    }
}

/// Writes compact JSON and keeps track of the commas.
pub struct JsonWriter<'a> {
    out: BufWriter<Sink<'a>>,
    needs_comma: bool,
}

impl<'a> JsonWriter<'a> {
    /// Writes one document, an object whose members `members` writes, and a line break.
    pub fn document(
        out: &'a mut dyn Write,
        members: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut writer = Self::new(Sink::Stream(out));
        writer.object(members)?;
        writer.out.write_all(b"\n")?;
        Ok(writer.out.flush()?)
    }

    /// Writes one such document as a JsonSlabs file. Its JSON is held in memory until the end.
    pub fn slab_document(
        out: &mut dyn Write,
        members: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut writer = Self::new(Sink::Slabs(SlabWriter::default()));
        writer.object(members)?;
        writer.slabs()?.map(std::mem::take).unwrap_or_default().finish(out)
    }

    fn new(sink: Sink<'a>) -> Self {
        Self { out: BufWriter::with_capacity(64 << 10, sink), needs_comma: false }
    }

    /// Whether it writes a JsonSlabs file.
    pub fn has_slabs(&self) -> bool {
        matches!(self.out.get_ref(), Sink::Slabs(_))
    }

    /// Writes a key and the value that `value` writes, which gets a slab of its own if it can.
    pub fn apart(&mut self, key: &str, value: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.key(key)?.slabs()?.map(|slabs| std::mem::take(&mut slabs.text));
        value(self)?;
        let Some((slabs, outer)) = self.slabs()?.zip(outer) else { return Ok(()) };
        let slab = slabs.add_text(outer)?;
        self.refer_to(slab)
    }

    /// Writes an object whose members `members` writes.
    pub fn object(&mut self, members: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.enclosed(*b"{}", members)
    }

    /// Writes an array with one value, which `element` writes, for each item.
    pub fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut element: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.enclosed(*b"[]", |writer| items.into_iter().try_for_each(|item| element(writer, item)))
    }

    /// Writes a key; its value must follow.
    pub fn key(&mut self, key: &str) -> Result<&mut Self> {
        self.value(key)?;
        self.out.write_all(b":")?;
        self.needs_comma = false;
        Ok(self)
    }

    /// Writes a value.
    pub fn value(&mut self, value: impl Serialize) -> Result<()> {
        self.separate()?;
        Ok(serde_json::to_writer(&mut self.out, &value)?)
    }

    /// Writes a value that is JSON already.
    pub fn raw(&mut self, json: &str) -> Result<()> {
        self.separate()?;
        Ok(self.out.write_all(json.as_bytes())?)
    }

    /// Writes a key and its value.
    pub fn field(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        self.key(key)?.value(value)
    }

    /// Writes each of these members.
    pub fn fields(&mut self, members: &Extra) -> Result<()> {
        members.iter().try_for_each(|(key, value)| self.field(key, value))
    }

    /// Writes a key and an array of these values.
    pub fn column(&mut self, key: &str, values: impl IntoIterator<Item: Serialize>) -> Result<()> {
        self.key(key)?.separate()?;
        Ok(serde_json::Serializer::new(&mut self.out).collect_seq(values)?)
    }

    /// Writes a key and an array of row numbers, quickly enough for millions of them. In a
    /// slab they are signed, which loses nothing: a table of 2^31 rows would not fit the file.
    pub fn indexes(
        &mut self,
        key: &str,
        indexes: impl ExactSizeIterator<Item = u32> + 'a,
    ) -> Result<()> {
        if let Some(slabs) = self.key(key)?.slabs()? {
            let slab = slabs.add_numbers(indexes.map(u32::cast_signed))?;
            return self.refer_to(slab);
        }
        self.enclosed(*b"[]", |writer| {
            let mut text = [0; 8 << 10];
            let (mut length, mut first) = (0, 1);
            for index in indexes {
                length += put_comma_and_index(&mut text[length..], index);
                if length > text.len() - LONGEST_ELEMENT {
                    writer.out.write_all(
                        &text[std::mem::take(&mut first)..std::mem::take(&mut length)],
                    )?;
                }
            }
            Ok(writer.out.write_all(&text[first.min(length)..length])?)
        })
    }

    /// Writes a key and an array of these numbers, with null for NaN.
    pub fn numbers(&mut self, key: &str, numbers: &[f64]) -> Result<()> {
        self.column(key, numbers.iter().copied().map(Number))
    }

    /// The same, but as a slab of this type if there are slabs and it holds every number.
    pub fn typed(
        &mut self,
        key: &str,
        element: Element,
        numbers: impl Iterator<Item = f64>,
    ) -> Result<()> {
        let Some(slabs) = self.slabs()? else { return self.column(key, numbers.map(Number)) };
        let numbers: Vec<f64> = numbers.collect();
        if !numbers.iter().all(|&number| element.holds(number)) {
            return self.numbers(key, &numbers);
        }
        let slab = slabs.add_as(element, numbers)?;
        self.key(key)?.refer_to(slab)
    }

    /// Writes a key and a column of the model.
    pub fn model_column(&mut self, key: &str, column: &Column) -> Result<()> {
        match column {
            Column::Numbers(numbers) => self.numbers(key, numbers),
            Column::Values(values) => self.field(key, values),
        }
    }

    /// The slabs, if there are any, with all that has been written so far.
    fn slabs(&mut self) -> Result<Option<&mut SlabWriter<'a>>> {
        if self.has_slabs() {
            self.out.flush()?;
        }
        Ok(match self.out.get_mut() {
            Sink::Slabs(slabs) => Some(slabs),
            Sink::Stream(_) => None,
        })
    }

    /// Writes the value of a key.
    fn refer_to(&mut self, slab: SlabPlaceholder) -> Result<()> {
        self.needs_comma = true;
        Ok(write!(self.out, "{slab:#}")?)
    }

    fn separate(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.needs_comma, true) {
            self.out.write_all(b",")?;
        }
        Ok(())
    }

    fn enclosed(
        &mut self,
        [open, close]: [u8; 2],
        inside: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.separate()?;
        self.out.write_all(&[open])?;
        self.needs_comma = false;
        inside(self)?;
        self.needs_comma = true;
        Ok(self.out.write_all(&[close])?)
    }
}

const LONGEST_ELEMENT: usize = ",4294967295".len();

/// The digits of each number below 10,000, one in a byte, and the first in the lowest.
static FOUR_DIGITS: [u32; 10_000] = {
    let (mut table, mut it) = ([0; _], 0);
    while it < 10_000 {
        table[it as usize] =
            (it / 1000) | (it / 100 % 10) << 8 | (it / 10 % 10) << 16 | (it % 10) << 24;
        it += 1;
    }
    table
};

/// Returns the length of the text; up to [`LONGEST_ELEMENT`] bytes may be overwritten.
#[inline(always)]
fn put_comma_and_index(text: &mut [u8], index: u32) -> usize {
    #[cold]
    fn put_long(text: &mut [u8], index: u32) -> usize {
        let long = format!(",{index}");
        text[..long.len()].copy_from_slice(long.as_bytes());
        long.len()
    }
    // Most stacks directly follow their parent.
    if index < 10 {
        text[..2].copy_from_slice(&[b',', b'0' + index as u8]);
        return 2;
    } else if index >= 100_000_000 {
        return put_long(text, index);
    }
    let [high, low] = [index / 10_000, index % 10_000].map(|it| FOUR_DIGITS[it as usize]);
    let digits = u64::from(high) | u64::from(low) << 32;
    let zeros = digits.trailing_zeros() as usize / 8;
    text[0] = b',';
    text[1..9]
        .copy_from_slice(&((digits >> (8 * zeros)) | u64::from_le_bytes([b'0'; 8])).to_le_bytes());
    9 - zeros
}
