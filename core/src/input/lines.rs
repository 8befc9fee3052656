//! Text, a line at a time, without copying.

use super::{LONGEST_ITEM, Text};
use crate::{Error, Result};

/// The lines of an [`Input`](super::Input).
pub struct Lines {
    text: Text,
    chunk: String,
    position: usize,
    /// A line that spans chunks.
    joined: String,
    number: u64,
}

impl Lines {
    pub(super) fn new(text: Text) -> Self {
        Self { text, chunk: String::new(), position: 0, joined: String::new(), number: 0 }
    }

    /// The next line, without its LF or CRLF, and its number, counted from 1.
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<(u64, &str)>> {
        Ok(self.next_line_or_rest()?.map(|(number, line, _)| (number, line)))
    }

    /// The same, and whether a line break ends it.
    #[inline]
    pub fn next_line_or_rest(&mut self) -> Result<Option<(u64, &str, bool)>> {
        self.number += 1;
        let start = self.position;
        let line = if let Some(length) = memchr::memchr(b'\n', &self.chunk.as_bytes()[start..]) {
            self.position += length + 1;
            &self.chunk[start..start + length]
        } else if self.join_across_chunks()? {
            &self.joined
        } else {
            return Ok(None);
        };
        Ok(Some((self.number, line.strip_suffix('\r').unwrap_or(line), self.position > 0)))
    }

    /// Returns whether there is another line.
    #[cold]
    fn join_across_chunks(&mut self) -> Result<bool> {
        self.joined.clear();
        loop {
            self.joined.push_str(&self.chunk[self.position..]);
            let place = format!("line {}", self.number);
            if self.joined.len() > LONGEST_ITEM {
                return Err(Error::new(format!("longer than {} MiB", LONGEST_ITEM >> 20)).at(place));
            }
            (self.chunk, self.position) = (String::new(), 0);
            match self.text.next_chunk().map_err(|error| error.at(place))? {
                Some(chunk) => self.chunk = chunk,
                None => return Ok(!self.joined.is_empty()),
            }
            if let Some(length) = self.chunk.find('\n') {
                self.joined.push_str(&self.chunk[..length]);
                self.position = length + 1;
                return Ok(true);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_wherever_chunks_end() {
        let text = "one\r\n\ntwo words\nlast";
        for first in 0..=text.len() {
            for second in first..=text.len() {
                let chunks = [&text[..first], &text[first..second], &text[second..]];
                let mut lines = Lines::new(Text::from_chunks(chunks.map(String::from).into()));
                for expected in [(1, "one"), (2, ""), (3, "two words"), (4, "last")] {
                    assert_eq!(lines.next_line().unwrap(), Some(expected));
                }
                assert_eq!(lines.next_line().unwrap(), None);
            }
        }
    }
}
