//! Reads JFR's numbers and strings. Each gives none where the bytes end too soon.

use std::borrow::Cow;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
}

pub(super) enum Text<'a> {
    Utf8(&'a [u8]),
    Latin1(&'a [u8]),
    /// Where its units start, and their number.
    Utf16(Cursor<'a>, usize),
    /// A key in the pool of strings.
    Pooled(u64),
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..)?.get(..length)?;
        self.at += length;
        Some(taken)
    }

    /// Seven bits a byte, the lowest first; the ninth byte has eight.
    #[inline]
    pub(super) fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..56).step_by(7) {
            let byte = *self.bytes.get(self.at)?;
            self.at += 1;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        Some(number | u64::from(self.take(1)?[0]) << 56)
    }

    /// Of things that take at least a byte each.
    pub(super) fn count(&mut self) -> Option<usize> {
        usize::try_from(self.number()?).ok().filter(|&count| count <= self.bytes.len() - self.at)
    }

    /// Null reads as empty.
    pub(super) fn text(&mut self) -> Option<Text<'a>> {
        Some(match self.take(1)?[0] {
            0 | 1 => Text::Utf8(&[]),
            2 => Text::Pooled(self.number()?),
            3 => Text::Utf8(self.count().and_then(|length| self.take(length))?),
            4 => {
                let (count, units) = (self.count()?, *self);
                (0..count).try_for_each(|_| self.number().map(drop))?;
                Text::Utf16(units, count)
            }
            5 => Text::Latin1(self.count().and_then(|length| self.take(length))?),
            _ => return None,
        })
    }
}

impl<'a> Text<'a> {
    pub(super) fn decoded(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Self::Utf8(bytes) => String::from_utf8_lossy(bytes),
            Self::Latin1(bytes) => bytes.iter().copied().map(char::from).collect(),
            Self::Utf16(mut cursor, count) => {
                let units = (0..count).map_while(|_| Some(cursor.number()? as u16));
                String::from_utf16_lossy(&Vec::from_iter(units)).into()
            }
            Self::Pooled(_) => return None,
        })
    }
}
