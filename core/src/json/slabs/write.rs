//! Collects the slabs of a file, whose table must precede them all.

use std::io::{self, Write};

use json_slabs::{
    Builder, FIXED_HEADER_SIZE, SLAB_TABLE_ENTRY_SIZE, SlabPlaceholder, SlabPrimitive, SlabType,
    StreamedSlab,
};
use memchr::memmem;

use crate::{Error, Result};

/// The most that a slab takes besides its content: its entry in the table, and padding.
const OVERHEAD: usize = SLAB_TABLE_ENTRY_SIZE + 7;

/// The type that a column has in a slab.
#[derive(Clone, Copy)]
pub enum Element {
    /// Bytes.
    U8,
    /// Signed integers of 32 bits.
    I32,
    /// Floating-point numbers of 64 bits.
    F64,
}

impl Element {
    /// A slab has no null, for which NaN stands.
    pub(in crate::json) fn holds(self, number: f64) -> bool {
        match self {
            Self::U8 => f64::from(number as u8) == number,
            Self::I32 => f64::from(number as i32) == number,
            Self::F64 => number.is_finite(),
        }
    }
}

/// Encodes its numbers a chunk at a time; the crate's own slab makes a write for each.
struct NumberSlab<I>(I);

impl<T: SlabPrimitive, I: ExactSizeIterator<Item = T>> StreamedSlab for NumberSlab<I> {
    fn slab_type(&self) -> SlabType {
        T::SLAB_TYPE
    }

    fn byte_length(&self) -> usize {
        self.0.len() * size_of::<T>()
    }

    fn write(self: Box<Self>, out: &mut dyn Write) -> io::Result<()> {
        let (mut left, mut numbers) = (self.byte_length(), self.0);
        let mut buffer = [0; 16 << 10];
        while left > 0 {
            let length = left.min(buffer.len());
            let chunk = &mut buffer[..length];
            for (bytes, number) in chunk.chunks_exact_mut(size_of::<T>()).zip(&mut numbers) {
                bytes.copy_from_slice(number.to_le_bytes().as_ref());
            }
            out.write_all(chunk)?;
            left -= length;
        }
        Ok(())
    }
}

/// What is written to it goes into the JSON slab that is open.
#[derive(Default)]
pub(in crate::json) struct SlabWriter<'a> {
    builder: Builder<'a>,
    pub text: Vec<u8>,
    size: u64,
    slabs: usize,
    /// How many objects in the finished JSON start as a reference does.
    references: usize,
}

impl<'a> SlabWriter<'a> {
    /// The numbers are not computed until the file is written.
    pub fn add_numbers<T: SlabPrimitive + 'a>(
        &mut self,
        numbers: impl ExactSizeIterator<Item = T> + 'a,
    ) -> Result<SlabPlaceholder> {
        self.count_slab(numbers.len().saturating_mul(size_of::<T>()))?;
        Ok(self.builder.add_streamed_slab(Box::new(NumberSlab(numbers))))
    }

    pub fn add_as(&mut self, element: Element, numbers: Vec<f64>) -> Result<SlabPlaceholder> {
        let numbers = numbers.into_iter();
        match element {
            Element::U8 => self.add_numbers(numbers.map(|number| number as u8)),
            Element::I32 => self.add_numbers(numbers.map(|number| number as i32)),
            Element::F64 => self.add_numbers(numbers),
        }
    }

    /// Makes a slab of the open text, and goes on with `outer`.
    pub fn add_text(&mut self, outer: Vec<u8>) -> Result<SlabPlaceholder> {
        self.count_slab(0)?;
        self.count_references();
        Ok(self.builder.add_json_slab(std::mem::replace(&mut self.text, outer)))
    }

    /// Writes the file, with the open text as its root.
    pub fn finish(mut self, mut out: &mut dyn Write) -> Result<()> {
        self.count_references();
        if self.references != self.slabs {
            return Err(Error::new(
                "the profile has an object with the key `$s`, which JsonSlabs reserves; write it as JSON",
            ));
        }
        Ok(self.builder.to_writer(&self.text, &mut out)?)
    }

    fn count_references(&mut self) {
        self.references += memmem::find_iter(&self.text, br#"{"$s":"#).count();
    }

    fn count_slab(&mut self, bytes: usize) -> io::Result<()> {
        self.slabs += 1;
        self.grow(bytes.saturating_add(OVERHEAD))
    }

    /// The builder would let offsets wrap round.
    fn grow(&mut self, bytes: usize) -> io::Result<()> {
        self.size = self.size.saturating_add(bytes as u64);
        if self.size > u64::from(u32::MAX) - (FIXED_HEADER_SIZE + OVERHEAD) as u64 {
            return Err(io::Error::other(
                "a JsonSlabs file cannot be larger than 4 GiB, uncompressed; write this profile as JSON",
            ));
        }
        Ok(())
    }
}

impl Write for SlabWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.grow(bytes.len())?;
        self.text.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
