//! Opens ELF files, and tells where their code is.

mod layout;
mod unwind_ranges;

use std::io::Read;

use addr2line::gimli::RunTimeEndian;
use samply_symbols::object::{self, Object, ObjectSection};
use typed_arena::Arena;

pub use self::layout::Layout;
pub use self::unwind_ranges::unwind_ranges;
use super::contents::{Bytes, Location};
use super::identity::File;

pub type Elf<'a> = object::File<'a, &'a Bytes>;

/// Keeps files and decompressed sections for as long as their parsers need them.
#[derive(Default)]
pub struct Storage {
    files: Arena<Bytes>,
    pub sections: Arena<Vec<u8>>,
}

impl Storage {
    pub fn open(&self, location: &Location) -> Result<Elf<'_>, String> {
        Elf::parse(self.files.alloc(location.open()?)).map_err(|cause| location.unreadable(cause))
    }

    pub fn open_all(&self, files: &[&File]) -> Result<Vec<Elf<'_>>, String> {
        files.iter().map(|file| self.open(&file.location)).collect()
    }

    /// Fedora and Android leave the symbols of a stripped binary in it, as a compressed ELF file.
    pub fn mini_debug_info(&self, elf: &Elf) -> Option<object::File<'_>> {
        const LARGEST: u32 = 256 << 20;
        let compressed = elf.section_by_name(".gnu_debugdata")?.data().ok()?;
        let reader = lzma_rust2::XzReader::new_mem_limit(compressed, false, LARGEST >> 10);
        let mut plain = Vec::new();
        reader.take(LARGEST.into()).read_to_end(&mut plain).ok()?;
        object::File::parse(&self.sections.alloc(plain)[..]).ok()
    }
}

pub fn endian_of(elf: &Elf) -> RunTimeEndian {
    if elf.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big }
}
