//! Compresses on all cores into a single gzip member, since browsers read only the first.
//!
//! Blocks have a fixed size, and each is primed with the end of the one before, so the bytes do
//! not depend on the number of threads.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};

use flate2::{Compress, Compression, Crc, FlushCompress, Status};

const BLOCK_BYTES: usize = 512 << 10;
const WINDOW_BYTES: usize = 32 << 10;
const LEVEL: u32 = 3;
/// Deflate, no name, no time, unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// A compressed block, and the checksum of what it holds.
type Deflated = (Vec<u8>, Crc);

pub(crate) struct GzipWriter<W> {
    out: W,
    /// The end of the previous block, and then the block being filled.
    block: Vec<u8>,
    primer_length: usize,
    pending: VecDeque<Receiver<io::Result<Deflated>>>,
    crc: Crc,
}

impl<W: Write> GzipWriter<W> {
    pub(crate) fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&HEADER)?;
        Ok(Self {
            out,
            block: Vec::new(),
            primer_length: 0,
            pending: VecDeque::new(),
            crc: Crc::new(),
        })
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.dispatch(FlushCompress::Finish);
        self.write_finished_blocks(0)?;
        self.out.write_all(&self.crc.sum().to_le_bytes())?;
        self.out.write_all(&self.crc.amount().to_le_bytes())
    }

    fn dispatch(&mut self, flush: FlushCompress) {
        let mut next = Vec::with_capacity(WINDOW_BYTES + BLOCK_BYTES);
        next.extend_from_slice(&self.block[self.block.len().saturating_sub(WINDOW_BYTES)..]);
        let primer_length = std::mem::replace(&mut self.primer_length, next.len());
        let block = std::mem::replace(&mut self.block, next);
        let (sender, receiver) = mpsc::channel();
        self.pending.push_back(receiver);
        rayon::spawn(move || {
            let (primer, data) = block.split_at(primer_length);
            let _ = sender.send(deflate(primer, data, flush));
        });
    }

    fn write_finished_blocks(&mut self, may_remain: usize) -> io::Result<()> {
        let finished = self.pending.len().saturating_sub(may_remain);
        for receiver in self.pending.drain(..finished) {
            let (bytes, crc) = receiver.recv().map_err(io::Error::other)??;
            self.crc.combine(&crc);
            self.out.write_all(&bytes)?;
        }
        Ok(())
    }
}

impl<W: Write> Write for GzipWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.block.len() == self.primer_length + BLOCK_BYTES {
            self.dispatch(FlushCompress::Sync);
            self.write_finished_blocks(3 * rayon::current_num_threads())?;
        }
        let length = bytes.len().min(self.primer_length + BLOCK_BYTES - self.block.len());
        self.block.extend_from_slice(&bytes[..length]);
        Ok(length)
    }

    /// Does nothing: ending a block early would change the output.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn deflate(primer: &[u8], data: &[u8], flush: FlushCompress) -> io::Result<Deflated> {
    let mut compressor = Compress::new(Compression::new(LEVEL), false);
    if !primer.is_empty() {
        compressor.set_dictionary(primer)?;
    }
    // Room for data that grows, so that one call always finishes.
    let mut bytes = Vec::with_capacity(data.len() + data.len() / 4 + 1024);
    let status = compressor.compress_vec(data, &mut bytes, flush)?;
    if status == Status::BufError || bytes.len() == bytes.capacity() {
        return Err(io::Error::other("a block did not fit its buffer"));
    }
    let mut crc = Crc::new();
    crc.update(data);
    Ok((bytes, crc))
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    fn compressed(data: &[u8], write_size: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = GzipWriter::new(&mut bytes).unwrap();
        data.chunks(write_size).for_each(|chunk| writer.write_all(chunk).unwrap());
        writer.finish().unwrap();
        bytes
    }

    #[test]
    fn the_first_member_holds_everything_however_it_was_written() {
        let text: Vec<u8> =
            (0..400_000).flat_map(|n| format!("{},", n % 9973).into_bytes()).collect();
        let states = std::iter::successors(Some(1_u64), |s| {
            Some(s.wrapping_mul(6364136223846793005).wrapping_add(1))
        });
        let noise: Vec<u8> =
            states.map(|state| (state >> 56) as u8).take(BLOCK_BYTES + 5).collect();
        for data in [&text[..0], &text[..BLOCK_BYTES], &text[..], &noise[..]] {
            let bytes = compressed(data, 1000);
            let mut decoder = flate2::bufread::GzDecoder::new(&bytes[..]);
            let mut restored = Vec::new();
            decoder.read_to_end(&mut restored).unwrap();
            assert!(restored == data);
            assert!(decoder.into_inner().is_empty());
            assert!(bytes == compressed(data, 3 * BLOCK_BYTES));
        }
    }
}
