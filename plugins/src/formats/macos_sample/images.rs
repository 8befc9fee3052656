//! The lines under `Binary Images:`, which give each library's path and UUID.

use profpipe_core::model::Lib;

use super::frames::hex;

pub(super) struct Image {
    pub load_address: u64,
    pub lib: Lib,
}

impl Image {
    /// Of `0x1000 - 0x1fff +libz.dylib (1.2) <UUID> /usr/lib/libz.dylib`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let load_address = hex(text)?;
        let (before, path) = text.split_once("> ")?;
        let uuid = before.rsplit_once('<')?.1.replace('-', "").to_ascii_uppercase();
        let mut lib = Lib::at(path.trim_start());
        if uuid.len() == 32 && uuid.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            lib.breakpad_id = format!("{uuid}0");
            lib.code_id = Some(uuid);
        }
        Some(Self { load_address, lib })
    }
}
