//! The machine code of a recorded build, with its source lines.

mod decode;

use std::collections::BTreeMap;
use std::path::PathBuf;

use profpipe_core::import::recorded::Recorded;
use profpipe_core::model::{LibId, Profile};
use profpipe_core::plugin::{Disassembler, Instruction, Routine};
use profpipe_core::{Error, Result, register_outside_tests};
use samply_symbols::object::{BinaryFormat, Object, ObjectSection, SectionKind};

use self::decode::{Decoded, decode};
use super::local;
use super::source::{Answer, Lookup};
use crate::binaries::elf::{Elf, Layout, Storage};
use crate::binaries::{Library, Need, Search};
use crate::demangle::demangled;

/// For a symbol of unknown size: how far its last sampled instruction may reach.
const LONGEST_INSTRUCTION: u64 = 15;

register_outside_tests!(Disassembler(disassemble));

fn disassemble(
    profile: &Profile,
    lib: LibId,
    [wanted, sampled]: [&[u64]; 2],
    dirs: &[PathBuf],
) -> Result<Vec<Routine>> {
    let lib = &profile.libs[lib];
    let mut library = Library::identify(lib).ok_or_else(|| {
        Error::new(format!("the profile does not say which build of {} ran", lib.name))
    })?;
    let mut search = Search::new(dirs, Recorded::of(profile));
    let (files, obstacles) = search.files_of(&library, Need::Code);
    let file = files.iter().find(|file| file.has_code && file.image.is_none()).ok_or_else(|| {
        let causes = String::from_iter(obstacles.iter().map(|obstacle| format!("; {obstacle}")));
        Error::new(format!("the recorded binary of {} was not found{causes}; name its folder with --symbol-dir", lib.name))
    })?;
    let storage = Storage::default();
    let opened = [storage.open(&file.location).map_err(Error::new)?];
    let (binary, layout) = (&opened[0], Layout::of(&opened));
    let base = layout.base;
    let address_of =
        |recorded: u64| match lib.has_file_offsets && binary.format() == BinaryFormat::Elf {
            true => layout.address_of(recorded),
            false => base.checked_add(recorded),
        };
    library.has_file_offsets = false;

    let wanted = Vec::from_iter(wanted.iter().filter_map(|&recorded| address_of(recorded)));
    let symbols = Places::look_up(wanted.iter().copied(), &library, base, &mut search)?;
    let mut extents: BTreeMap<u64, (u64, String)> = BTreeMap::new();
    for (address, symbol) in wanted.iter().filter_map(|&it| Some((it, symbols.at(it)?))) {
        let start = base.saturating_add(symbol.start);
        let end = symbol.size.map_or(address.saturating_add(LONGEST_INSTRUCTION), |size| {
            start.saturating_add(size.into())
        });
        let known = extents.entry(start).or_insert_with(|| (end, name_of(symbol)));
        known.0 = end.max(known.0);
    }
    if extents.is_empty() {
        return Err(Error::new(format!("{} does not say where its code starts", file.location)));
    }

    let sampled = BTreeMap::from_iter(sampled.iter().filter_map(|&it| Some((address_of(it)?, it))));
    let mut decoded = Vec::new();
    for (start, (end, name)) in extents {
        let code = bytes_of(binary, start, end)
            .ok_or_else(|| Error::new(format!("{} has no code at {start:#x}", file.location)))?;
        decoded.push((name, end, decode(binary.architecture(), code, start)?));
    }
    let all = decoded.iter().flat_map(|(_, _, code)| code);
    let addresses = all.flat_map(|it| [Some(it.address), it.target]).flatten();
    let places = Places::look_up(addresses, &library, base, &mut search)?;
    let routine = |(name, end, code): (String, u64, Vec<Decoded>)| {
        let ends = code.iter().skip(1).map(|next| next.address).chain([end]);
        let within = |(it, end): (&Decoded, u64)| {
            places.instruction(
                it,
                sampled.range(it.address..end).map(|(_, &recorded)| recorded).collect(),
            )
        };
        Routine { name, instructions: code.iter().zip(ends).map(within).collect() }
    };
    Ok(decoded.into_iter().map(routine).collect())
}

fn bytes_of<'a>(binary: &Elf<'a>, start: u64, end: u64) -> Option<&'a [u8]> {
    let mut sections = binary.sections().filter(|section| section.kind() == SectionKind::Text);
    sections.find_map(|section| {
        let (offset, data) = (start.checked_sub(section.address())?, section.data().ok()?);
        let rest = data.get(usize::try_from(offset).ok()?..).filter(|rest| !rest.is_empty())?;
        Some(&rest[..rest.len().min(usize::try_from(end.checked_sub(start)?).ok()?)])
    })
}

fn name_of(symbol: &Answer) -> String {
    demangled(&symbol.outer.name).unwrap_or_else(|| symbol.outer.name.to_string())
}

struct Places {
    lookup: Lookup,
    base: u64,
}

fn relative(address: u64, base: u64) -> Option<u32> {
    address.checked_sub(base)?.try_into().ok()
}

impl Places {
    /// Asks the build's symbols and debug information.
    fn look_up(
        addresses: impl Iterator<Item = u64>,
        library: &Library,
        base: u64,
        search: &mut Search,
    ) -> Result<Self> {
        let addresses = addresses.filter_map(|address| relative(address, base)).collect();
        let mut lookup = Lookup::new(library.clone(), addresses);
        let no_downloads = |_: &[&Library]| Ok(Vec::new());
        local::resolve(search, std::slice::from_mut(&mut lookup), no_downloads)?;
        Ok(Self { lookup, base })
    }

    fn at(&self, address: u64) -> Option<&Answer> {
        self.lookup.answer(relative(address, self.base)?)
    }

    fn instruction(&self, decoded: &Decoded, sampled: Vec<u64>) -> Instruction {
        let call = self.at(decoded.address).map(|it| it.inlines.last().unwrap_or(&it.outer));
        let callee = decoded
            .target
            .and_then(|to| self.at(to).filter(|it| self.base.saturating_add(it.start) == to));
        Instruction {
            address: decoded.address,
            text: callee.map_or_else(
                || decoded.text.clone(),
                |it| format!("{} <{}>", decoded.text, name_of(it)),
            ),
            file: call.and_then(|call| call.file.as_deref()).map(Into::into),
            line: call.and_then(|call| call.line),
            sampled,
        }
    }
}
