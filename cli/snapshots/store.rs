//! The files `snapshots/OWNER@TEST@OUTPUT.snap`, and how they differ from what a run gave.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use profpipe_core::wording::{count, printable};
use profpipe_core::{Error, Result};
use similar::TextDiff;

const FOLDER: &str = "snapshots";
const ENDING: &str = ".snap";
const SEPARATOR: char = '@';

const MOST_LINES_SHOWN: usize = 200;
const LONGEST_LINE_SHOWN: usize = 240;
/// After this, the diff is still right, but may be longer than it need be.
const TIME_FOR_DIFF: Duration = Duration::from_secs(2);

/// The snapshots of one pipeline file or input.
pub struct Store {
    folder: PathBuf,
    owner: String,
}

/// A snapshot that is missing, differs or is no longer made.
pub struct Change {
    path: PathBuf,
    stored: Option<String>,
    new: Option<String>,
}

impl Store {
    pub fn new(beside: &Path, owner: &str) -> Self {
        Self { folder: beside.join(FOLDER), owner: owner.into() }
    }

    /// `texts` are by the name of their output.
    pub fn changes(&self, test: &str, texts: Vec<(String, String)>) -> Result<Vec<Change>> {
        let of_test = self.files()?.into_iter().filter(|(of, _)| of == test);
        let mut new: BTreeMap<_, _> = of_test.map(|(_, path)| (path, None)).collect();
        for (output, text) in texts {
            let name = format!("{}{SEPARATOR}{test}{SEPARATOR}{output}{ENDING}", self.owner);
            new.insert(self.folder.join(name), Some(normalized(&text)));
        }
        let mut changes = Vec::new();
        for (path, new) in new {
            let stored = read(&path).map_err(|error| Error::new(error).at(path.display()))?;
            changes.extend((stored != new).then_some(Change { path, stored, new }));
        }
        Ok(changes)
    }

    /// Those of tests that have been removed or renamed.
    pub fn of_other_tests(&self, tests: &[String]) -> Result<Vec<PathBuf>> {
        let others = self.files()?.into_iter().filter(|(test, _)| !tests.contains(test));
        Ok(others.map(|(_, path)| path).collect())
    }

    /// Each with its test.
    fn files(&self) -> Result<Vec<(String, PathBuf)>> {
        if !self.folder.exists() {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        for entry in
            self.folder.read_dir().map_err(|error| Error::new(error).at(self.folder.display()))?
        {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let parts = name.strip_suffix(ENDING).unwrap_or_default().rsplitn(3, SEPARATOR);
            if let [_, test, owner] = Vec::from_iter(parts)[..]
                && owner == self.owner
            {
                files.push((test.to_owned(), path.clone()));
            }
        }
        files.sort();
        Ok(files)
    }
}

/// A checkout or an editor on Windows may change these.
fn normalized(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(|bytes| Some(normalized(&encoding_rs::UTF_8.decode(&bytes).0))),
    }
}

impl Change {
    pub fn diff(&self) -> String {
        let [stored, new] = [&self.stored, &self.new].map(|it| it.as_deref().unwrap_or_default());
        let diff = TextDiff::configure().timeout(TIME_FOR_DIFF).diff_lines(stored, new);
        let missing = if self.stored.is_none() { " (missing)" } else { "" };
        let now = if self.new.is_none() { "no longer made" } else { "now" };
        let diff =
            format!("--- {}{missing}\n+++ {now}\n{}", self.path.display(), diff.unified_diff());
        let shown = |line: &str| {
            let (start, rest) = line.split_at(line.floor_char_boundary(LONGEST_LINE_SHOWN));
            format!("{}{}\n", printable(start), if rest.is_empty() { "" } else { "…" })
        };
        let mut lines = diff.lines();
        let mut text = String::from_iter(lines.by_ref().take(MOST_LINES_SHOWN).map(shown));
        if let more @ 1.. = lines.count() {
            text += &format!("and {}\n", count(more, "more line"));
        }
        text
    }

    pub fn accept(&self) -> Result<()> {
        let outcome = match (&self.new, self.path.parent()) {
            (Some(text), Some(folder)) => {
                fs::create_dir_all(folder).and_then(|()| fs::write(&self.path, text))
            }
            _ => fs::remove_file(&self.path),
        };
        outcome.map_err(|error| Error::new(error).at(self.path.display()))
    }
}
