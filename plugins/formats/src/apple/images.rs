//! The lines under `Binary Images:`, which give each library's path and UUID.

use profpipe_core::model::{Lib, is_hex};

use super::hex;

pub(crate) struct Image {
    pub load_address: u64,
    pub lib: Lib,
    /// Whether it is a segment that was loaded apart, so that its offsets are not the library's.
    pub is_later_segment: bool,
}

impl Image {
    /// Of `0x1000 - 0x1fff +libz.dylib (1.2) <UUID> /usr/lib/libz.dylib`. A segment's name may
    /// directly follow the UUID, and the path may be missing.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let load_address = hex(text)?;
        let (before, after) = text.split_once('>')?;
        let (segment, path) = after.split_once(' ').unwrap_or((after, ""));
        Some(Self {
            load_address,
            lib: mach_o(path.trim_start(), before.rsplit_once('<')?.1),
            is_later_segment: !matches!(segment, "" | "__TEXT"),
        })
    }
}

/// The library at this path, with the ids that follow from its UUID if that is one.
pub(crate) fn mach_o(path: &str, uuid: &str) -> Lib {
    let (mut lib, uuid) = (Lib::at(path), uuid.replace('-', "").to_ascii_uppercase());
    if uuid.len() == 32 && is_hex(&uuid) {
        lib.breakpad_id = format!("{uuid}0");
        lib.code_id = Some(uuid);
    }
    lib
}
