//! Reads numbers and strings in the byte order of the recording machine.

use std::borrow::Cow;

/// The bytes that are still unread. As an iterator it gives 64-bit words.
#[derive(Clone, Copy, Default)]
pub(super) struct Fields<'a> {
    pub rest: &'a [u8],
    pub is_big_endian: bool,
}

macro_rules! numbers {
    ($($number:ident),*) => {$(
        #[inline]
        pub(super) fn $number(&mut self) -> Option<$number> {
            let (&bytes, rest) = self.rest.split_first_chunk()?;
            self.rest = rest;
            Some(match self.is_big_endian {
                true => $number::from_be_bytes(bytes),
                false => $number::from_le_bytes(bytes),
            })
        }
    )*};
}

impl<'a> Fields<'a> {
    pub(super) fn new(rest: &'a [u8], is_big_endian: bool) -> Self {
        Self { rest, is_big_endian }
    }

    numbers!(u16, u32, i32, u64);

    /// Splits off so many bytes.
    pub(super) fn bytes(&mut self, length: u64) -> Option<Self> {
        let (first, rest) = self.rest.split_at_checked(length.try_into().ok()?)?;
        self.rest = rest;
        Some(Self { rest: first, ..*self })
    }

    pub(super) fn words(&mut self, count: u64) -> Option<Self> {
        self.bytes(count.checked_mul(8)?)
    }

    /// The word at this position, which stays unread.
    #[inline]
    pub(super) fn word_at(self, offset: u64) -> Option<u64> {
        Self { rest: self.rest.get(usize::try_from(offset).ok()?..)?, ..self }.u64()
    }

    /// Up to the first zero.
    pub(super) fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.rest.split(|&byte| byte == 0).next().unwrap_or_default())
    }

    /// A text that follows its padded length.
    pub(super) fn counted_text(&mut self) -> Option<String> {
        let length = self.u32()?;
        Some(self.bytes(length.into())?.text().into())
    }
}

impl Iterator for Fields<'_> {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        self.u64()
    }
}
