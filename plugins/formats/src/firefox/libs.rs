//! An entry of `libs`.

use profpipe_core::Result;
use profpipe_core::model::{Extra, Lib};
use serde_json::json;

use super::fields::{FirefoxExtra, members, take};

/// Our own keys, which the viewer passes over.
const FILE_OFFSETS: &str = "addressesAreFileOffsets";
const SIZE_KEY: &str = "profpipeSize";

pub(crate) fn read(mut fields: Extra) -> Result<Lib> {
    let mut lib = Lib::default();
    lib.name = take(&mut fields, "name")?.unwrap_or_default();
    lib.path = take(&mut fields, "path")?.unwrap_or_default();
    lib.debug_name = take(&mut fields, "debugName")?.unwrap_or_default();
    lib.size = take(&mut fields, SIZE_KEY)?;
    lib.debug_path = take(&mut fields, "debugPath")?.unwrap_or_default();
    lib.breakpad_id = take(&mut fields, "breakpadId")?.unwrap_or_default();
    lib.code_id = take(&mut fields, "codeId")?;
    lib.arch = take(&mut fields, "arch")?;
    lib.has_file_offsets = take(&mut fields, FILE_OFFSETS)?.unwrap_or(false);
    // An empty entry would set it apart from the same library in another format.
    if !fields.is_empty() {
        *lib.firefox_mut() = fields;
    }
    Ok(lib)
}

pub(crate) fn write(lib: &Lib) -> Extra {
    let mut fields = lib.firefox().clone();
    fields.extend(members(json!({
        "name": lib.name,
        "path": lib.path,
        "debugName": lib.debug_name,
        "debugPath": lib.debug_path,
        "breakpadId": lib.breakpad_id,
        "codeId": lib.code_id,
        "arch": lib.arch,
    })));
    fields.extend(lib.has_file_offsets.then(|| (FILE_OFFSETS.into(), true.into())));
    fields.extend(lib.size.map(|size| (SIZE_KEY.into(), size.into())));
    fields
}
