//! Bytes as a stream of valid UTF-8, in chunks.

pub(crate) mod prefetch;

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::{CoderResult, Decoder, UTF_8};

use self::prefetch::{CHUNK_BYTES, fill};
use crate::Result;

/// The longest line, or JSON value that is read whole. A stack of 100,000 long names fits tenfold.
pub(crate) const LONGEST_ITEM: usize = 256 << 20;
/// Also for one that the chunk before has begun.
const ROOM_FOR_A_CHARACTER: usize = 16;

/// Whether any invalid text had to be replaced while an input was read.
#[derive(Clone, Default)]
pub(crate) struct Repairs(Arc<AtomicBool>);

impl Repairs {
    pub(crate) fn record(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn any(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub(crate) struct Text {
    chunks: Box<dyn Iterator<Item = Result<String>> + Send>,
    pub(crate) repairs: Repairs,
}

impl Text {
    /// Reads UTF-8, or UTF-16 after its byte order mark.
    pub(crate) fn decode(bytes: Box<dyn Read + Send>, repairs: Repairs) -> Self {
        let decoder = Some(UTF_8.new_decoder());
        let buffer = vec![0; CHUNK_BYTES];
        let decoding = Decoding { bytes, buffer, decoder, repairs: repairs.clone() };
        Self { chunks: Box::new(decoding), repairs }
    }

    /// Text that arrives in these pieces.
    pub(crate) fn from_chunks(chunks: Vec<String>) -> Self {
        Self { chunks: Box::new(chunks.into_iter().map(Ok)), repairs: Repairs::default() }
    }

    pub(crate) fn prefetched(self) -> Self {
        Self { chunks: Box::new(prefetch::chunks(self.chunks)), repairs: self.repairs }
    }

    pub(crate) fn next_chunk(&mut self) -> Result<Option<String>> {
        self.chunks.next().transpose()
    }
}

struct Decoding {
    bytes: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// None once the input has ended or failed.
    decoder: Option<Decoder>,
    repairs: Repairs,
}

impl Iterator for Decoding {
    type Item = Result<String>;

    fn next(&mut self) -> Option<Result<String>> {
        let mut decoder = self.decoder.take()?;
        let bytes = match fill(&mut self.bytes, &mut self.buffer) {
            Ok(length) => &self.buffer[..length],
            Err(error) => return Some(Err(error.into())),
        };
        let is_last = bytes.len() < CHUNK_BYTES;
        // All of a text's room is touched, and the worst case would be three times as much.
        let (mut text, mut rest) = (String::new(), bytes);
        loop {
            text.reserve(rest.len() + ROOM_FOR_A_CHARACTER);
            let (outcome, read, is_repaired) = decoder.decode_to_string(rest, &mut text, is_last);
            if is_repaired {
                self.repairs.record();
            }
            rest = &rest[read..];
            if outcome == CoderResult::InputEmpty {
                break;
            }
        }
        self.decoder = (!is_last).then_some(decoder);
        Some(Ok(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(bytes: Vec<u8>) -> (String, bool) {
        let mut text =
            Text::decode(Box::new(std::io::Cursor::new(bytes)), Repairs::default()).prefetched();
        let whole = std::iter::from_fn(|| text.next_chunk().unwrap()).collect();
        (whole, text.repairs.any())
    }

    #[test]
    fn characters_survive_chunk_boundaries_in_every_encoding() {
        let text = ["λ↓😀".repeat(CHUNK_BYTES / 2), "plain".repeat(CHUNK_BYTES)].concat().repeat(2);
        let marked = format!("\u{feff}{text}");
        let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.clone().into_bytes(), marked.into_bytes(), little, big] {
            assert!(decoded(bytes) == (text.clone(), false));
        }
    }

    #[test]
    fn invalid_bytes_are_replaced_and_recorded() {
        assert_eq!(decoded(b"caf\xe9 1".to_vec()), ("caf\u{fffd} 1".into(), true));
        // The start of a character at the very end of a chunk, and then chunks of ASCII.
        let (before, after) = ("a".repeat(2 * CHUNK_BYTES - 1), "b".repeat(2 * CHUNK_BYTES));
        let bytes = [before.as_bytes(), b"\xce", after.as_bytes()].concat();
        assert!(decoded(bytes) == (format!("{before}\u{fffd}{after}"), true));
    }
}
