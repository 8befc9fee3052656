//! Decompresses and decodes on another thread, while this one parses.

use std::io::{self, Cursor, Read};
use std::sync::mpsc;

/// Small enough to stay in a core's cache between the decoder and the parser.
pub(super) const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 16;

pub(super) fn chunks<T: Send + 'static, E: From<io::Error> + Send + 'static>(
    mut chunks: impl Iterator<Item = Result<T, E>> + Send + 'static,
) -> impl Iterator<Item = Result<T, E>> + Send {
    let (sender, receiver) = mpsc::sync_channel(CHUNKS_AHEAD);
    // The end is sent too, so that a thread that died is not taken for the end of the file.
    std::thread::spawn(move || {
        let _ = chunks.try_for_each(|c| sender.send(Some(c))).and_then(|()| sender.send(None));
    });
    let died = || Some(Err(io::Error::other("reading stopped unexpectedly").into()));
    std::iter::from_fn(move || receiver.recv().unwrap_or_else(|_| died())).fuse()
}

/// Reads until the buffer is full or the input ends. `read_to_end` would ask for a little at a time,
/// and inflating copies its window after each read.
pub(super) fn fill(reader: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match reader.read(&mut buffer[length..]) {
            Ok(0) => break,
            Ok(more) => length += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(length)
}

pub(crate) fn bytes(mut bytes: Box<dyn Read + Send>) -> Box<dyn Read + Send> {
    let read = move || {
        let mut chunk = vec![0; CHUNK_BYTES];
        let length = fill(&mut bytes, &mut chunk).inspect(|&length| chunk.truncate(length));
        length.map(|length| (length > 0).then_some(chunk)).transpose()
    };
    Box::new(Joined { chunks: chunks(std::iter::from_fn(read)), current: Cursor::default() })
}

struct Joined<I> {
    chunks: I,
    current: Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = io::Result<Vec<u8>>>> Read for Joined<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(self.chunks.next().transpose()?.unwrap_or_default());
        }
        self.current.read(buffer)
    }
}
