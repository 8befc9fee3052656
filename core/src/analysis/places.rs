//! The place after a name, as in `(anonymous) app.js:3` or `init (in libz.so)`: how it is written,
//! and how it is read again.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::Function;
use super::names::profilers::split_place;

/// Compilers spell one header's path in several ways.
pub fn normalized(file: &str) -> Cow<'_, str> {
    if !file.contains("./") {
        return file.into();
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in file.split('/').filter(|&part| part != ".") {
        match parts.last() {
            Some(&last) if part == ".." && !matches!(last, "" | "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/").into()
}

/// The path within samply's `git:REPOSITORY:PATH:REVISION` and its like, or within a file's URL.
pub fn path_in(file: &str) -> &str {
    match file.split_once(':') {
        Some(("git" | "hg" | "s3", rest)) => rest.split(':').nth(1).unwrap_or(file),
        Some(("cargo", rest)) => rest.split(':').nth(2).unwrap_or(file),
        _ => file.strip_prefix("file://").unwrap_or(file),
    }
}

/// The last so many parts of a path; at least one.
pub fn tail(file: &str, parts: usize) -> &str {
    let path = path_in(file);
    let mut separators = path.trim_end_matches('/').rmatch_indices(['/', '\\']);
    separators.nth(parts - 1).map_or(file, |(at, _)| &path[at + 1..])
}

/// Each name, with as much of its place as tells it from its namesakes.
pub fn shown_names<'a>(functions: &[Function<'a>]) -> Vec<Cow<'a, str>> {
    let mut shown: Vec<Cow<str>> = functions.iter().map(|it| it.name.clone()).collect();
    let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    (0..).zip(functions).for_each(|(at, it)| by_name.entry(&it.name).or_default().push(at));
    for positions in by_name.values().filter(|positions| positions.len() > 1) {
        let namesakes = || positions.iter().map(|&at| &functions[at]);
        let files = distinct_tails(namesakes().filter_map(|it| it.file.as_deref()).collect());
        let (mut on_line, mut at_column) = (FxHashMap::default(), FxHashMap::default());
        for it in namesakes() {
            *on_line.entry((&it.file, it.line)).or_insert(0) += 1;
            *at_column.entry((&it.file, it.line, it.column)).or_insert(0) += 1;
        }
        for (&at, it) in positions.iter().zip(namesakes()) {
            let text = shown[at].to_mut();
            if on_line.len() > 1 && it.file.is_some() || it.line.is_some() {
                let column = it.column.filter(|_| on_line[&(&it.file, it.line)] > 1);
                text.extend([" ", it.file.as_deref().map_or("", |file| files[file])]);
                text.extend(it.line.into_iter().chain(column).map(|number| format!(":{number}")));
            }
            if it.file.is_none() || at_column[&(&it.file, it.line, it.column)] > 1 {
                text.extend(it.library.map(|library| format!(" (in {library})")));
            }
        }
    }
    shown
}

/// By file: the shortest end of its path that no other has.
fn distinct_tails(files: FxHashSet<&str>) -> FxHashMap<&str, &str> {
    const MOST_PARTS: usize = 8;
    let mut tails: FxHashMap<&str, &str> = files.iter().map(|&file| (file, file)).collect();
    for parts in (1..=MOST_PARTS).rev() {
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        files.iter().for_each(|file| *counts.entry(tail(file, parts)).or_default() += 1);
        let short = files.iter().map(|&file| (file, tail(file, parts)));
        tails.extend(short.filter(|(_, short)| counts[short] == 1));
    }
    tails
}

/// What follows a name in a pattern.
pub(super) struct Place<'t> {
    file: &'t str,
    pub line: Option<u32>,
    column: Option<u32>,
    library: Option<&'t str>,
}

impl<'t> Place<'t> {
    /// None unless `text` is this name and a place.
    pub(super) fn after(name: &str, text: &'t str) -> Option<Self> {
        let rest =
            text.strip_prefix(name).filter(|rest| rest.starts_with(' ') && rest.len() > 1)?;
        let split = rest.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (in "));
        let (rest, library) = split.map_or((rest, None), |(rest, name)| (rest, Some(name)));
        let (file, line, column) = split_place(rest.trim_start());
        Some(Self { file, line, column, library })
    }

    /// Whatever the line.
    pub(super) fn holds(&self, function: &Function) -> bool {
        let is_file = |file: &str| {
            file == self.file || tail(file, self.file.split(['/', '\\']).count()) == self.file
        };
        self.library.is_none_or(|library| function.library == Some(library))
            && (self.file.is_empty() || function.file.as_deref().is_some_and(is_file))
    }

    pub(super) fn is_start_of(&self, function: &Function) -> bool {
        self.holds(function)
            && self.line.is_none_or(|line| function.line == Some(line))
            && self.column.is_none_or(|column| function.column == Some(column))
    }
}
