//! Opens ELF files, and tells where their code is.

mod layout;
mod unwind_ranges;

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
        const LARGEST: usize = 256 << 20;
        let mut compressed = elf.section_by_name(".gnu_debugdata")?.data().ok()?;
        // Only the pages that are written take memory.
        let mut plain = std::io::Cursor::new(vec![0; LARGEST].into_boxed_slice());
        lzma_rs::xz_decompress(&mut compressed, &mut plain).ok()?;
        object::File::parse(
            &self.sections.alloc(plain.get_ref()[..plain.position() as usize].to_vec())[..],
        )
        .ok()
    }
}

pub fn endian_of(elf: &Elf) -> RunTimeEndian {
    if elf.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big }
}
