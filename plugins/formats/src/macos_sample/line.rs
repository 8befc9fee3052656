//! Takes one line apart: quotation marks, indentation and guides, a count, and the rest.

use super::thread::ThreadTitle;
use crate::apple::nesting::split_digits;

pub(super) struct Line<'a> {
    /// Where the count or the text starts, not counting the `>` of a quotation.
    pub column: usize,
    /// How many of `+ ! : |` precede it.
    pub guides: usize,
    /// Its digits.
    pub count: Option<&'a str>,
    pub text: &'a str,
    has_wide_indentation: bool,
}

impl<'a> Line<'a> {
    pub(super) fn new(line: &'a str) -> Self {
        let bytes = line.as_bytes();
        let (mut position, mut guides) = plain_indentation(bytes);
        let mut column = position;
        loop {
            match bytes[position..] {
                [b' ', ..] => column += 1,
                [b'+' | b'!' | b':' | b'|', ..] => (column, guides) = (column + 1, guides + 1),
                [b'\t', ..] => column += 8 - column % 8,
                // Web pages keep indentation with no-break spaces.
                [0xc2, 0xa0, ..] => (position, column) = (position + 1, column + 1),
                [b'>', b' ', ..] if guides == 0 => (position, column) = (position + 1, 0),
                [b'>', ..] if guides == 0 => column = 0,
                _ => break,
            }
            position += 1;
        }
        let rest = line[position..].trim_end();
        let (digits, after) = split_digits(rest);
        let has_count = !digits.is_empty() && after.starts_with(char::is_whitespace);
        Self {
            column,
            guides,
            count: has_count.then_some(digits),
            text: if has_count { after.trim_start() } else { rest },
            has_wide_indentation: column > 2 * guides + 1,
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.is_empty() && self.guides == 0
    }

    pub(super) fn is_thread(&self) -> bool {
        self.count.is_some()
            && self.guides == 0
            && ThreadTitle::parse(self.text).is_some()
            && !self.names_library()
    }

    /// Whether it can only be a line of a call graph.
    pub(super) fn is_frame(&self) -> bool {
        self.count.is_some() && (self.guides > 0 || self.names_library())
    }

    pub(super) fn names_library(&self) -> bool {
        self.text.contains("(in ") && self.text.contains("[0x")
    }

    /// Whether it proves that runs of spaces have not been squeezed into one.
    pub(super) fn has_run_of_spaces(&self) -> bool {
        self.has_wide_indentation || self.text.contains("  ")
    }
}

/// The length of the whole blocks of spaces and guides that a line starts with, and the number of
/// those guides. In a deep graph they are most of the file.
fn plain_indentation(line: &[u8]) -> (usize, usize) {
    const BLOCK: usize = 16;
    let is_guide = |it: u8| (it == b'+') | (it == b'!') | (it == b':') | (it == b'|');
    let (mut length, mut guides) = (0, 0);
    for block in line.as_chunks::<BLOCK>().0 {
        if !block.iter().fold(true, |all, &it| all & ((it == b' ') | is_guide(it))) {
            break;
        }
        length += BLOCK;
        guides += usize::from(block.iter().map(|&it| u8::from(is_guide(it))).sum::<u8>());
    }
    (length, guides)
}
