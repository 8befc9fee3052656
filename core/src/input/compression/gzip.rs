//! Reads gzip as `gzip -d` does: any number of members, and perhaps zeros that pad them.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// More than any tape's or archive's block.
const MOST_PADDING: usize = 1 << 20;

/// Holds the member being read; none after the last.
pub(super) struct Gunzipped<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Gunzipped<R> {
    pub(super) fn new(compressed: R) -> Self {
        Self(Some(GzDecoder::new(compressed)))
    }

    fn start_next_member(&mut self) -> io::Result<()> {
        let Some(mut rest) = self.0.take().map(GzDecoder::into_inner) else { return Ok(()) };
        for _ in 0..MOST_PADDING {
            match rest.fill_buf()? {
                [] => return Ok(()),
                [0, ..] => rest.consume(1),
                _ => break,
            }
        }
        self.0 = Some(GzDecoder::new(rest));
        Ok(())
    }
}

impl<R: BufRead> Read for Gunzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            match member.read(buffer)? {
                0 if !buffer.is_empty() => self.start_next_member()?,
                length => return Ok(length),
            }
        }
        Ok(0)
    }
}
