//! Reads zstd as its own tool does: any number of frames, of which some are to be skipped.

use std::io::{self, BufRead, ErrorKind, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// An empty last block, and room for a checksum. Without it the decoder keeps its window back.
const ENDING: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

/// The bytes that a zstd stream holds. One that is never ended gives all its whole blocks, and then
/// the error [`ErrorKind::UnexpectedEof`].
pub struct ZstdStream<R> {
    source: R,
    decoder: FrameDecoder,
    /// Whether a frame has begun, and has not been checked yet.
    is_in_frame: bool,
    is_cut_short: bool,
}

impl<R: BufRead> ZstdStream<R> {
    /// Decompresses these bytes.
    pub fn new(source: R) -> Self {
        Self { source, decoder: FrameDecoder::new(), is_in_frame: false, is_cut_short: false }
    }

    /// The compressed bytes that are left.
    pub fn source(&self) -> &R {
        &self.source
    }

    /// Returns whether there was anything left to decode.
    fn decode(&mut self) -> io::Result<bool> {
        if self.is_cut_short {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if !self.decoder.is_finished() {
            return self.decode_block().map(|()| true);
        }
        let stated = self.decoder.get_checksum_from_data().filter(|_| self.is_in_frame);
        if stated.is_some() && stated != self.decoder.get_calculated_checksum() {
            return Err(damaged("its checksum does not match"));
        }
        self.is_in_frame = false;
        if self.source.fill_buf()?.is_empty() {
            return Ok(false);
        }
        self.start_frame().map(|()| true)
    }

    fn start_frame(&mut self) -> io::Result<()> {
        use FrameDecoderError::ReadFrameHeaderError as InHeader;
        match self.decoder.reset(&mut self.source) {
            Ok(()) => self.is_in_frame = true,
            Err(InHeader(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                let mut frame = (&mut self.source).take(length.into());
                self.is_cut_short = io::copy(&mut frame, &mut io::sink())? < length.into();
            }
            Err(FrameDecoderError::WindowSizeTooBig { .. }) => {
                return Err(ErrorKind::OutOfMemory.into());
            }
            Err(cause) => self.end_early(cause)?,
        }
        Ok(())
    }

    fn decode_block(&mut self) -> io::Result<()> {
        let one_block = || BlockDecodingStrategy::UptoBlocks(1);
        if let Err(cause) = self.decoder.decode_blocks(&mut self.source, one_block()) {
            self.end_early(cause)?;
            self.decoder.decode_blocks(&ENDING[..], one_block()).map_err(damaged)?;
        }
        Ok(())
    }

    /// What fails at the end of the source is cut short, and anything else is damaged.
    fn end_early(&mut self, cause: FrameDecoderError) -> io::Result<()> {
        self.is_cut_short = self.source.fill_buf()?.is_empty();
        if self.is_cut_short { Ok(()) } else { Err(damaged(cause)) }
    }
}

fn damaged(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}

impl<R: BufRead> Read for ZstdStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 && self.decode()? {}
        self.decoder.read(buffer)
    }
}
