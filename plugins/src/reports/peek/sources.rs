//! The text of source files: from the profile, from the user's folders, or from where they were.

use std::path::{Path, PathBuf};

use profpipe_core::model::Profile;
use rustc_hash::FxHashMap;

use crate::analysis::places::path_in;

const LARGEST_FILE: u64 = 16 << 20;

pub(super) struct Sources<'a> {
    profile: &'a Profile,
    folders: &'a [PathBuf],
    /// By file: its lines.
    read: FxHashMap<&'a str, Vec<String>>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(profile: &'a Profile, folders: &'a [PathBuf]) -> Self {
        Self { profile, folders, read: FxHashMap::default() }
    }

    /// Counted from 1.
    pub(super) fn line(&mut self, file: &'a str, line: u32) -> Option<String> {
        let Self { profile, folders, read } = self;
        let lines = read.entry(file).or_insert_with(|| {
            let text =
                embedded(profile, file).or_else(|| on_disk(file, folders)).unwrap_or_default();
            text.lines().map(|line| line.trim().replace('\t', " ")).collect()
        });
        lines.get(line.checked_sub(1)? as usize).cloned()
    }
}

fn embedded(profile: &Profile, file: &str) -> Option<String> {
    let mut sources = profile.sources.iter().filter(|source| source.start_line == 1);
    let source = sources.find(|it| it.content.is_some() && &profile.strings[it.file] == file)?;
    Some(profile.strings[source.content?].into())
}

/// In the user's folders, the longest end of the path that exists is taken.
fn on_disk(file: &str, folders: &[PathBuf]) -> Option<String> {
    let path = path_in(file);
    let parts: Vec<&str> =
        path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "..")).collect();
    let ends = (0..parts.len()).map(|start| parts[start..].join("/"));
    let within = ends.flat_map(|end| folders.iter().map(move |folder| folder.join(&end)));
    // On Windows, to open `\\host\share` is to ask a server that the user did not name.
    let is_remote = path.starts_with("//") || path.starts_with(r"\\");
    let is_readable = |path: &Path| {
        path.metadata().is_ok_and(|it| it.is_file() && (1..=LARGEST_FILE).contains(&it.len()))
    };
    let found = within.chain((!is_remote).then(|| path.into())).find(|path| is_readable(path))?;
    Some(String::from_utf8_lossy(&std::fs::read(found).ok()?).into())
}
