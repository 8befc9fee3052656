//! Decompresses what `perf record -z` writes: a zstd stream that is never ended.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// An empty last block, and room for a checksum. Without it the decoder keeps its window back.
const ENDING: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

pub(super) struct Decompressed<R> {
    source: R,
    decoder: FrameDecoder,
    length: u64,
    max_length: u64,
}

impl<R: BufRead> Decompressed<R> {
    pub(super) fn new(source: R, max_length: u64) -> Self {
        Self { source, decoder: FrameDecoder::new(), length: 0, max_length }
    }

    pub(super) fn source(&self) -> &R {
        &self.source
    }

    /// Returns whether there was anything left to decode.
    fn decode(&mut self) -> io::Result<bool> {
        let one_block = || BlockDecodingStrategy::UptoBlocks(1);
        let outcome = match (self.decoder.is_finished(), self.source.fill_buf()?.is_empty()) {
            (true, true) => return Ok(false),
            (true, false) => self.decoder.reset(&mut self.source),
            (false, true) => self.decoder.decode_blocks(&ENDING[..], one_block()).map(drop),
            (false, false) => self.decoder.decode_blocks(&mut self.source, one_block()).map(drop),
        };
        outcome.map_err(|cause| io::Error::other(format!("the zstd data is damaged ({cause})")))?;
        Ok(true)
    }
}

impl<R: BufRead> Read for Decompressed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 && self.decode()? {}
        let length = self.decoder.read(buffer)?;
        self.length += length as u64;
        if self.length > self.max_length {
            return Err(profpipe_core::plugin::too_large(self.max_length));
        }
        Ok(length)
    }
}
