//! Decompresses what `perf record -z` writes: a zstd stream that is never ended.

use std::io::{self, BufRead, ErrorKind, Read};

use profpipe_core::plugin::{ZstdStream, too_large};

pub(super) struct Decompressed<R> {
    stream: ZstdStream<R>,
    length: u64,
    max_length: u64,
}

impl<R: BufRead> Decompressed<R> {
    pub(super) fn new(source: R, max_length: u64) -> Self {
        Self { stream: ZstdStream::new(source), length: 0, max_length }
    }

    pub(super) fn source(&self) -> &R {
        self.stream.source()
    }
}

impl<R: BufRead> Read for Decompressed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer).or_else(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof => Ok(0),
            _ => Err(io::Error::other(format!("the zstd data is damaged ({cause})"))),
        })?;
        self.length += length as u64;
        if self.length > self.max_length {
            return Err(too_large(self.max_length));
        }
        Ok(length)
    }
}
