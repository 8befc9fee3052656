//! The text of source files: from the profile, from the user's folders, or from where they were.
//!
//! A profile may name any file, and the file may have changed since. So one outside the user's
//! folders is read only if it looks like source code, and like the code that ran.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use profpipe_core::analysis::{Selection, normalized, path_in};
use profpipe_core::import::recorded::{CLOCK_SLACK, Recorded, is_newer, modified};
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, is_within_reach, read_side_file};
use profpipe_core::wording::listed;
use rustc_hash::{FxHashMap, FxHashSet};

use super::folders::Folders;

const LARGEST_FILE: u64 = 16 << 20;

/// Without those of shell scripts and of data, which often hold secrets.
const SOURCE_ENDINGS: &str = "adb ads asm c c++ cc cjs clj cljc cljs coffee cpp cr cs cts cu cuh \
    cxx d dart erl ex exs f f03 f90 f95 fs go groovy h h++ hh hpp hrl hs hxx inl ipp java jl js jsx \
    kt kts lean lisp lua m mjs ml mli mm mts nim odin pas php pl pm pxd pxi py pyw pyx r rake rb \
    rkt rs s scala scm svelte swift tcc tpp ts tsx v vue zig";

/// Why a file that is there is not shown.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Refusal {
    NoSourceEnding,
    NewerThanRecording,
    NewerThanBinary,
    TooShort,
}

impl Refusal {
    fn cause(&self) -> &'static str {
        match self {
            Self::NoSourceEnding => "lacks a source file's ending",
            Self::NewerThanRecording => "was modified after the recording",
            Self::NewerThanBinary => "was modified after the binary was built",
            Self::TooShort => "has fewer lines than the one that ran",
        }
    }
}

/// A line's file and number, and where its text goes.
pub(super) type Wanted<'a> = (&'a str, u32, &'a mut Option<String>);

/// Gives each line its text, where that can be had.
pub(super) fn add_text<'a>(
    lines: impl Iterator<Item = Wanted<'a>>,
    selection: &Selection,
    folders: &[PathBuf],
    cx: &mut Context,
) {
    let mut by_file: BTreeMap<&str, Vec<(u32, &mut Option<String>)>> = BTreeMap::new();
    lines.for_each(|(file, number, text)| by_file.entry(file).or_default().push((number, text)));
    if by_file.is_empty() {
        return;
    }
    let sources = Sources::new(selection, by_file.keys().copied(), folders);
    let mut refused: BTreeMap<Refusal, BTreeSet<&str>> = BTreeMap::new();
    for (file, lines) in by_file {
        let last = lines.iter().map(|(number, _)| *number as usize).max().unwrap_or(0);
        let text = sources.text(file, last).unwrap_or_else(|refusal| {
            refused.entry(refusal).or_default().insert(file);
            None
        });
        let text: Vec<&str> = text.iter().flat_map(|text| text.lines()).collect();
        for (number, source) in lines {
            let line = number.checked_sub(1).and_then(|index| text.get(index as usize));
            *source = line.map(|line| line.trim().replace('\t', " "));
        }
    }
    for (refusal, files) in refused {
        cx.warn(format!(
            "no source is shown from a file that {}: {}; to show it, name the folder that really holds it with --source-dir",
            refusal.cause(),
            listed(files)
        ));
    }
}

struct Sources<'a> {
    profile: &'a Profile,
    folders: Folders<'a>,
    recorded: Recorded,
    built: FxHashMap<String, SystemTime>,
}

impl<'a> Sources<'a> {
    fn new(
        selection: &'a Selection,
        wanted: impl Iterator<Item = &'a str>,
        folders: &'a [PathBuf],
    ) -> Self {
        let (profile, functions) = (selection.weighted.profile, selection.functions());
        let files = profile
            .frames
            .ids()
            .filter_map(|frame| functions.file_of(frame))
            .chain(wanted)
            .collect();
        Self {
            profile,
            folders: Folders::new(folders, &files),
            recorded: Recorded::of(profile),
            built: build_times(profile),
        }
    }

    fn text(&self, file: &str, last_line: usize) -> Result<Option<String>, Refusal> {
        if let Some(text) = embedded(self.profile, file) {
            return Ok(Some(text));
        }
        let in_folder = self.folders.find(file);
        let path = in_folder.clone().or_else(|| local_path(file));
        // A link is judged by the file that it leads to.
        let Some(real) =
            path.and_then(|path| path.canonicalize().ok()).filter(|it| is_readable(it))
        else {
            return Ok(None);
        };
        let is_named = self.folders.contain(&real);
        if !is_named && !has_source_ending(&real) {
            return Err(Refusal::NoSourceEnding);
        }
        let Ok(bytes) = read_side_file(&real) else { return Ok(None) };
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if !is_named && in_folder.is_none() {
            self.check_unchanged(file, &real)?;
            if text.split('\n').count() < last_line {
                return Err(Refusal::TooShort);
            }
        }
        Ok(Some(text))
    }

    fn check_unchanged(&self, file: &str, path: &Path) -> Result<(), Refusal> {
        if is_newer(path, self.recorded.start, CLOCK_SLACK) {
            return Err(Refusal::NewerThanRecording);
        }
        if is_newer(path, self.built.get(&*normalized(file)).copied(), CLOCK_SLACK) {
            return Err(Refusal::NewerThanBinary);
        }
        Ok(())
    }
}

fn embedded(profile: &Profile, file: &str) -> Option<String> {
    let mut sources = profile.sources.iter().filter(|source| source.start_line == 1);
    let source = sources.find(|it| it.content.is_some() && &profile.strings[it.file] == file)?;
    Some(profile.strings[source.content?].into())
}

/// By source file: when the oldest binary that has code of it was written, if that is still there.
fn build_times(profile: &Profile) -> FxHashMap<String, SystemTime> {
    let compiled = profile.frames.iter().filter(|frame| frame.address.is_some());
    let pairs = compiled.filter_map(|frame| frame.lib.zip(profile.funcs.get(frame.func).source));
    let mut times = FxHashMap::default();
    for (lib, source) in FxHashSet::from_iter(pairs) {
        let binary = local_path(&profile.libs[lib].path).filter(|path| path.is_absolute());
        let Some(built) = binary.and_then(|path| modified(&path)) else { continue };
        let file = normalized(&profile.strings[profile.sources[source].file]);
        let oldest = times.entry(file.into_owned()).or_insert(built);
        *oldest = built.min(*oldest);
    }
    times
}

/// On Windows, to open `\\host\share` is to ask a server that the user did not name.
fn local_path(file: &str) -> Option<PathBuf> {
    let path = path_in(file);
    let is_share = path.bytes().take(2).all(|byte| b"/\\".contains(&byte));
    (!is_share && is_within_reach(Path::new(path))).then(|| path.into())
}

/// A pipe would block, and so would some files of /proc, whose size is 0.
fn is_readable(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && (1..=LARGEST_FILE).contains(&it.len()))
}

fn has_source_ending(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    SOURCE_ENDINGS.split(' ').any(|known| ending.eq_ignore_ascii_case(known))
}
