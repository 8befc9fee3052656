//! Tells what kind of file something is, and of which build.

use std::error::Error;
use std::panic::catch_unwind;

use profpipe_core::plugin::open_side_file;
use samply_symbols::debugid::DebugId;
use samply_symbols::object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use samply_symbols::object::{self, Endian, Endianness, FileKind, Object, ObjectSection, ReadRef};
use samply_symbols::{DebugIdExt, debug_id_and_code_id_for_jitdump, debug_id_for_object, pdb};

use super::contents::{Bytes, Location};
use super::{Library, hex};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Elf,
    MachO,
    Breakpad,
    /// PE, PDB and jitdump.
    Other,
}

/// A file of the recorded build.
pub struct File {
    pub location: Location,
    pub format: Format,
    pub id: DebugId,
    pub has_debug_info: bool,
    /// A separate debug file has none, and no unwind tables either.
    pub has_code: bool,
    /// Set where the location is a dyld shared cache: the library's path within it.
    pub image: Option<String>,
}

#[derive(Clone)]
pub struct Identity {
    pub location: Location,
    pub format: Format,
    /// A universal binary has one for each architecture.
    pub ids: Vec<DebugId>,
    /// An ELF file's, in hexadecimal.
    pub build_id: Option<String>,
    pub has_debug_info: bool,
    pub has_code: bool,
    /// The name and the checksum of an ELF binary's separate debug file.
    pub debug_link: Option<(String, u32)>,
}

impl Identity {
    pub fn of_build(&self, library: &Library) -> Result<File, String> {
        match (self.ids.iter().find(|&&id| library.has_id(id)), self.ids.first()) {
            (Some(&id), _) => Ok(self.file(id)),
            (None, Some(&other)) => Err(library.mismatch(&self.location.to_string(), other)),
            (None, None) => Err(format!("{} has no id to check", self.location)),
        }
    }

    pub fn file(&self, id: DebugId) -> File {
        let Self { location, format, has_debug_info, has_code, .. } = self.clone();
        File { location, format, id, has_debug_info, has_code, image: None }
    }
}

pub fn identify(location: &Location) -> Result<Identity, String> {
    let read = || {
        let identity =
            read(location, &location.open()?).map_err(|cause| location.unreadable(cause))?;
        identity.ok_or_else(|| format!("{location} is not a usable binary or debug file"))
    };
    catch_unwind(read).unwrap_or_else(|_| Err(format!("{location} is damaged")))
}

fn read(location: &Location, bytes: &Bytes) -> Result<Option<Identity>, Box<dyn Error>> {
    let head = ReadRef::read_bytes_at(bytes, 0, bytes.len().min(256)).unwrap_or_default();
    let mut identity = Identity {
        location: location.clone(),
        format: Format::Other,
        ids: Vec::new(),
        build_id: None,
        has_debug_info: false,
        has_code: false,
        debug_link: None,
    };
    let of_symbols = |format, id: Option<DebugId>| {
        let ids = Vec::from_iter(id);
        Ok(Some(Identity { format, ids, has_debug_info: true, ..identity.clone() }))
    };
    if head.starts_with(b"MODULE ") {
        let id =
            String::from_utf8_lossy(head).split_whitespace().nth(3).map(DebugId::from_breakpad);
        return of_symbols(Format::Breakpad, id.and_then(Result::ok));
    }
    if let Some(path) = location.path().filter(|_| head.starts_with(b"Microsoft C/C++ MSF")) {
        let mut pdb = pdb::PDB::open(open_side_file(path)?)?;
        let about = pdb.pdb_information()?;
        // Tools that edit a PDB raise its own age, but not the one that the binary knows it by.
        let age = pdb.debug_information()?.age().unwrap_or(about.age);
        return of_symbols(Format::Other, Some(DebugId::from_parts(about.guid, age)));
    }
    if let Some(id) = jitdump_id(head) {
        return of_symbols(Format::Other, Some(id));
    }
    let (format, members) = match FileKind::parse(bytes) {
        Ok(FileKind::Elf32 | FileKind::Elf64) => (Format::Elf, vec![(0, bytes.len())]),
        Ok(FileKind::MachO32 | FileKind::MachO64) => (Format::MachO, vec![(0, bytes.len())]),
        Ok(FileKind::Pe32 | FileKind::Pe64) => (Format::Other, vec![(0, bytes.len())]),
        Ok(FileKind::MachOFat32) => (Format::MachO, ranges(MachOFatFile32::parse(bytes)?.arches())),
        Ok(FileKind::MachOFat64) => (Format::MachO, ranges(MachOFatFile64::parse(bytes)?.arches())),
        _ => return Ok(None),
    };
    identity.format = format;
    for (start, size) in members {
        let object = object::File::parse(bytes.range(start, size))?;
        identity.ids.extend(id_of_code(&object, bytes).or_else(|| debug_id_for_object(&object)));
        identity.has_debug_info |= has_dwarf(&object);
        identity.has_code |=
            object.section_by_name(".text").is_some_and(|it| it.file_range().is_some());
        identity.build_id = object.build_id().ok().flatten().map(hex);
        let link = object.gnu_debuglink().ok().flatten();
        identity.debug_link =
            link.map(|(name, checksum)| (String::from_utf8_lossy(name).into(), checksum));
    }
    Ok(Some(identity))
}

/// That of an ELF file without a build id. `debug_id_for_object` would read all of its code for it.
fn id_of_code<'a>(object: &object::File<'a, impl ReadRef<'a>>, bytes: &Bytes) -> Option<DebugId> {
    let is_elf = object.format() == object::BinaryFormat::Elf;
    let text = object.section_by_name(".text").filter(|_| is_elf && object.build_id() == Ok(None));
    let (start, size) = text?.file_range()?;
    let first_page = ReadRef::read_bytes_at(bytes, start, size.min(4096)).ok()?;
    Some(DebugId::from_text_first_page(first_page, object.is_little_endian()))
}

fn has_dwarf<'a>(object: &impl Object<'a>) -> bool {
    let section =
        object.section_by_name(".debug_info").or_else(|| object.section_by_name(".zdebug_info"));
    section.is_some_and(|section| section.file_range().is_some())
}

fn ranges(members: &[impl FatArch]) -> Vec<(u64, u64)> {
    members.iter().map(FatArch::file_range).collect()
}

/// samply makes it of the header's machine, process id and time.
fn jitdump_id(head: &[u8]) -> Option<DebugId> {
    let endian = match head.get(..4)? {
        b"DTiJ" => Endianness::Little,
        b"JiTD" => Endianness::Big,
        _ => return None,
    };
    let machine = endian.read_u32_bytes(*head.get(12..)?.first_chunk()?);
    let pid = endian.read_u32_bytes(*head.get(20..)?.first_chunk()?);
    let time = endian.read_u64_bytes(*head.get(24..)?.first_chunk()?);
    Some(debug_id_and_code_id_for_jitdump(pid, time, machine).0)
}
