//! ELF files. A binary and its separate debug file each hold a part of what is needed, so all the
//! files of one build are read together.

mod dwarf;
mod layout;
mod names;
mod plt;
mod symbols;
mod unwind_ranges;

use std::path::PathBuf;

use samply_symbols::object::{self, Object, ObjectSection};
use samply_symbols::relative_address_base;
use typed_arena::Arena;

use self::dwarf::Dwarf;
pub use self::layout::relative_addresses;
use self::names::Names;
use self::symbols::Symbols;
use super::Wanted;
use super::contents::{Bytes, Location};
use super::identity::File;
use crate::transforms::symbolicate::source::{Answer, Call};

type Elf<'a> = object::File<'a, &'a Bytes>;

/// Keeps files and decompressed sections for as long as their parsers need them.
#[derive(Default)]
struct Storage {
    files: Arena<Bytes>,
    sections: Arena<Vec<u8>>,
}

impl Storage {
    fn open(&self, location: &Location) -> Result<Elf<'_>, String> {
        Elf::parse(self.files.alloc(location.open()?)).map_err(|cause| location.unreadable(cause))
    }

    /// Fedora and Android leave the symbols of a stripped binary in it, as a compressed ELF file.
    fn mini_debug_info(&self, elf: &Elf) -> Option<object::File<'_>> {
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

/// `files` are of one build, those with debug information first.
pub fn look_up(
    files: &[&File],
    dirs: &[PathBuf],
    wanted: &[Wanted],
) -> Result<Vec<(usize, Answer)>, String> {
    let storage = Storage::default();
    let elves =
        files.iter().map(|file| storage.open(&file.location)).collect::<Result<Vec<Elf>, _>>()?;
    let Some(first) = elves.first() else { return Ok(Vec::new()) };
    let base = relative_address_base(first);
    let mini = elves.iter().find_map(|elf| storage.mini_debug_info(elf));
    let symbols = Symbols::of(&elves, mini.as_ref());
    let dwarf = match files[0].has_debug_info {
        true => Some(
            Dwarf::read(first, files, dirs, &storage)
                .map_err(|cause| files[0].location.unreadable(cause))?,
        ),
        false => None,
    };

    let mut names = Names::default();
    let mut answer = |relative: u32| {
        let address = base.checked_add(relative.into())?;
        let symbol = symbols.at(address)?;
        let start = u32::try_from(symbol.start.checked_sub(base)?).ok()?;
        let mut calls =
            dwarf.as_ref().map_or_else(Vec::new, |dwarf| dwarf.calls_at(address, &mut names));
        let mut outer = calls.pop().unwrap_or_else(|| Call::new(None, None, None));
        // The symbol comes first, as in perf and llvm-symbolizer: for a lambda, or in an anonymous
        // namespace, DWARF may have only a bare name such as `operator()`.
        match &symbol.name {
            Some(name) => outer.name = names.function(name),
            None if *outer.name == *Call::UNNAMED => outer.name = format!("fun_{start:x}").into(),
            None => {}
        }
        calls.reverse();
        Some(Answer {
            start,
            size: symbol.size.and_then(|size| size.try_into().ok()),
            outer,
            inlines: calls,
        })
    };
    Ok(wanted.iter().filter_map(|&(slot, address)| Some((slot, answer(address)?))).collect())
}
