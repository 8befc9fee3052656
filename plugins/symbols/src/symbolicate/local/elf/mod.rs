//! ELF files. A binary and its separate debug file each hold a part of what is needed, so all the
//! files of one build are read together.

mod dwarf;
mod names;
mod plt;
mod symbols;

use std::path::PathBuf;

use samply_symbols::object::{Object, ObjectKind};
use samply_symbols::relative_address_base;

use self::dwarf::Dwarf;
use self::names::Names;
use self::symbols::Symbols;
use super::Wanted;
use crate::binaries::elf::{Layout, Storage};
use crate::binaries::identity::File;
use crate::symbolicate::source::{Answer, Call};

/// `files` are of one build, those with debug information first.
pub fn look_up(
    files: &[&File],
    dirs: &[PathBuf],
    wanted: &[Wanted],
) -> Result<Vec<(usize, Answer)>, String> {
    let storage = Storage::default();
    let elves = storage.open_all(files)?;
    let Some(first) = elves.first() else { return Ok(Vec::new()) };
    // Each section of a kernel module starts at 0, so an address could be in any.
    if first.kind() == ObjectKind::Relocatable {
        return Err(format!("{} is not linked, so it has no addresses", files[0].location));
    }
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
        let start = symbol.start.checked_sub(base)?;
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

/// Leaves out the offsets in the file that lie in no code.
pub fn relative_addresses(
    files: &[&File],
    offsets: impl Iterator<Item = Wanted>,
) -> Result<Vec<Wanted>, String> {
    let layout = Layout::of(&Storage::default().open_all(files)?);
    let relative = |(slot, offset): Wanted| {
        Some((slot, layout.address_of(offset.into())?.checked_sub(layout.base)?.try_into().ok()?))
    };
    Ok(offsets.filter_map(relative).collect())
}
