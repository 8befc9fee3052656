//! Reads arrays of numbers directly. They are nine tenths of a large profile.

use super::reader::{JsonReader, Level};
use super::scan::{BLOCK, EACH_BYTE, is_in_word, positions_of};
use crate::Result;
use crate::model::Column;

/// What [`JsonReader::indexes`] gives for null and -1.
pub const NO_INDEX: u32 = u32::MAX;

impl JsonReader {
    /// The next value, a number; none for null.
    #[inline]
    pub fn number(&mut self) -> Result<Option<f64>> {
        if !matches!(self.peek()?, Some(b'-' | b'0'..=b'9' | b'n')) {
            return Err(self.unexpected("a number"));
        }
        if self.takes_word(b"null") {
            return Ok(None);
        }
        let rest = &self.buffer[self.position..];
        let whole = || plain_integer(rest).map(|(integer, length)| (integer as f64, length));
        let Some((number, length)) = whole().or_else(|| plain_decimal(rest)) else {
            return self.parse();
        };
        self.position += length;
        Ok(Some(number))
    }

    /// The next value, a whole number; none for null.
    #[inline]
    pub fn integer(&mut self) -> Result<Option<i64>> {
        self.peek()?;
        let Some((integer, length)) = plain_integer(&self.buffer[self.position..]) else {
            return self.parse();
        };
        self.position += length;
        Ok(Some(integer))
    }

    /// An array of row numbers.
    pub fn indexes(&mut self) -> Result<Vec<u32>> {
        if let Some(indexes) = self.typed_indexes()? {
            return Ok(indexes);
        }
        let push_plain = |indexes: &mut Vec<u32>, text: &[u8]| {
            text.starts_with(b"null,").then(|| indexes.push(NO_INDEX)).map(|()| "null".len())
        };
        self.elements(Vec::push, push_plain, |reader, indexes| {
            let number = reader.number()?.unwrap_or(-1.0);
            indexes.push(index(number).ok_or_else(|| reader.error(no_index(number)))?);
            Ok(())
        })
    }

    /// An array of anything, though likely of numbers and nulls.
    pub fn column(&mut self) -> Result<Column> {
        if let Some(numbers) = self.typed_finite_numbers()? {
            return Ok(Column::Numbers(numbers));
        }
        let push_integer = |column: &mut Column, integer: u32| match column {
            Column::Numbers(numbers) => numbers.push(integer.into()),
            Column::Values(values) => values.push(integer.into()),
        };
        let push_plain = |column: &mut Column, text: &[u8]| match column {
            Column::Numbers(numbers) => {
                let (number, length) = match text {
                    [b'n', b'u', b'l', b'l', b',', ..] => (f64::NAN, "null".len()),
                    [b'-', b'1', b',', ..] => (-1.0, "-1".len()),
                    _ => plain_decimal(text)?,
                };
                numbers.push(number);
                Some(length)
            }
            Column::Values(values) => text
                .starts_with(b"false,")
                .then(|| values.push(false.into()))
                .map(|()| "false".len()),
        };
        self.elements(push_integer, push_plain, |reader, column| {
            match (reader.peek()?, &mut *column) {
                (Some(b'-' | b'0'..=b'9' | b'n'), Column::Numbers(numbers)) => {
                    numbers.push(reader.number()?.unwrap_or(f64::NAN))
                }
                _ => column.push(reader.carried()?),
            }
            Ok(())
        })
    }

    /// Reads a word if it is next and a comma follows it, which saves starting a parser.
    #[inline]
    fn takes_word(&mut self, word: &[u8]) -> bool {
        let after = self.buffer[self.position..].strip_prefix(word);
        let is_next = after.is_some_and(|after| after.first() == Some(&b','));
        self.position += if is_next { word.len() } else { 0 };
        is_next
    }

    /// Reads runs of short unsigned integers fastest. `push_plain` may take another element that a
    /// comma follows, and gives its length; `push_any` reads whatever is left.
    #[inline]
    fn elements<T: Default>(
        &mut self,
        push_integer: impl Fn(&mut T, u32),
        push_plain: impl Fn(&mut T, &[u8]) -> Option<usize>,
        push_any: impl Fn(&mut Self, &mut T) -> Result<()>,
    ) -> Result<T> {
        let mut elements = T::default();
        self.array(|reader| {
            let mut rest = &reader.buffer[reader.position..];
            let mut count = 0;
            let mut integers_in_a_row = 0;
            loop {
                // Finding a block's commas pays only where integers follow each other.
                if integers_in_a_row >= RUN_WORTH_A_BLOCK
                    && let Some(block) = rest.first_chunk()
                {
                    let (length, integers) =
                        read_block(block, |it| push_integer(&mut elements, it));
                    (rest, count) = (&rest[length..], count + integers);
                    if length + WINDOW >= BLOCK {
                        continue;
                    }
                    integers_in_a_row = 0;
                }
                let length = match rest.first_chunk().and_then(integer_before_comma) {
                    Some((integer, length)) => {
                        push_integer(&mut elements, integer);
                        integers_in_a_row += 1;
                        length
                    }
                    None => {
                        let Some(length) = push_plain(&mut elements, rest) else { break };
                        integers_in_a_row = 0;
                        length
                    }
                };
                (rest, count) = (&rest[length + 1..], count + 1);
            }
            reader.position = reader.buffer.len() - rest.len();
            if let Some(Level::Array(Some(index))) = reader.levels.last_mut() {
                *index += count;
            }
            push_any(reader, &mut elements)
        })?;
        Ok(elements)
    }
}

#[inline]
pub(super) fn index(number: f64) -> Option<u32> {
    let is_row = f64::from(number as u32) == number && number < NO_INDEX.into();
    if is_row { Some(number as u32) } else { (number == -1.0).then_some(NO_INDEX) }
}

pub(super) fn no_index(number: f64) -> String {
    format!("{number} is not a valid index")
}

/// The value and length of up to 15 digits that are a whole value.
#[inline]
fn plain_integer(text: &[u8]) -> Option<(i64, usize)> {
    let mut integer = 0;
    for (at, byte) in text.iter().enumerate().take(16) {
        match byte {
            b'0'..=b'9' if at == 0 || integer > 0 => {
                integer = integer * 10 + i64::from(byte - b'0')
            }
            _ => return (at > 0 && !is_in_word(byte)).then_some((integer, at)),
        }
    }
    None
}

/// The value and length of a number like `12.5` that a comma follows. With at most 15 digits both
/// parts of the quotient are exact, and so it is rounded correctly.
#[inline]
fn plain_decimal(text: &[u8]) -> Option<(f64, usize)> {
    let (mut digits, mut point) = (0_u64, None);
    for (at, &byte) in text.iter().enumerate().take(16) {
        match (byte, point) {
            (b'0'..=b'9', None) if at > 0 && digits == 0 => return None,
            (b'0'..=b'9', _) => digits = digits * 10 + u64::from(byte - b'0'),
            (b'.', None) if at > 0 => point = Some(at + 1),
            (b',', Some(point)) if at > point => {
                return Some((digits as f64 / 10_u64.pow((at - point) as u32) as f64, at));
            }
            _ => return None,
        }
    }
    None
}

const RUN_WORTH_A_BLOCK: usize = 4;
const WINDOW: usize = 9;

/// Reads the short integers that a block starts with, and returns their length and their number.
/// All commas are found first, so that reading a number need not wait for the one before.
#[inline]
fn read_block(block: &[u8; BLOCK + WINDOW], mut push: impl FnMut(u32)) -> (usize, usize) {
    let mut commas = block.first_chunk().map_or(0, |block| positions_of(b',', block));
    let (mut start, mut count) = (0, 0);
    while commas != 0
        && let Some((integer, _)) = block[start..].first_chunk().and_then(integer_before_comma)
    {
        push(integer);
        (start, count) = (commas.trailing_zeros() as usize + 1, count + 1);
        commas &= commas - 1;
    }
    (start, count)
}

/// The value and length of up to eight digits that a comma follows, all converted at once.
#[inline]
fn integer_before_comma(window: &[u8; WINDOW]) -> Option<(u32, usize)> {
    let digits = u64::from_le_bytes(*window.first_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
    // Adding 0x76 sets the top bit of every byte above 9. A carry spoils only later bytes.
    let non_digits = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
    let length = non_digits.trailing_zeros() as usize / 8;
    let has_leading_zero = (window[0] == b'0') & (length > 1);
    if length == 0 || window[length] != b',' || has_leading_zero {
        return None;
    }
    let digits = digits << (64 - 8 * length);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((quads as u32) * 10_000 + (quads >> 32) as u32, length))
}
