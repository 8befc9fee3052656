//! Files, lines and inlined calls, also from `.dwo`, `.dwp` and `dwz` files.

use std::borrow::Cow;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::gimli::{self, DwarfPackage, EndianSlice, RunTimeEndian};
use addr2line::{Context, LookupContinuation, LookupResult, SplitDwarfLoad};
use samply_symbols::object::{self, Object, ObjectSection};

use super::names::Names;
use crate::binaries::contents::Location;
use crate::binaries::elf::{Elf, Storage, endian_of};
use crate::binaries::identity::File;
use crate::binaries::{hex, usual_paths};
use crate::symbolicate::source::Call;

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

pub(super) struct Dwarf<'a> {
    context: Context<Reader<'a>>,
    package: Option<DwarfPackage<Reader<'a>>>,
    /// All files of the build, since split DWARF may lie beside any.
    files: &'a [&'a File],
    storage: &'a Storage,
}

impl<'a> Dwarf<'a> {
    /// `elf` is the first of `files`.
    pub(super) fn read(
        elf: &Elf<'a>,
        files: &'a [&'a File],
        dirs: &[PathBuf],
        storage: &'a Storage,
    ) -> Result<Self, Box<dyn Error>> {
        let mut dwarf =
            gimli::Dwarf::load(|id| section(elf, needed(id).then(|| id.name()), storage))?;
        if let Some(shared) = supplement(elf, &files[0].location, dirs, storage) {
            dwarf.load_sup(|id| section(&shared, needed(id).then(|| id.name()), storage))?;
        }
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
        let package = files.iter().find_map(|file| {
            let package = storage
                .open(&Location::File(file.location.path()?.with_added_extension("dwp")))
                .ok()?;
            let read = |id: gimli::SectionId| {
                section(&package, id.dwo_name(), storage).map_err(Box::<dyn Error>::from)
            };
            DwarfPackage::load(read, Reader::new(&[], endian_of(&package))).ok()
        });
        Ok(Self { context: Context::from_dwarf(dwarf)?, package, files, storage })
    }

    /// Innermost first. Where the debug information is damaged, there are none.
    pub(super) fn calls_at(&self, address: u64, names: &mut Names) -> Vec<Call> {
        let mut lookup = self.context.find_frames(address);
        let frames = loop {
            match lookup {
                LookupResult::Output(frames) => break frames,
                LookupResult::Load { load, continuation } => {
                    // addr2line reads the main file's line table with the split unit's strings.
                    let debug_line_str = load.parent.debug_line_str;
                    let unit = self.split_unit(&load);
                    let unit = unit.map(|unit| gimli::Dwarf { debug_line_str, ..unit });
                    lookup = continuation.resume(unit.map(Arc::new))
                }
            }
        };
        let (Ok(mut frames), mut calls) = (frames, Vec::new()) else { return Vec::new() };
        loop {
            let frame = match frames.next() {
                Ok(Some(frame)) => frame,
                Ok(None) => return calls,
                Err(_) => return Vec::new(),
            };
            let mut call =
                Call::new(None, None, frame.location.as_ref().and_then(|place| place.line));
            call.file = frame.location.and_then(|place| place.file).map(|file| names.file(file));
            if let Some(function) = frame.function {
                call.name = names.function(&function.name);
            }
            calls.push(call);
        }
    }

    /// A `.dwo` file of another build has another id, and is not used.
    fn split_unit(&self, load: &SplitDwarfLoad<Reader<'a>>) -> Option<gimli::Dwarf<Reader<'a>>> {
        if let Some(unit) = self
            .package
            .as_ref()
            .and_then(|package| package.find_cu(load.dwo_id, &load.parent).ok()?)
        {
            return Some(unit);
        }
        let folder = load.comp_dir.map(|folder| folder.to_string_lossy()).unwrap_or_default();
        let recorded = Path::new(&*folder).join(&*load.path?.to_string_lossy());
        self.files.iter().find_map(|file| {
            let dwo = self.storage.open(&file.location.recorded_or_beside(&recorded)?).ok()?;
            let mut unit =
                gimli::Dwarf::load(|id| section(&dwo, id.dwo_name(), self.storage)).ok()?;
            unit.make_dwo(&load.parent);
            let mut headers = unit.units();
            let ids = std::iter::from_fn(|| headers.next().ok()?)
                .map(|header| unit.unit(header).ok()?.dwo_id);
            ids.flatten().any(|id| id == load.dwo_id).then_some(unit)
        })
    }
}

/// Where variables live takes much of a debug file, and is not read.
fn needed(id: gimli::SectionId) -> bool {
    use gimli::SectionId::{DebugLoc, DebugLocLists, DebugTypes};
    !matches!(id, DebugLoc | DebugLocLists | DebugTypes)
}

fn section<'a>(
    elf: &Elf<'a>,
    name: Option<&str>,
    storage: &'a Storage,
) -> Result<Reader<'a>, object::Error> {
    let bytes = match name
        .and_then(|name| elf.section_by_name(name))
        .map(|it| it.uncompressed_data())
        .transpose()?
    {
        Some(Cow::Borrowed(bytes)) => bytes,
        Some(Cow::Owned(bytes)) => storage.sections.alloc(bytes),
        None => &[],
    };
    Ok(Reader::new(bytes, endian_of(elf)))
}

/// The file in which `dwz` keeps what several debug files share.
fn supplement<'a>(
    elf: &Elf<'a>,
    location: &Location,
    dirs: &[PathBuf],
    storage: &'a Storage,
) -> Option<Elf<'a>> {
    let (path, id) = elf.gnu_debugaltlink().ok()??;
    let by_id = usual_paths::by_build_id(&hex(id), dirs).into_iter().map(Location::File);
    let locations =
        location.recorded_or_beside(Path::new(str::from_utf8(path).ok()?)).into_iter().chain(by_id);
    locations
        .filter_map(|location| storage.open(&location).ok())
        .find(|shared| shared.build_id() == Ok(Some(id)))
}
