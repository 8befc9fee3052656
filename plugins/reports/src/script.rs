//! The scripts that pages hold, and their data.

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use profpipe_core::Result;

/// Modules as one script, in which each sees what it would have imported.
pub(crate) fn joined(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.split_inclusive('\n'));
    let lines = lines.filter(|line| !line.starts_with("import "));
    lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect()
}

/// What `write` writes, as `unpack.js` takes it.
pub(crate) fn packed(write: impl FnOnce(&mut GzEncoder<Vec<u8>>) -> Result<()>) -> Result<String> {
    let mut out = GzEncoder::new(Vec::new(), Compression::default());
    write(&mut out)?;
    Ok(BASE64_STANDARD.encode(out.finish()?))
}
