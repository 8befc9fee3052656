//! JsonSlabs, a container for JSON in which `{"$s":7}` stands for slab 7 of the file: an array of
//! binary numbers, or further JSON.
//!
//! [`JsonReader`](super::JsonReader) follows such references by itself, and
//! [`JsonWriter`](super::JsonWriter) makes them, so a format needs no second reader or writer.

mod file;
mod numbers;
mod references;
mod write;

#[cfg(test)]
mod tests;

pub(super) use references::Slabs;
pub use write::Element;
pub(super) use write::SlabWriter;

/// What a JsonSlabs file starts with.
pub const SLABS_MAGIC: [u8; 8] = json_slabs::MAGIC;
