//! Without a dSYM, a Mach-O binary's lines are in the object files that it names. ThinLTO calls a
//! function `f.llvm.123` there, while the binary may call it `f`.

use std::path::Path;

use rustc_hash::FxHashMap;
use samply_symbols::ExternalFileAddressInFileRef::{MachoOsoArchive, MachoOsoObject};
use samply_symbols::object::read::archive::ArchiveFile;
use samply_symbols::object::{self, Object, ObjectSymbol};
use samply_symbols::{ExternalFileAddressRef, ExternalFileRef};

use crate::binaries::contents::Location;

/// By name without the suffix.
type Spellings = FxHashMap<Vec<u8>, Vec<u8>>;

/// By path, and by member of an archive.
#[derive(Default)]
pub struct ObjectFiles(FxHashMap<(String, Option<String>), Spellings>);

impl ObjectFiles {
    /// The same place, by the name that the object file has for its symbol.
    pub fn respelled(
        &mut self,
        mut reference: ExternalFileAddressRef,
    ) -> Option<ExternalFileAddressRef> {
        let ExternalFileRef::MachoExternalObject { file_path } = &reference.file_ref else {
            return None;
        };
        let (member, name) = match &mut reference.address_in_file {
            MachoOsoObject { symbol_name, .. } => (None, symbol_name),
            MachoOsoArchive { name_in_archive, symbol_name, .. } => {
                (Some(name_in_archive.clone()), symbol_name)
            }
            _ => return None,
        };
        let spellings =
            (self.0.entry((file_path.clone(), member))).or_insert_with_key(|(path, member)| {
                spellings(Path::new(path), member.as_deref()).unwrap_or_default()
            });
        *name = spellings.get(without_suffix(name))?.clone();
        Some(reference)
    }
}

fn spellings(path: &Path, member: Option<&str>) -> Option<Spellings> {
    let bytes = Location::File(path.into()).open().ok()?;
    let (start, size) = match member {
        Some(name) => ArchiveFile::parse(&bytes)
            .ok()?
            .members()
            .map_while(Result::ok)
            .find(|it| it.name() == name.as_bytes())?
            .file_range(),
        None => (0, bytes.len()),
    };
    let object = object::File::parse(bytes.range(start, size)).ok()?;
    let names = object
        .symbols()
        .filter(|symbol| symbol.is_definition())
        .filter_map(|symbol| symbol.name_bytes().ok());
    Some(names.map(|name| (without_suffix(name).to_vec(), name.to_vec())).collect())
}

fn without_suffix(name: &[u8]) -> &[u8] {
    &name[..memchr::memmem::rfind(name, b".llvm.").unwrap_or(name.len())]
}
