//! Columns of numbers in forms that gzip packs well. `page/data.js` reads them.

use std::io::{self, Write};

use prost::encoding::encode_varint;

#[derive(Default)]
pub(super) struct Integers {
    len: usize,
    varints: Vec<u8>,
}

impl Integers {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn push(&mut self, number: usize) {
        self.len += 1;
        encode_varint(number as u64, &mut self.varints);
    }

    pub(super) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        write_length(self.len, out)?;
        out.write_all(&self.varints)
    }
}

/// The first byte of every number, then the second of every number, and so on.
pub(super) fn write_floats(numbers: &[f64], out: &mut impl Write) -> io::Result<()> {
    write_length(numbers.len(), out)?;
    (0..size_of::<f64>()).try_for_each(|byte| {
        out.write_all(&Vec::from_iter(numbers.iter().map(|number| number.to_le_bytes()[byte])))
    })
}

pub(super) fn write_length(length: usize, out: &mut impl Write) -> io::Result<()> {
    let mut varint = Vec::new();
    encode_varint(length as u64, &mut varint);
    out.write_all(&varint)
}
