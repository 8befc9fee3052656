//! Makes one input of each file that a glob matches, and of each profile in a folder or a zip archive.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::detect::detect;
use super::{Pipeline, Setup, Skipped, Stage};
use crate::input::files::{self, archive_of, is_file, is_folder};
use crate::input::{Source, recording_in, unread_folder};
use crate::plugin::{Kind, Match, Plugin, UnreadFormat};
use crate::{Error, Result};

/// Profiles have these endings, but so has much else.
const COMMON_ENDINGS: [&str; 2] = [".json", ".txt"];
const FILES_WORTH_A_THREAD: usize = 50;

impl Setup {
    /// `max_input_bytes` bounds what is read of a file to tell whether it is a profile.
    pub fn expand_inputs(&self, pipeline: &mut Pipeline, max_input_bytes: u64) -> Result<()> {
        // Or else a second run would add the result of the first to its inputs.
        let existing = |output: &Stage| {
            let path = output.located_path()?;
            let plugin = match output.plugin {
                Some(_) => self.plugin_of(Kind::Exporter, output).ok(),
                None => self.registry.exporter_for(&path).ok(),
            };
            Some((path.canonicalize().ok()?, plugin.is_some_and(Plugin::is_report)))
        };
        let outputs: Vec<(PathBuf, bool)> = pipeline.outputs.iter().filter_map(existing).collect();
        // Looking at thousands of small files in turn would take a tenth of their whole run.
        let inputs = pipeline.inputs.par_iter().with_min_len(FILES_WORTH_A_THREAD);
        let paths: Vec<Result<_>> = inputs.map(|input| self.paths_of(input)).collect();
        let mut expanded = Vec::new();
        for (input, paths) in pipeline.inputs.iter().zip(paths) {
            let folder = Folder {
                setup: self,
                outputs: &outputs,
                takes_all: input.plugin.is_some(),
                is_side: input.side.is_some(),
                max_input_bytes,
            };
            let mut continues = input.continues;
            for (path, holds_files) in paths? {
                let files = match holds_files {
                    true => folder
                        .profiles(&path, &mut pipeline.skipped)
                        .map_err(|e| e.at(path.display()))?,
                    false => vec![path],
                };
                for file in files {
                    let (path, folder) = (Some(file), PathBuf::new());
                    expanded.push(Stage { path, folder, continues, ..input.clone() });
                    continues = true;
                }
            }
        }
        pipeline.inputs = expanded;
        Ok(())
    }

    /// What an input names, each with whether it is a folder or an archive of profiles.
    fn paths_of(&self, input: &Stage) -> Result<Vec<(PathBuf, bool)>> {
        if input.path.is_none() {
            let cause = "this input has no `path`, and the command line names none";
            return Err(input.origin.mistake(cause));
        }
        let examine = |path: PathBuf| {
            let is_archive =
                archive_of(&path) == Some(&path) && !self.is_for_outside_importer(input, &path);
            let holds_files = is_archive || is_folder(&path) && unread_folder(&path).is_none();
            (path, holds_files)
        };
        Ok(input.matching_files()?.into_iter().map(examine).collect())
    }

    /// A user's importer may have a zip archive as its own format. Only built-in ones list their parts.
    fn is_for_outside_importer(&self, input: &Stage, archive: &Path) -> bool {
        if input.plugin.is_some() {
            return self.plugin_of(Kind::Importer, input).is_ok_and(|it| it.features().is_none());
        }
        let mut outside =
            self.registry.of_kind(Kind::Importer).filter(|it| it.features().is_none());
        let probe = Source::open(Some(archive), u64::MAX).map(|source| source.probe());
        probe.is_ok_and(|probe| outside.any(|importer| importer.sniff(&probe) > Match::No))
    }

    /// Whether this is a folder with profiles in it.
    pub fn holds_profiles(&self, path: &Path, max_input_bytes: u64) -> bool {
        self.holds(path, false, max_input_bytes)
    }

    /// Whether this is a folder that would do as a side of a diff.
    pub fn holds_runs(&self, path: &Path, max_input_bytes: u64) -> bool {
        self.holds(path, true, max_input_bytes)
    }

    fn holds(&self, path: &Path, is_side: bool, max_input_bytes: u64) -> bool {
        let folder =
            Folder { setup: self, outputs: &[], takes_all: false, is_side, max_input_bytes };
        folder.profiles(path, &mut Skipped::default()).is_ok()
    }
}

struct Folder<'a> {
    setup: &'a Setup,
    /// Each with whether it is a report.
    outputs: &'a [(PathBuf, bool)],
    /// Where the user names the format, there is nothing to detect.
    takes_all: bool,
    /// A side of a diff may keep its runs in subfolders.
    is_side: bool,
    max_input_bytes: u64,
}

impl Folder<'_> {
    /// In the order of their names. Hidden files, sidecars and subfolders that are no recording are passed over.
    fn profiles(&self, folder: &Path, skipped: &mut Skipped) -> Result<Vec<PathBuf>> {
        let folder = &files::unwrapped(folder)?;
        files::check_archive_size(folder, self.max_input_bytes)?;
        unread_folder(folder).map_or(Ok(()), Err)?;
        if let Some(main_file) = recording_in(folder) {
            return Ok(vec![main_file]);
        }
        let mut files = files::entries(folder)?;
        for file in files.iter_mut().filter(|file| is_folder(file)) {
            *file = recording_in(file).unwrap_or_else(|| file.clone());
        }
        let registry = &self.setup.registry;
        files.retain(|file| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with('.') || is_folder(file) || registry.is_sidecar(&name) {
                return false;
            }
            let ending = registry.input_ending(&name);
            let has_own_ending = ending.is_some_and(|ending| !COMMON_ENDINGS.contains(&ending));
            // A profile is no earlier report. It stays an input, which a report may not replace.
            let is_output = self.outputs.iter().any(|(output, is_report)| {
                file.canonicalize().is_ok_and(|file| file == *output)
                    && !(*is_report && (has_own_ending || self.examine(file, false).is_ok()))
            });
            if is_output || !is_file(file) {
                skipped.others.push(name.into());
                return false;
            }
            // If such a file is damaged, that is an error as it would be for any input.
            if self.takes_all || has_own_ending {
                return true;
            }
            match self.examine(file, ending.is_some()) {
                Ok(()) => return true,
                Err((cause, is_profile)) if is_profile || ending.is_some() => {
                    skipped.doubts.push(cause.at(file.display()));
                }
                Err(_) => skipped.others.push(name.into()),
            }
            false
        });
        if files.is_empty() && self.is_side {
            files = self.runs_in_subfolders(folder, skipped)?;
        }
        if files.is_empty() {
            let cause = skipped.doubts.last().map(|cause| format!("; {cause}")).unwrap_or_default();
            let place = match archive_of(folder) {
                Some(_) => {
                    "at this level of the archive; a folder in it is named as ARCHIVE/FOLDER"
                }
                None => "in this folder",
            };
            return Err(Error::new(format!("there is no profile {place}{cause}")));
        }
        Ok(files)
    }

    /// One without a profile is an error, since that is what a failed run leaves.
    fn runs_in_subfolders(&self, folder: &Path, skipped: &mut Skipped) -> Result<Vec<PathBuf>> {
        let inner = Folder { is_side: false, ..*self };
        let mut runs = Vec::new();
        for path in files::entries(folder)? {
            let is_hidden = path.file_name().unwrap_or_default().to_string_lossy().starts_with('.');
            if is_folder(&path) && !is_hidden {
                runs.extend(inner.profiles(&path, skipped).map_err(|e| e.at(path.display()))?);
            }
        }
        Ok(runs)
    }

    /// If it cannot be read: why, and whether it may be a profile all the same.
    fn examine(&self, file: &Path, has_ending: bool) -> Result<(), (Error, bool)> {
        let mut source =
            Source::open(Some(file), self.max_input_bytes).map_err(|cause| (cause, true))?;
        let (plugin, sureness) = detect(&self.setup.registry, &mut source).map_err(|cause| {
            let probe = source.probe();
            (cause, probe.damage().is_some() || UnreadFormat::of(&probe).is_some())
        })?;
        // Much text has the form of some loose format, such as lines that end in a number.
        let doubt = || {
            Error::new(format!(
                "it might be `{}`, but has no profile's ending; name it as an input if it is one",
                plugin.name
            ))
        };
        if has_ending || sureness == Match::Certain { Ok(()) } else { Err((doubt(), true)) }
    }
}
