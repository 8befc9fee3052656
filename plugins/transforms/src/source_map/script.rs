//! Reads a script, and the map that it names, holds or lies beside.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use profpipe_core::plugin::Input;
use profpipe_core::{Error, Result};

use super::find::{decoded, local_path};

pub(super) struct Script {
    pub path: PathBuf,
    /// In UTF-16, by which columns count. Empty where only the map is at hand.
    pub lines: Vec<Vec<u16>>,
}

pub(super) struct MapText {
    /// The map's file, or the script that holds it.
    pub file: PathBuf,
    pub json: String,
}

impl Script {
    pub(super) fn read(path: PathBuf, max_bytes: u64) -> Result<Self> {
        let mut lines = Vec::new();
        if is_regular(&path) {
            each_line(&path, max_bytes, |line| lines.push(line.encode_utf16().collect()))?;
        }
        Ok(Self { path, lines })
    }

    /// As much of these columns as the line has. All count from 0.
    pub(super) fn text(&self, line: usize, start: usize, end: usize) -> String {
        let line = self.lines.get(line).map_or(&[][..], |line| &line[..end.min(line.len())]);
        String::from_utf16_lossy(line.get(start..).unwrap_or_default())
    }

    pub(super) fn is_within_word(&self, line: usize, column: usize) -> bool {
        let around = self.text(line, column.saturating_sub(1), column + 1);
        around.chars().filter(|&c| c.is_alphanumeric() || "_$".contains(c)).count() == 2
    }

    pub(super) fn map(&self, max_bytes: u64) -> Result<Option<MapText>> {
        let url = self.map_url();
        if let Some(data) = url.as_ref().and_then(|url| url.strip_prefix("data:")) {
            let json = content_of(data).map_err(|cause| cause.at(self.path.display()))?;
            return Ok(Some(MapText { file: self.path.clone(), json }));
        }
        let named = url.and_then(|url| local_path(&decoded(&url)));
        let named = named.and_then(|path| Some(self.path.parent()?.join(path)));
        let mut files = named.into_iter().chain([self.path.with_added_extension("map")]);
        let Some(file) = files.find(|file| is_regular(file)) else { return Ok(None) };
        let mut json = String::new();
        // A map may start with a line that keeps it from running as a script.
        each_line(&file, max_bytes, |line| {
            json.extend([if line.starts_with(")]}") && json.is_empty() { "" } else { line }, "\n"]);
        })?;
        Ok(Some(MapText { file, json }))
    }

    /// Only a comment after the last code counts; earlier ones came with the bundled files.
    fn map_url(&self) -> Option<String> {
        for line in self.lines.iter().rev().map(|line| String::from_utf16_lossy(line)) {
            let line = line.trim();
            let comment = line.rsplit_once("//# sourceMappingURL=").map(|(_, url)| url);
            let url = comment.filter(|url| !url.contains(['"', '\'', '`', ' ']));
            if url.is_some() || !(line.is_empty() || line.starts_with("//")) {
                return url.map(String::from);
            }
        }
        None
    }
}

/// The paths come from a profile. A pipe would block, and so would some files of /proc, whose
/// size is 0.
pub(super) fn is_regular(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

fn each_line(path: &Path, max_bytes: u64, mut visit: impl FnMut(&str)) -> Result<()> {
    let mut read = || -> Result<()> {
        let mut lines = Input::open(path, max_bytes)?.lines();
        while let Some((_, line)) = lines.next_line()? {
            visit(line);
        }
        Ok(())
    };
    read().map_err(|cause| cause.at(path.display()))
}

/// Of a data URL, after its scheme.
fn content_of(data: &str) -> Result<String> {
    let (kind, content) = data.split_once(',').unwrap_or_default();
    let mut bytes = Vec::from_iter(percent_decode_str(content));
    if kind.ends_with(";base64") {
        let damaged = |cause| Error::new(format!("the map in it is not valid base64: {cause}"));
        bytes = BASE64_STANDARD.decode(bytes).map_err(damaged)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}
