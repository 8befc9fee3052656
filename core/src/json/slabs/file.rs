//! Cuts a file into its slabs. Each has memory of its own, which is freed once it has been read.

use std::io::{self, Read};

use json_slabs::{
    FIXED_HEADER_SIZE, Header, SLAB_TABLE_ENTRY_SIZE, SlabDirectory, SlabTableEntry, SlabType,
};

use super::numbers::Numbers;
use crate::text::Repairs;
use crate::{Error, Result};

pub(super) enum Slab {
    Json(Vec<u8>),
    Numbers(Numbers),
}

/// All slabs, and which of them is the root.
pub(super) fn read(mut file: impl Read, repairs: &Repairs) -> Result<(Vec<Option<Slab>>, usize)> {
    let directory = read_directory(&mut file).map_err(|error| error.at("the table of slabs"))?;
    let mut order: Vec<_> = directory.entries.iter().enumerate().collect();
    order.sort_by_key(|(_, entry)| entry.start_offset);
    let mut slabs: Vec<Option<Slab>> = order.iter().map(|_| None).collect();
    let mut position = directory.header_and_table_size();
    for (index, entry) in order {
        let slab = advance(&mut file, &mut position, entry)
            .and_then(|()| read_slab(&mut file, entry, repairs));
        slabs[index] = Some(slab.map_err(|error| error.at(format!("slab {index}")))?);
    }
    // Only at its end does gzip check what it has inflated.
    io::copy(&mut file, &mut io::sink())?;
    Ok((slabs, directory.root_json_index()))
}

/// `SlabDirectory::read` would allocate for as many slabs as the header claims.
fn read_directory(file: &mut impl Read) -> Result<SlabDirectory> {
    let mut bytes = read_bytes(file, FIXED_HEADER_SIZE as u64)?;
    let slabs = Header::parse(&bytes).map_err(Error::new)?.slab_count as u64;
    bytes.append(&mut read_bytes(file, slabs * SLAB_TABLE_ENTRY_SIZE as u64)?);
    let directory = SlabDirectory::parse(&bytes).map_err(Error::new)?;
    match directory.root_entry().slab_type {
        SlabType::Json => Ok(directory),
        other => Err(Error::new(format!("the root slab holds {other} numbers, not JSON"))),
    }
}

/// Goes to the start of a slab, and leaves `position` at its end. An empty one may lie anywhere.
fn advance(file: &mut impl Read, position: &mut u64, entry: &SlabTableEntry) -> Result<()> {
    let gap = match entry.start_offset.checked_sub(*position) {
        Some(gap) => gap,
        None if entry.byte_length == 0 => 0,
        None => return Err(Error::new("it overlaps another slab, or the table of slabs")),
    };
    if io::copy(&mut file.take(gap), &mut io::sink())? < gap {
        return Err(Error::new("the file is cut short: it ends before this slab starts"));
    }
    *position += gap + entry.byte_length;
    Ok(())
}

fn read_slab(file: &mut impl Read, entry: &SlabTableEntry, repairs: &Repairs) -> Result<Slab> {
    let length = entry.byte_length;
    Ok(match entry.slab_type {
        SlabType::Json => Slab::Json(String::from_utf8(read_bytes(file, length)?).map_or_else(
            |invalid| {
                repairs.record();
                String::from_utf8_lossy(invalid.as_bytes()).into_owned().into_bytes()
            },
            String::into_bytes,
        )),
        kind @ (SlabType::Int32 | SlabType::Uint32) => Slab::Numbers(Numbers::Words {
            words: read_words(file, length)?,
            are_signed: kind == SlabType::Int32,
        }),
        kind => Slab::Numbers(Numbers::Bytes(kind, read_bytes(file, length)?)),
    })
}

fn read_bytes(file: &mut impl Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes)?;
    check_whole(bytes.len(), length).map(|()| bytes)
}

fn read_words(file: &mut impl Read, length: u64) -> Result<Vec<u32>> {
    const CHUNK_BYTES: u64 = 256 << 10;
    let mut slab = file.take(length);
    let (mut words, mut chunk) = (Vec::new(), Vec::with_capacity(length.min(CHUNK_BYTES) as usize));
    while (&mut slab).take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        words.extend(chunk.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        chunk.clear();
    }
    check_whole(words.len() * size_of::<u32>(), length).map(|()| words)
}

fn check_whole(found: usize, length: u64) -> Result<()> {
    if found as u64 == length {
        return Ok(());
    }
    Err(Error::new(format!("the file is cut short: it ends after {found} of these {length} bytes")))
}
